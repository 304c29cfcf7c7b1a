package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// ErrNotFound means that the log has no run of that id.
var ErrNotFound = errors.New("no such run")

// Since returns a branch's events after a sequence, oldest first.
func (j *Journal) Since(ctx context.Context, id, branch string, after uint64) ([]events.Event, error) {
	return j.walk(ctx, id, branch, after, func(events.Event, bool) bool { return false })
}

// walk reads a branch backwards until it reaches after, or an event that is enough.
func (j *Journal) walk(ctx context.Context, id, branch string, after uint64, enough func(e events.Event, newest bool) bool) ([]events.Event, error) {
	filter := events.BranchFilter(id, branch)
	var found []events.Event
	m, err := j.get(ctx, query{LastFor: filter})
	for err == nil && m != nil && m.Seq > after {
		var e events.Event
		if e, err = j.decode(ctx, m); err != nil {
			break
		}
		previous, fenced := m.previous(filter)
		if !fenced {
			if previous, err = j.before(ctx, filter, after, m.Seq); previous != 0 {
				e.Data = stray(e)
			}
		}
		found = append(found, e)
		if err != nil || previous <= after || enough(e, len(found) == 1) {
			break
		}
		m, err = j.get(ctx, query{Seq: previous})
	}
	if err != nil {
		return nil, err
	}
	slices.Reverse(found)
	return found, nil
}

// before finds the predecessor of a message that has no link to it, by reading forwards from a known one.
func (j *Journal) before(ctx context.Context, filter string, known, seq uint64) (uint64, error) {
	for {
		next, err := j.get(ctx, query{Seq: known + 1, NextFor: filter})
		if err != nil || next == nil || next.Seq >= seq {
			return known, err
		}
		known = next.Seq
	}
}

// stray is what an unfenced message in the midst of a branch counts as.
func stray(e events.Event) events.Malformed {
	if bad, ok := e.Data.(events.Malformed); ok {
		return events.Malformed{Cause: bad.Cause, Stray: true}
	}
	return events.Malformed{Cause: e.Type() + " was published without the branch's fence", Stray: true}
}

// Sync brings a fold up to date, reading no further back than it must.
func (j *Journal) Sync(ctx context.Context, b *run.Branch) error {
	fresh, err := j.walk(ctx, b.Run, b.ID, b.Last, run.Checkpoint)
	if err == nil && len(fresh) > 0 && b.Ended() {
		// The fold may hold nothing but the end, and a retry needs the turn before it.
		*b = *run.NewBranch(b.Run, b.ID)
		return j.Sync(ctx, b)
	}
	for _, e := range fresh {
		b.Apply(e)
	}
	return err
}

// Adopt starts an empty fold at a message, without reading the log, if that message is a fenced checkpoint.
// The fold may then be behind, which its next append finds out.
func (j *Journal) Adopt(ctx context.Context, b *run.Branch, m *Message) bool {
	if _, fenced := m.previous(events.BranchFilter(b.Run, b.ID)); !fenced {
		return false
	}
	e, err := j.decode(ctx, m)
	if err != nil || !run.Checkpoint(e, true) {
		return false
	}
	b.Apply(e)
	return true
}

// Refresh brings the main branch up to date, and every branch that it waits for.
func (j *Journal) Refresh(ctx context.Context, r *run.Run) error { return j.RefreshBeside(ctx, r, nil) }

// RefreshBeside is [Journal.Refresh] that leaves one branch as it is.
func (j *Journal) RefreshBeside(ctx context.Context, r *run.Run, skip *run.Branch) error {
	todo := []*run.Branch{r.Main()}
	for ; len(todo) > 0; todo = todo[1:] {
		if b := todo[0]; b.Finished == nil && b != skip {
			if err := j.Sync(ctx, b); err != nil {
				return err
			}
			todo = append(todo, r.Children(b)...)
		}
	}
	return nil
}

