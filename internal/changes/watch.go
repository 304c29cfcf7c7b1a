package changes

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/events"
)

const (
	// maxKept bounds the content that a watch holds in memory.
	maxKept = 64 << 20
	// askGitFrom is the number of files from which it is cheaper to ask git which it has than to read them.
	askGitFrom = 200
)

// A Watch looks at a shared workspace for all the calls of one worker. Since a command may
// change any file, it keeps the content of each: in memory, unless git has it.
type Watch struct {
	dir    string
	hidden []string

	mu       sync.Mutex
	last     view
	tooLarge bool
}

// NewWatch does no I/O. Nothing at or below a hidden path is read.
func NewWatch(dir string, hidden []string) *Watch { return &Watch{dir: dir, hidden: hidden} }

// A Call is a workspace as it was before something changed it.
type Call struct {
	watch  *Watch
	only   string // the one path that can change, if that is known
	base   events.Base
	before view
	err    error
}

// BeforeWrite starts the record of a call that is about to write one path.
func (w *Watch) BeforeWrite(ctx context.Context, name string) *Call {
	c := &Call{watch: w, only: name, base: w.base(ctx), before: newScanner(w.dir, w.hidden, view{}).one(name)}
	c.err = w.load(c.before, []string{name}, maxKept)
	return c
}

// BeforeCommand starts the record of a call that may change anything.
func (w *Watch) BeforeCommand(ctx context.Context) *Call {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := &Call{watch: w, base: w.base(ctx), err: errTooManyFiles}
	if w.tooLarge {
		return c
	}
	c.before, c.err = newScanner(w.dir, w.hidden, view{}).all(ctx)
	w.tooLarge = errors.Is(c.err, errTooManyFiles)
	if c.err == nil {
		c.err = w.keep(ctx, c.before)
		w.last = c.before
	}
	return c
}

func (w *Watch) base(ctx context.Context) events.Base {
	base := gitrepo.BaseOf(ctx, w.dir)
	base.Ignore = "" // only a copy of the folder needs the rules
	return base
}

// keep gives each file of a view its content.
func (w *Watch) keep(ctx context.Context, v view) error {
	room, fresh := maxKept, []string{}
	for name, s := range v.files {
		if old := w.last.files[name]; old.still(s) {
			s.data, s.blob = old.data, old.blob
			v.files[name] = s
			room -= len(s.data)
		} else {
			fresh = append(fresh, name)
		}
	}
	if repo, ok := gitrepo.Of(w.dir); ok && len(fresh) >= askGitFrom {
		committed, err := repo.Committed(ctx)
		for _, name := range fresh {
			// Another size shows that git filters the file, as for line ends.
			s := v.files[name]
			if blob, ok := committed[name]; ok && err == nil && s.settled() && blob.Size == s.info.Size() {
				s.blob = &blob
				v.files[name] = s
			}
		}
	}
	return w.load(v, fresh, room)
}

// load reads the named files that git does not have, the smallest first, as far as there is room.
func (w *Watch) load(v view, names []string, room int) error {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	names = slices.DeleteFunc(names, func(name string) bool { return v.files[name].info == nil || v.files[name].blob != nil })
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(v.files[a].info.Size(), v.files[b].info.Size()) })
	for _, name := range names {
		s := v.files[name]
		if s.info.Size() > int64(room) {
			break
		}
		if data, err := read(root, name, s.info); err == nil {
			s.data = data
			v.files[name] = s
			room -= len(data)
		}
	}
	return nil
}

// lookAgain returns the workspace as it is now, and the paths that may have changed, whose content it lacks.
// Files that were there come first, and then those nearest the top, in case not all can be recorded.
func (c *Call) lookAgain(ctx context.Context) (after view, suspects []string, err error) {
	s := newScanner(c.watch.dir, c.watch.hidden, c.before)
	if c.only != "" {
		after = s.one(c.only)
	} else if after, err = s.all(ctx); err != nil {
		return after, nil, err
	}
	for name, was := range c.before.files {
		if is := after.get(name); was.still(is) {
			is.data, is.blob = was.data, was.blob
			after.files[name] = is
		} else if !after.passedOver(name) {
			suspects = append(suspects, name)
		}
	}
	slices.Sort(suspects)
	created := slices.DeleteFunc(slices.Collect(maps.Keys(after.files)), func(name string) bool { return c.before.files[name].info != nil })
	slices.SortFunc(created, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	return after, append(suspects, created...), nil
}
