package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"example.com/baton/internal/jsapi"
	"example.com/baton/internal/retry"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Extend appends d to the branch as it was last read, and folds it in.
func (j *Journal) Extend(ctx context.Context, b *run.Branch, d events.Data) (events.Event, error) {
	e, err := j.Write(ctx, b.Event(d), b.Last)
	if err == nil {
		b.Apply(e)
	}
	return e, err
}

// Write is [Journal.Append] that believes a refusal only once the log shows the reason.
// It returns the event as readers get it, for a writer that goes on from it.
func (j *Journal) Write(ctx context.Context, e events.Event, after uint64) (events.Event, error) {
	sent, err := j.WriteLast(ctx, e, after)
	if err == nil {
		sent.Data = run.AsRead(sent.Data)
	}
	return sent, err
}

// WriteLast is Write for an event from which its writer decides nothing more. It saves decoding the event.
func (j *Journal) WriteLast(ctx context.Context, e events.Event, after uint64) (sent events.Event, err error) {
	var attempts []string
	err = retry.Until(ctx, func() (bool, error) {
		var refusal error
		sent, refusal = j.Append(ctx, e, after)
		if refusal == nil {
			return true, nil
		}
		if !errors.Is(refusal, ErrConflict) && !errors.Is(refusal, ErrNotFound) {
			return true, refusal
		}
		attempts = append(attempts, sent.ID)
		// Whoever refused may have been cut off, while the true leader stored the event.
		since, err := j.Since(ctx, e.Run, e.Branch, after)
		switch {
		case err != nil:
			return true, err
		case len(since) > 0 && slices.Contains(attempts, since[0].ID):
			sent = since[0]
			j.Stored(sent)
			return true, nil
		case len(since) > 0:
			return true, ErrConflict
		}
		gone, err := j.lacks(ctx, events.BranchFilter(e.Run, e.Branch), after)
		return gone || err != nil, cmp.Or(err, refusal)
	})
	return sent, err
}

// lacks reports whether the log no longer has the event that a writer expects, as after a prune or a restore.
func (j *Journal) lacks(ctx context.Context, filter string, seq uint64) (bool, error) {
	if seq == 0 {
		return false, nil
	}
	err := j.RetryIfStale(ctx, time.Now(), func() error {
		m, _, err := j.find(ctx, filter, jsapi.Query{LastFor: filter})
		if err == nil && (m == nil || m.Seq < seq) {
			return ErrNotFound
		}
		return err
	})
	if errors.Is(err, ErrNotFound) {
		return true, nil
	}
	return false, err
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