// SyncAncestors brings up to date the branches that b descends from.
func (j *Journal) SyncAncestors(ctx context.Context, r *run.Run, b *run.Branch) error {
	ancestors := b.Progress.Scope.Ancestors
	if len(ancestors) == 0 && !b.IsMain() { // its first event was unreadable
		return j.RefreshBeside(ctx, r, b)
	}
	for _, id := range ancestors {
		if err := j.Sync(ctx, r.Branch(id)); err != nil {
			return err
		}
	}
	return nil
}

// Load returns a run as it stands, or [ErrNotFound].
func (j *Journal) Load(ctx context.Context, id string) (*run.Run, error) {
	if err := events.CheckID(id); err != nil {
		return nil, err
	}
	r := run.New(id)
	if err := j.Refresh(ctx, r); err != nil {
		return nil, err
	}
	return r, present(r.Main())
}

func present(main *run.Branch) error {
	switch {
	case main.Pruned:
		return fmt.Errorf("%w: %s was pruned", ErrNotFound, main.Run)
	case !main.Exists():
		return fmt.Errorf("%w: %s", ErrNotFound, main.Run)
	}
	return nil
}

// SyncShared brings the fold of a run's state branch up to date.
func (j *Journal) SyncShared(ctx context.Context, id string, s *run.Shared) error {
	fresh, err := j.Since(ctx, id, events.StateBranch, s.Last)
	for _, e := range fresh {
		s.Apply(e)
	}
	return err
}

// History returns every event of a run in the order of the log, or [ErrNotFound].
func (j *Journal) History(ctx context.Context, id string) ([]events.Event, error) {
	if err := events.CheckID(id); err != nil {
		return nil, err
	}
	all, err := newCursor(id).advance(ctx, j)
	if err != nil {
		return nil, err
	}
	main := run.NewBranch(id, events.MainBranch)
	for _, e := range all {
		if e.Branch == main.ID {
			main.Apply(e)
		}
	}
	return all, present(main)
}

// cursor is how far each known branch of a run has been read.
type cursor struct {
	id       string
	branches []string
	last     map[string]uint64
}

func newCursor(id string) *cursor {
	return &cursor{id: id, branches: []string{events.MainBranch, events.StateBranch}, last: map[string]uint64{}}
}

// pass moves the cursor over an event.
func (c *cursor) pass(e events.Event) {
	c.last[e.Branch] = e.Seq
	if fanout, ok := e.Data.(events.Fanout); ok {
		for _, a := range fanout.Branches {
			if !slices.Contains(c.branches, a.ID) {
				c.branches = append(c.branches, a.ID)
			}
		}
	}
}

// advance returns the run's events that the cursor has not passed. Parents are
// read before their children, so a join never comes before what it joins.
func (c *cursor) advance(ctx context.Context, j *Journal) ([]events.Event, error) {
	var all []events.Event
	for i := 0; i < len(c.branches); i++ {
		fresh, err := j.Since(ctx, c.id, c.branches[i], c.last[c.branches[i]])
		if err != nil {
			return nil, err
		}
		for _, e := range fresh {
			c.pass(e)
		}
		all = append(all, fresh...)
	}
	slices.SortFunc(all, func(a, b events.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	return all, nil
}

// Extend appends d to the branch as it was last read, and folds it in.
func (j *Journal) Extend(ctx context.Context, b *run.Branch, d events.Data) (events.Event, error) {
	e, err := j.Append(ctx, b.Event(d), b.Last)
	if err == nil {
		b.Apply(e)
	}
	return e, err
}

// Amend reads a run, and appends what decide returns to the branch that it names.
// If somebody appends first, it reads and decides again. With no data it appends nothing.
func (j *Journal) Amend(ctx context.Context, id string, decide func(*run.Run) (*run.Branch, events.Data, error)) (*run.Run, error) {
	r, err := j.Load(ctx, id)
	for err == nil {
		b, d, refusal := decide(r)
		if refusal != nil || d == nil {
			return r, refusal
		}
		if _, err = j.Extend(ctx, b, d); !errors.Is(err, ErrConflict) {
			break
		}
		if err = j.Refresh(ctx, r); err == nil {
			err = present(r.Main())
		}
	}
	return r, err
}
