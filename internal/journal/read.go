package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/baton/internal/jsapi"
	"example.com/baton/internal/retry"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// ErrNotFound means that the log has no run of that id.
var ErrNotFound = errors.New("no such run")

// Since returns a branch's events after a sequence, oldest first.
func (j *Journal) Since(ctx context.Context, id, branch string, after uint64) ([]events.Event, error) {
	return j.walk(ctx, id, branch, after, func(events.Event, bool) bool { return false })
}

// enough says whether a read that goes backwards may stop at an event.
type enough func(e events.Event, newest bool) bool

// walk reads a branch backwards until it reaches after, or an event that is enough.
func (j *Journal) walk(ctx context.Context, id, branch string, after uint64, stop enough) ([]events.Event, error) {
	filter := events.BranchFilter(id, branch)
	last, _, err := j.find(ctx, filter, jsapi.Query{LastFor: filter})
	if err != nil {
		return nil, err
	}
	return j.walkFrom(ctx, filter, last, after, stop)
}

func (j *Journal) walkFrom(ctx context.Context, filter string, m *Message, after uint64, stop enough) ([]events.Event, error) {
	var found []events.Event
	for m != nil && m.Seq > after {
		e, err := j.decode(ctx, m)
		if err != nil {
			return nil, err
		}
		previous, fenced := fenceOf(m, filter)
		if !fenced {
			if previous, err = j.before(ctx, filter, after, m.Seq); err != nil {
				return nil, err
			} else if previous != 0 {
				e.Data = stray(e)
			}
		}
		found = append(found, e)
		if _, pruned := e.Data.(events.RunPruned); pruned || previous <= after || stop(e, len(found) == 1) {
			break
		}
		if m, err = j.linked(ctx, filter, previous); err != nil {
			return nil, err
		}
	}
	slices.Reverse(found)
	return found, nil
}

// linked returns the message that a later one links to. It is nil only once the server has shown that it is gone.
func (j *Journal) linked(ctx context.Context, filter string, seq uint64) (*Message, error) {
	if m := j.heard.at(filter, seq); m != nil {
		return m, nil
	}
	m, err := j.get(ctx, jsapi.Query{Seq: seq})
	if m != nil || err != nil {
		return m, err
	}
	if m, _, err = j.find(ctx, filter, jsapi.Query{Seq: seq, NextFor: filter}); m == nil || m.Seq != seq {
		return nil, err
	}
	return m, nil
}

// before finds the predecessor of a message that has no link to it, by reading forwards from a known one.
func (j *Journal) before(ctx context.Context, filter string, known, seq uint64) (uint64, error) {
	for {
		next, _, err := j.find(ctx, filter, jsapi.Query{Seq: known + 1, NextFor: filter})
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

// Sync brings a fold up to date, reading no further back than it must. A stale answer leaves it behind, but whole.
func (j *Journal) Sync(ctx context.Context, b *run.Branch) error {
	return j.sync(ctx, b, run.Checkpoint)
}

// Reader returns a [Journal.Sync] for [run.Run.Gather] and its kin. It reads past the end of a run, to the turn before it.
func (j *Journal) Reader(ctx context.Context) func(*run.Branch) error {
	return func(b *run.Branch) error {
		return j.sync(ctx, b, func(e events.Event, newest bool) bool { return run.Checkpoint(e, newest && !b.IsMain()) })
	}
}

func (j *Journal) sync(ctx context.Context, b *run.Branch, stop enough) error {
	filter := events.BranchFilter(b.Run, b.ID)
	last, emptyAt, err := j.head(ctx, filter, b.ID)
	b.EmptyAt = emptyAt
	if last == nil || last.Seq <= b.Last {
		return err
	}
	after := b.Last
	if b.Ended() { // the fold may hold nothing but the end, and a retry needs the turn before it
		after = 0
	}
	fresh, err := j.walkFrom(ctx, filter, last, after, stop)
	if err == nil && after == 0 {
		*b = *run.NewBranch(b.Run, b.ID)
	}
	for _, e := range fresh {
		b.Apply(e)
	}
	return err
}

// head returns a branch's newest message, or else a sequence at which it had none.
func (j *Journal) head(ctx context.Context, filter, branch string) (*Message, uint64, error) {
	if m := j.heard.at(filter, j.heads[branch]); m != nil {
		return m, 0, nil
	}
	return j.find(ctx, filter, jsapi.Query{LastFor: filter})
}

// Adopt starts an empty fold at a message, without reading the log, if that message is a fenced checkpoint.
// The fold may then be behind, which its next append finds out.
func (j *Journal) Adopt(ctx context.Context, b *run.Branch, m *Message) bool {
	if _, fenced := fenceOf(m, events.BranchFilter(b.Run, b.ID)); !fenced {
		return false
	}
	e, err := j.decode(ctx, m)
	if err != nil || !run.Checkpoint(e, true) {
		return false
	}
	b.Apply(e)
	return true
}

// Revive starts an empty fold from one that was kept since it parked, and so reads only what has come since.
// If the log does not lead back to the kept fold's last event, as after a restore, that fold is not used.
func (j *Journal) Revive(ctx context.Context, b, kept *run.Branch) error {
	isKept := func(e events.Event) bool { return e.Seq == kept.Last && e.Time.Equal(kept.Updated) }
	fresh, err := j.walk(ctx, b.Run, b.ID, 0, func(e events.Event, _ bool) bool { return isKept(e) || run.Checkpoint(e, false) })
	if len(fresh) > 0 && isKept(fresh[0]) {
		*b, fresh = *kept, fresh[1:]
	}
	for _, e := range fresh {
		b.Apply(e)
	}
	return err
}

// Refresh brings the main branch up to date, and every branch that it waits for. The folds may lack transcripts.
func (j *Journal) Refresh(ctx context.Context, r *run.Run) error {
	return r.ReadLive(nil, func(b *run.Branch) error {
		if b.Exists() {
			return j.Sync(ctx, b) // a standing cannot replace what a fold has already
		}
		return j.sync(ctx, b, run.StatusCheckpoint)
	})
}

// Judge reads what a delivery is about into r, and returns the verdict on it. It reads again
// while the log is behind, but only briefly: the delivery comes again anyway.
func (j *Journal) Judge(ctx context.Context, r *run.Run, d run.Delivery) (run.Verdict, error) {
	const patience = time.Second
	verdict, began := run.Behind, time.Now()
	err := retry.Until(ctx, func() (bool, error) {
		if err := r.Gather(d, j.Reader(ctx)); err != nil {
			return true, err
		}
		verdict = r.Judge(d)
		return verdict != run.Behind || time.Since(began) > patience, nil
	})
	return verdict, err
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
