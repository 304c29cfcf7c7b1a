package changes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/filetree"
	"example.com/baton/internal/gitrepo"
	"example.com/baton/internal/secret"
	"example.com/baton/pkg/events"
)

// What is recorded of one call, at most.
const (
	maxFiles = 2000
	maxBytes = 64 << 20
)

var (
	errTooMuch = fmt.Errorf("past the %d files or %d MiB that are recorded of one call", maxFiles, maxBytes>>20)
	errNotKept = errors.New("the earlier content was not kept")
	errSecret  = errors.New("a secret is in it")
	errPath    = errors.New("a name that is not UTF-8, or a link that could lead out of the workspace")
)

// Finish stores the files that differ now, before and after, unless they hold a secret.
// It cannot fail, since the call has had its effect: the result names what is missing.
// Called again, it records what has changed since, with no moment left out between the two.
func (c *Call) Finish(ctx context.Context, blobs filetree.Blobs, secrets secret.Set) *events.Changes {
	r := recorder{Call: c, secrets: secrets, contents: map[string][]byte{}, omitted: map[string][]string{}}
	err := c.err
	if err == nil {
		err = r.compare(ctx)
	}
	if err == nil {
		err = r.store(ctx, blobs)
	}
	if err != nil {
		return &events.Changes{Gaps: []string{fmt.Sprintf("What a call changed could not be recorded: %v.", err)}}
	}
	c.before = r.after
	changes := &events.Changes{Files: r.files}
	if len(r.files) > 0 {
		changes.Base = c.base
	}
	for _, why := range slices.Sorted(maps.Keys(r.omitted)) {
		changes.Gaps = append(changes.Gaps, fmt.Sprintf("A change to %s is left out: %s.", List(r.omitted[why]), why))
	}
	return changes
}

type recorder struct {
	*Call
	secrets secret.Set
	root    *os.Root
	after   view

	files    []events.FileChange
	contents map[string][]byte // by hash
	size     int
	omitted  map[string][]string // paths by cause
}

func (r *recorder) compare(ctx context.Context) error {
	after, suspects, err := r.lookAgain(ctx)
	if err != nil {
		return err
	}
	r.after = after
	if r.root, err = os.OpenRoot(r.watch.dir); err != nil {
		return err
	}
	defer r.root.Close()
	for _, name := range suspects {
		if err := r.add(ctx, name, r.before.get(name), after.get(name)); err != nil {
			r.omitted[err.Error()] = append(r.omitted[err.Error()], name)
		}
	}
	return ctx.Err()
}

// add records a path if it has changed, or says why it cannot.
func (r *recorder) add(ctx context.Context, name string, was, is sighting) (err error) {
	full := len(r.files) == maxFiles || r.size > maxBytes
	if full && was.info == nil {
		return errTooMuch
	}
	if is.info != nil {
		if is.data, err = read(r.root, name, is.info); err != nil {
			return err
		}
		r.after.files[name] = is
	}
	switch {
	case was.blob != nil && is.info != nil && was.blob.Holds(is.data):
		was.data = is.data
	case was.blob != nil && full:
		return errTooMuch
	case was.info != nil && was.data == nil:
		if was.data, err = r.fromGit(ctx, was); err != nil {
			return err
		}
	}
	before, after := was.file(), is.file()
	switch {
	case before == after:
		return nil
	case full:
		return errTooMuch
	case !utf8.ValidString(name+before.Target+after.Target) || cmp.Or(before.Check(name), after.Check(name)) != nil:
		return errPath
	case r.secrets.In(string(was.data)) || r.secrets.In(string(is.data)):
		return errSecret
	}
	r.files = append(r.files, events.FileChange{
		Path: name, Before: events.FileVersion(before), After: events.FileVersion(after), From: was.at.UTC(), To: is.at.UTC(),
	})
	r.contents[before.Hash], r.contents[after.Hash] = was.data, is.data
	r.size += len(was.data) + len(is.data)
	return nil
}

func (r *recorder) fromGit(ctx context.Context, was sighting) ([]byte, error) {
	if was.info.Size() > maxFileSize {
		return nil, errTooLarge
	}
	if repo, ok := gitrepo.Of(r.watch.dir); ok && was.blob != nil {
		if data, err := repo.Read(ctx, *was.blob); err == nil {
			return data, nil
		}
	}
	return nil, errNotKept
}

func (s sighting) file() filetree.File {
	switch {
	case s.info == nil:
		return filetree.File{}
	case s.info.Mode().IsRegular():
		return filetree.FileOf(s.data, s.info.Mode())
	}
	return filetree.File{Target: string(s.data)}
}

func (r *recorder) store(ctx context.Context, blobs filetree.Blobs) error {
	delete(r.contents, "") // links, and what does not exist
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for hash, data := range r.contents {
		group.Go(func() error { return blobs.Put(ctx, hash, bytes.NewReader(data)) })
	}
	return group.Wait()
}
