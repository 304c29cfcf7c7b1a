package changes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/baton/internal/filetree"
	"example.com/baton/internal/journal"
	"example.com/baton/pkg/events"
)

// A Set is what a run changed.
type Set struct {
	// Base is where the run's folder stood in a repository when the changes began.
	Base    events.Base
	Changes []filetree.Change // in order of path
	Blobs   filetree.Blobs
	// Notes says what is missing, and where others may have had a hand.
	Notes []string
	// Unrecorded is set if a worker that keeps no record wrote files or ran commands.
	Unrecorded bool
}

// A Reader reads changes from the log.
type Reader struct {
	Journal *journal.Journal
	// RunsIn lists the runs that work in a shared workspace.
	RunsIn func(ctx context.Context, workspace string) ([]events.Status, error)
}

// An End is one of the times at which a run ended. A run that is retried or continued has several.
type End struct {
	events.RunEnded
	EventID string
	Seq     uint64
}

// Ends returns a run's ends, oldest first.
func (r Reader) Ends(ctx context.Context, id string) (ends []End, err error) {
	err = r.Journal.Each(ctx, id, func(e events.Event) bool {
		if ended, ok := e.Data.(events.RunEnded); ok {
			ends = append(ends, End{ended, e.ID, e.Seq})
		}
		return true
	})
	return ends, err
}

// SameStart reports whether a run still works from the files that it had been given by this end.
func (e End) SameStart(s events.Status) bool {
	if e.Files == nil || s.Files == nil {
		return e.Files == s.Files
	}
	return e.Files.Seed == s.Files.Seed && e.Files.Base == s.Files.Base
}

// All returns what a run has changed since it was given its files. Of s it needs the ID, and Files or Workspace.
func (r Reader) All(ctx context.Context, s events.Status) (Set, error) { return r.Since(ctx, s, End{}) }

// Since is [Reader.All] without what the run had done by one of its ends.
func (r Reader) Since(ctx context.Context, s events.Status, end End) (set Set, err error) {
	if s.Files == nil {
		return r.shared(ctx, s, end.Seq)
	}
	from := s.Files.Seed
	if end.SameStart(s) {
		from = end.Files.Tree
	}
	set = Set{Base: s.Files.Base, Blobs: r.Journal.Blobs(s.ID)}
	set.Changes, err = filetree.Compare(ctx, set.Blobs, from, s.Files.Tree)
	return set, err
}

func (r Reader) shared(ctx context.Context, s events.Status, after uint64) (Set, error) {
	own, err := r.history(ctx, s.ID, after)
	if err != nil {
		return Set{}, err
	}
	others, err := r.meanwhile(ctx, s, own.edits)
	if err != nil {
		return Set{}, err
	}
	stores := []filetree.Blobs{r.Journal.Blobs(s.ID)}
	for _, other := range others {
		stores = append(stores, r.Journal.Blobs(other.run))
	}
	c := composer{blobs: newScratch(stores), others: others, doubts: map[string][]string{}}
	changes, err := c.compose(ctx, own.edits)
	if err != nil {
		return Set{}, fmt.Errorf("read the changes of run %s: %w", s.ID, err)
	}
	notes := slices.Concat(own.gaps(), c.notes(), changedSince(s.Workspace, changes))
	return Set{Base: own.base, Changes: changes, Blobs: c.blobs, Notes: notes, Unrecorded: len(own.unrecorded) > 0}, nil
}

// meanwhile returns the histories of the other runs that were in the workspace while a command of this one changed it.
func (r Reader) meanwhile(ctx context.Context, s events.Status, edits []edit) (others []history, err error) {
	edits = slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return e.certain })
	if len(edits) == 0 {
		return nil, nil
	}
	runs, err := r.RunsIn(ctx, s.Workspace)
	if err != nil {
		return nil, err
	}
	for _, other := range runs {
		atWork := func(e edit) bool {
			return !other.Created.After(e.to) && (!other.Status.Ended() || !other.Updated.Before(e.from))
		}
		if other.ID == s.ID || !slices.ContainsFunc(edits, atWork) {
			continue
		}
		h, err := r.history(ctx, other.ID, 0)
		if err != nil && !errors.Is(err, journal.ErrNotFound) {
			return nil, err
		}
		others = append(others, h)
	}
	return others, nil
}

func (r Reader) history(ctx context.Context, id string, after uint64) (history, error) {
	h := history{run: id, open: map[string]string{}}
	err := r.Journal.Each(ctx, id, func(e events.Event) bool {
		if e.Seq > after {
			h.apply(e.Data)
		}
		return true
	})
	return h, err
}
