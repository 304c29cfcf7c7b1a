package filetree

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Side is one branch's version of the base tree.
type Side struct {
	Name string
	Tree string
	// Check says whether this branch may make a change; nil allows all. A new
	// file counts as appending.
	Check func(path string, appending bool) error
}

// Merge applies each side's changes to base, in order. It joins edits to
// different lines of a text file, and additions to its end. Where appendOnly
// (which may be nil) holds, it joins all appends, whatever their size or
// content, and also when each side created the file.
//
// A version that Check refuses, or that clashes with an earlier side's, is kept
// beside the file as PATH.conflict-NAME. Each of conflicts is a sentence for
// the next agent that says what happened and where that version is.
func Merge(ctx context.Context, blobs Blobs, base string, sides []Side, appendOnly func(path string) bool) (tree string, conflicts []string, err error) {
	s := newStore(blobs)
	m := merger{blobs: blobs, appendOnly: appendOnly, authors: map[string]string{}}
	if m.base, err = s.load(ctx, base); err != nil {
		return "", nil, err
	}
	m.merged = maps.Clone(m.base)
	for _, side := range sides {
		files, err := s.load(ctx, side.Tree)
		if err != nil {
			return "", nil, fmt.Errorf("branch %s: %w", side.Name, err)
		}
		for _, name := range changes(m.base, files) {
			if err := m.apply(ctx, side, name, files[name]); err != nil {
				return "", nil, pathError("merge", name, err)
			}
		}
	}
	conflicts = m.settle()
	if tree, err = s.save(ctx, m.merged); err != nil {
		return "", nil, err
	}
	return tree, conflicts, nil
}

type merger struct {
	blobs        Blobs
	appendOnly   func(path string) bool
	base, merged listing
	authors      map[string]string // the last side whose change to a path was taken
	clashes      []clash
}

// A clash is a change that could not be taken as it was.
type clash struct {
	path, side, why string
	version         entry // to keep beside the path, if any
}

// apply takes one side's change to one path.
func (m *merger) apply(ctx context.Context, side Side, name string, version entry) error {
	base, ours, theirs := m.base[name].withoutDir(), m.merged[name].withoutDir(), version.withoutDir()
	take := func(e entry) {
		if m.merged[name], m.authors[name] = e, side.Name; e == absent {
			delete(m.merged, name)
		}
	}
	report := func(keep entry, format string, args ...any) {
		m.clashes = append(m.clashes, clash{name, side.Name, fmt.Sprintf(format, args...), keep})
	}
	if base == theirs { // only an empty directory came or went
		if ours == absent {
			take(version)
		}
		return nil
	}
	appending, err := m.extends(ctx, base, theirs)
	if err != nil {
		return err
	}
	if side.Check != nil {
		if refusal := side.Check(name, appending); refusal != nil {
			verb := "change"
			if theirs == absent {
				verb = "delete"
			}
			report(theirs, "%s may not %s it (%v)", side.Name, verb, refusal)
			return nil
		}
	}
	if ours == base {
		take(version)
		return nil
	}
	joined, ok, err := m.join(ctx, base, ours, theirs, appending && m.appendOnly != nil && m.appendOnly(name))
	const deletedAndChanged = "%s deleted it and %s changed it; the changed file is kept"
	switch {
	case err != nil:
		return err
	case ok:
		take(joined)
	case theirs == absent:
		report(absent, deletedAndChanged, side.Name, m.authors[name])
	case ours == absent:
		report(absent, deletedAndChanged, m.authors[name], side.Name)
		take(theirs)
	default:
		report(theirs, "%s and %s changed it in ways that clash", m.authors[name], side.Name)
	}
	return nil
}

// extends reports whether version is the file base with nothing but more at its end.
func (m *merger) extends(ctx context.Context, base, version entry) (bool, error) {
	if base == absent || version.Kind != kindFile {
		return version.Kind == kindFile, nil
	}
	if base.Kind != kindFile || base.Mode != version.Mode || version.Size <= base.Size {
		return false, nil
	}
	r := fetch(ctx, m.blobs, version)
	defer r.Close()
	hash, _, err := digest(io.LimitReader(r, base.Size))
	return hash == base.Hash, err
}

// join combines two changes to the same path, if they can be combined.
func (m *merger) join(ctx context.Context, base, ours, theirs entry, logged bool) (entry, bool, error) {
	if logged && ours.Kind == kindFile {
		both, err := m.extends(ctx, base, ours)
		if err != nil {
			return absent, false, err
		}
		if both {
			joined, err := concatenate(ctx, m.blobs, ours, theirs, base.Size)
			return joined, true, err
		}
	}
	if ours == theirs || ours.Kind != kindFile || theirs.Kind != kindFile {
		return ours, ours == theirs, nil
	}
	mode, ok := pick(base.Mode, ours.Mode, theirs.Mode)
	if !ok {
		return absent, false, nil
	}
	base.Mode, ours.Mode, theirs.Mode = mode, mode, mode
	if joined, ok := pick(base, ours, theirs); ok || base.Kind != kindFile {
		return joined, ok, nil
	}
	versions, err := texts(ctx, m.blobs, base, ours, theirs)
	if versions == nil {
		return absent, false, err
	}
	text, ok := mergeText(versions[0], versions[1], versions[2])
	if !ok {
		return absent, false, nil
	}
	joined := entry{Kind: kindFile, Mode: mode, Size: int64(len(text)), Hash: hashOf([]byte(text))}
	return joined, true, m.blobs.Put(ctx, joined.Hash, strings.NewReader(text))
}

// settle moves a file that another side made a directory out of the way, puts
// each clashing version beside its file, and tells what it did.
func (m *merger) settle() []string {
	dirs := m.merged.parents()
	for _, c := range m.clashes {
		maps.Copy(dirs, listing{c.path: c.version}.parents())
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if e := m.merged[dir].withoutDir(); e != absent {
			m.clashes = append(m.clashes, clash{dir, cmp.Or(m.authors[dir], "base"), "one branch needs it as a directory", e})
		}
		delete(m.merged, dir)
	}
	var conflicts []string
	for _, c := range m.clashes {
		text := c.path + ": " + c.why
		if c.version != absent {
			beside := besideName(c.path, c.side, func(name string) bool { return dirs[name] || m.merged[name] != absent })
			m.merged[beside] = c.version
			text += fmt.Sprintf("; the version of %s is in %s", c.side, beside)
		}
		conflicts = append(conflicts, text)
	}
	return conflicts
}

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

// besideName finds a free name near a path, short enough for any file system.
func besideName(name, side string, taken func(string) bool) string {
	dir, file := path.Split(name)
	side = unsafeInName.ReplaceAllString(side, "-")
	stem := dir + strings.ToValidUTF8(file[:min(len(file), 160)], "") + ".conflict-" + side[:min(len(side), 64)]
	beside := stem
	for n := 2; taken(beside); n++ {
		beside = fmt.Sprintf("%s-%d", stem, n)
	}
	return beside
}
