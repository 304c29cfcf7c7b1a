package journal

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/baton/internal/jsapi"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Each passes see what [Journal.History] returns, one event at a time, until see returns false.
// It holds only the events' sequences, and pays for that by reading each message twice.
func (j *Journal) Each(ctx context.Context, id string, see func(events.Event) bool) error {
	if err := events.CheckID(id); err != nil {
		return err
	}
	main := run.NewBranch(id, events.MainBranch)
	if err := j.Sync(ctx, main); err != nil {
		return err
	}
	if err := present(main); err != nil {
		return err
	}
	var ahead []link // newest first
	for c, listed := newCursor(id), 0; ; {
		for ; listed < len(c.branches); listed++ { // a fan-out adds to them
			links, err := j.links(ctx, events.BranchFilter(id, c.branches[listed]))
			if err != nil {
				return err
			}
			ahead = append(ahead, links...)
			slices.SortFunc(ahead, newestFirst)
		}
		if len(ahead) == 0 {
			return nil
		}
		e, err := j.event(ctx, ahead[len(ahead)-1])
		if err != nil || !see(e) {
			return err
		}
		c.pass(e)
		ahead = ahead[:len(ahead)-1]
	}
}

// link is where a branch has an event.
type link struct {
	filter string
	seq    uint64
	stray  bool
}

func newestFirst(a, b link) int { return cmp.Compare(b.seq, a.seq) }

// links reads a branch backwards, and decodes nothing.
func (j *Journal) links(ctx context.Context, filter string) ([]link, error) {
	var found []link
	m, _, err := j.find(ctx, filter, jsapi.Query{LastFor: filter})
	for m != nil && err == nil {
		previous, fenced := fenceOf(m, filter)
		if !fenced {
			if previous, err = j.before(ctx, filter, 0, m.Seq); err != nil {
				return nil, err
			}
		}
		found = append(found, link{filter, m.Seq, !fenced && previous != 0})
		if previous == 0 {
			break
		}
		m, err = j.linked(ctx, filter, previous)
	}
	return found, err
}

func (j *Journal) event(ctx context.Context, l link) (events.Event, error) {
	m, err := j.linked(ctx, l.filter, l.seq)
	if err != nil {
		return events.Event{}, err
	}
	if m == nil {
		return events.Event{}, fmt.Errorf("%w: event %d was pruned during the read", ErrNotFound, l.seq)
	}
	e, err := j.decode(ctx, m)
	if err == nil && l.stray {
		e.Data = stray(e)
	}
	return e, err
}
