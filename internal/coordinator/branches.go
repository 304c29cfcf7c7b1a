package coordinator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/filetree"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// handleBranches handles an event addressed to the coordinator: a fan-out, the end of a
// branch, or a retry. Whichever it is, it does all that is still to do for that fan-out.
func (c *Coordinator) handleBranches(ctx context.Context, m jetstream.Msg) error {
	meta, err := m.Metadata()
	if err != nil {
		return err
	}
	at, _ := events.ParseSubject(m.Subject())
	d, r := run.Delivery{Address: at, Seq: meta.Sequence.Stream}, run.New(at.Run)
	verdict, err := c.Journal.Judge(ctx, r, d)
	for err == nil && verdict == run.Act {
		err = c.doDuties(ctx, r, r.Waiter(d))
		if errors.Is(err, journal.ErrConflict) {
			verdict, err = c.Journal.Judge(ctx, r, d)
		} else {
			verdict = r.Judge(d)
		}
	}
	if errors.Is(err, run.ErrBehind) || err == nil && verdict != run.Settle {
		return errNotYet
	}
	return err
}

// doDuties starts, reopens or joins the branches that b waits for, and folds what it appends.
func (c *Coordinator) doDuties(ctx context.Context, r *run.Run, b *run.Branch) error {
	history := sync.OnceValues(func() ([]events.Event, error) { return c.Journal.History(ctx, r.ID) })
	for _, duty := range r.Duties(b) {
		var err error
		switch duty := duty.(type) {
		case run.Spawn:
			err = c.spawn(ctx, b.Spawn(duty.Assignment), r.Branch(duty.ID))
		case run.Reopen:
			err = c.reopen(ctx, b, r.Branch(duty.ID), history)
		case run.Relay:
			_, err = c.Journal.Extend(ctx, r.Branch(duty.ID), duty.Message)
		case run.Join:
			err = c.join(ctx, r, b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Coordinator) spawn(ctx context.Context, first events.Event, child *run.Branch) error {
	e, err := c.Journal.Write(ctx, first, 0)
	if err == nil {
		child.Apply(e)
	}
	return err
}

// reopen passes a retry on to a child. The child's whole past says whether it has failed branches of its own.
func (c *Coordinator) reopen(ctx context.Context, parent, child *run.Branch, history func() ([]events.Event, error)) error {
	past, err := history()
	if err != nil {
		return err
	}
	whole := run.Fold(parent.Run, past)
	retried, err := whole.Reopen(parent, whole.Branch(child.ID), past)
	if err != nil {
		return err
	}
	*child = *whole.Branch(child.ID)
	_, err = c.Journal.Extend(ctx, child, retried)
	return err
}

// join appends the one event that ends a wait for branches.
func (c *Coordinator) join(ctx context.Context, r *run.Run, b *run.Branch) error {
	var files *run.Merged
	if b.Progress.Files != nil {
		files = new(run.Merged)
		files.Failure = c.Journal.RetryIfStale(ctx, r.Status().Updated, func() (err error) {
			files.Tree, files.Conflicts, err = c.mergeFiles(ctx, r, b)
			return err
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	_, err := c.Journal.Extend(ctx, b, r.Join(b, files, time.Now()))
	if errors.Is(err, journal.ErrTooLarge) {
		_, err = c.Journal.Extend(ctx, b, r.Abort(b, "the joined state is too large: "+err.Error()))
	}
	return err
}

func (c *Coordinator) mergeFiles(ctx context.Context, r *run.Run, b *run.Branch) (tree string, conflicts []string, err error) {
	blobs, appendOnly := c.Journal.Blobs(b.Run), run.PathRules(b.Fanout.Ownership, events.Scope{}, "").AppendOnly
	tree = b.Progress.Files.Tree
	var sides []filetree.Side
	for _, a := range b.Fanout.Branches {
		if child := r.Branch(a.ID); child.Progress.Files != nil {
			sides = append(sides, sideOf(b, a, child))
		}
	}
	if len(b.Joined) == 0 {
		return filetree.Merge(ctx, blobs, tree, sides, appendOnly)
	}
	// A branch that was redone brings only what it has changed since its first join.
	for _, side := range sides {
		base := cmp.Or(b.Joined[side.Name].Progress.Files, b.Progress.Files).Tree
		merged, more, err := filetree.Merge(ctx, blobs, base, []filetree.Side{{Name: b.ID, Tree: tree}, side}, appendOnly)
		if err != nil {
			return "", nil, err
		}
		tree = merged
		conflicts = append(conflicts, more...)
	}
	return tree, conflicts, nil
}

// sideOf returns a child's files, with the rules that its changes must keep to.
func sideOf(b *run.Branch, a events.Assignment, child *run.Branch) filetree.Side {
	rules := run.PathRules(b.Fanout.Ownership, child.Progress.Scope, a.Agent)
	written, before := child.State.Evidence.Written, b.State.Evidence.Written
	if earlier, redone := b.Joined[a.ID]; redone {
		before = earlier.State.Evidence.Written
	}
	return filetree.Side{Name: a.ID, Tree: child.Progress.Files.Tree, Check: func(path string, appending bool) error {
		_, err := rules.Check(path, appending)
		if err != nil && slices.Contains(written, path) && !slices.Contains(before, path) {
			return nil // a file tool allowed it, to a later agent of the branch
		}
		return err
	}}
}
