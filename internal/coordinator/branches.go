package coordinator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/filetree"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// steer handles an event addressed to the coordinator: a fan-out, the end of a
// branch, or a retry. Whichever it is, it does all that the run's fan-outs lack.
func (c *Coordinator) steer(ctx context.Context, m jetstream.Msg) error {
	at, _ := events.ParseSubject(m.Subject())
	if events.CheckID(at.Run) != nil {
		return nil
	}
	meta, err := m.Metadata()
	if err == nil {
		err = c.Journal.Reach(ctx, meta.Sequence.Stream)
	}
	if err != nil {
		return err
	}
	for {
		r, err := c.Journal.Load(ctx, at.Run)
		if errors.Is(err, journal.ErrNotFound) || err == nil && r.Main().Ended() {
			return nil
		}
		if err == nil {
			err = c.tendAll(ctx, r)
		}
		if !errors.Is(err, journal.ErrConflict) {
			return err
		}
	}
}

func (c *Coordinator) tendAll(ctx context.Context, r *run.Run) error {
	for _, b := range r.Live() {
		if b.Fanout == nil {
			continue
		}
		if r.Joinable(b) {
			if err := c.join(ctx, r, b); err != nil {
				return err
			}
			continue
		}
		for _, a := range b.Fanout.Branches {
			if err := c.open(ctx, b, a, r.Branch(a.ID)); err != nil {
				return err
			}
		}
	}
	return nil
}

// open starts a child that does not exist, and passes its parent's retry on to one that missed it.
func (c *Coordinator) open(ctx context.Context, parent *run.Branch, a events.Assignment, child *run.Branch) (err error) {
	switch p := parent.Progress; {
	case !child.Exists():
		if _, err = c.Journal.Append(ctx, parent.Spawn(a), 0); errors.Is(err, journal.ErrConflict) {
			return nil // another coordinator was first
		}
	case !child.Ended() && child.Progress.Retries < p.Retries:
		_, err = c.Journal.Extend(ctx, child, events.RunRetried{Retries: p.Retries, Spent: p.Spent, Deadline: p.Deadline})
	}
	return err
}

// join appends the one event that ends a wait for branches.
func (c *Coordinator) join(ctx context.Context, r *run.Run, b *run.Branch) error {
	files, err := c.mergeFiles(ctx, r, b)
	if err != nil {
		return err
	}
	joined, failures := r.Join(b, files, time.Now())
	var d events.Data = joined
	if b.Fanout.Then == "" {
		d = r.EndAtJoin(b, joined, strings.Join(failures, "; "))
	}
	if _, err = c.Journal.Extend(ctx, b, d); errors.Is(err, journal.ErrTooLarge) {
		_, err = c.Journal.Extend(ctx, b, r.Abort(b, "the joined state is too large: "+err.Error()))
	}
	return err
}

func (c *Coordinator) mergeFiles(ctx context.Context, r *run.Run, b *run.Branch) (*run.Merged, error) {
	if b.Progress.Files == nil {
		return nil, nil
	}
	ownership := b.Fanout.Ownership
	var sides []filetree.Side
	for _, a := range b.Fanout.Branches {
		child, rules := r.Branch(a.ID), run.PathRules(ownership, b.ScopeOf(a), a.Agent)
		if child.Progress.Files == nil {
			continue
		}
		written := child.State.Evidence.Written
		sides = append(sides, filetree.Side{Name: a.ID, Tree: child.Progress.Files.Tree, Check: func(path string, appending bool) error {
			_, err := rules.Check(path, appending)
			if err != nil && slices.Contains(written, path) && !slices.Contains(b.State.Evidence.Written, path) {
				return nil // a file tool allowed it, to a later agent of the branch
			}
			return err
		}})
	}
	tree, conflicts, err := filetree.Merge(ctx, c.Journal.Blobs(b.Run), b.Progress.Files.Tree, sides,
		run.PathRules(ownership, events.Scope{}, "").AppendOnly)
	return &run.Merged{Tree: tree, Conflicts: conflicts}, err
}
