package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/handoff"
)

// Uncommitted stamps the files that differ from the git head. With the head, that fixes the content of every tracked file.
// It is nil where git cannot tell.
type Uncommitted map[string]string

// StampUncommitted returns the uncommitted files of dir as they are now.
func StampUncommitted(ctx context.Context, dir string) Uncommitted {
	repo, ok := gitrepo.Of(dir)
	if !ok {
		return nil
	}
	names, err := repo.Uncommitted(ctx)
	if err != nil {
		return nil
	}
	f := openFolder(dir)
	defer f.close()
	const most = 2000 // git lists the tracked files first
	stamps := Uncommitted{}
	for _, name := range names[:min(len(names), most)] {
		stamps[name] = f.stamp(name)
	}
	return stamps
}

// stamp changes with a file's content, and is "" if the file is missing. A large file is not read.
func (f folder) stamp(name string) string {
	const large, digits = 1 << 20, 16
	info, err := f.stat(name)
	if err != nil {
		return ""
	}
	if info.Size() < large {
		if hash, _ := f.hash(name); hash != "" {
			return hash[:digits]
		}
	}
	return fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano())
}

// VerifyAll is [Verify], and also reports every other file that git does not ignore, given what was uncommitted when s was saved.
func VerifyAll(ctx context.Context, dir string, s handoff.State, was Uncommitted) []Drift {
	drift, since := verifyGit(ctx, dir, s)
	drift = append(drift, verifyFiles(dir, s, since)...)
	now := StampUncommitted(ctx, dir)
	f := openFolder(dir)
	defer f.close()
	names := slices.Concat(slices.Sorted(maps.Keys(was)), slices.Sorted(maps.Keys(now)), since.files())
	for _, name := range unique(names) {
		_, reported := s.Evidence.Files[name]
		before, stamped := was[name]
		_, uncommitted := now[name]
		report := func(kind, detail string) { drift = append(drift, fileDrift(kind, name, detail, since, s.Decisions)) }
		switch stamp := f.stamp(name); {
		case reported || stamped && stamp == before:
		case was == nil && uncommitted:
			report(Changed, "has uncommitted changes, which may be older than the handoff")
		case stamp == "":
			report(Missing, "is gone")
		default:
			report(Changed, "has changed")
		}
	}
	return drift
}
