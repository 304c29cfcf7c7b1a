// Package index keeps a list of runs in KV, so that they can be listed quickly.
//
// The index is a cache of the log. Any number of processes may keep it: an
// entry is written by compare-and-set, and only over an older one. A checkpoint
// is stored after the entries that it covers, so a keeper that starts from it,
// or from nothing when the bucket is gone, misses no run.
package index

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

const (
	stream = "KV_" + bus.RunsBucket
	prefix = "$KV." + bus.RunsBucket + "."
	// checkpointKey has a dot, which no run id has.
	checkpointKey = "index.checkpoint"
)

// Index is the run index of one bus.
type Index struct {
	bus     *bus.Bus
	journal *journal.Journal
	bucket  kvstate.Bucket
}

// New returns the index of a bus.
func New(b *bus.Bus, j *journal.Journal) *Index {
	return &Index{bus: b, journal: j, bucket: b.KV.Bucket(bus.RunsBucket)}
}

// entry is a run in brief, and the newest event that it reflects.
type entry struct {
	events.Status
	Seq uint64 `json:"seq"`
}

// Listed returns a status as lists have it: in brief, but with enough of the task to search by.
func Listed(s events.Status) events.Status {
	const most = 2000
	brief := s.Brief()
	if task := strings.TrimSpace(s.State.Task); task != s.Title {
		brief.Excerpt = events.Shorten(task, most)
	}
	return brief
}

// Filter picks runs. Its zero value picks all.
type Filter struct {
	Team      string
	Status    events.Stage
	Open      bool // only runs that have not ended
	Workspace string
	Limit     int
}

// Matches reports whether f picks a run.
func (f Filter) Matches(s events.Status) bool {
	return (f.Team == "" || strings.EqualFold(f.Team, s.Team)) && (f.Status == "" || f.Status == s.Status) &&
		(!f.Open || !s.Status.Ended()) && (f.Workspace == "" || f.Workspace == s.Workspace)
}

// List returns runs in brief, the most recently active first. It reads the bucket from
// its end in growing windows, until the page has only runs that were active after any entry
// not yet read was written. The order of writing alone will not do: a replay writes old runs last.
func (x *Index) List(ctx context.Context, f Filter) ([]events.Status, error) {
	info, err := x.bus.StreamInfo(ctx, stream)
	if err != nil {
		return nil, err
	}
	found := map[string]events.Status{}
	var readBackTo time.Time
	full := func() bool {
		n := 0
		for _, s := range found {
			if s.Updated.After(readBackTo) {
				n++
			}
		}
		return f.Limit > 0 && n >= f.Limit
	}
	collect := func(m jetstream.Msg, meta *jetstream.MsgMetadata) error {
		if readBackTo.IsZero() || meta.Timestamp.Before(readBackTo) {
			readBackTo = meta.Timestamp
		}
		var e entry
		if m.Subject() != prefix+checkpointKey && json.Unmarshal(m.Data(), &e) == nil && f.Matches(e.Status) {
			if known, ok := found[e.ID]; !ok || e.Updated.After(known.Updated) {
				found[e.ID] = e.Status
			}
		}
		return nil
	}
	window := uint64(max(64, 2*f.Limit))
	if f.Limit <= 0 {
		window = info.State.LastSeq
	}
	for until := info.State.LastSeq; until >= max(1, info.State.FirstSeq) && !full(); window *= 4 {
		after := until - min(window, until)
		if err := x.bus.Scan(ctx, stream, bus.Range{After: after, Until: until}, collect); err != nil {
			return nil, err
		}
		until = after
	}
	// An entry that was replaced while it was being read has moved behind the end.
	if err := x.bus.Scan(ctx, stream, bus.Range{After: info.State.LastSeq}, collect); err != nil {
		return nil, err
	}
	list := make([]events.Status, 0, len(found))
	for _, s := range found {
		list = append(list, s)
	}
	slices.SortFunc(list, func(a, b events.Status) int { return b.Updated.Compare(a.Updated) })
	if f.Limit > 0 {
		list = list[:min(f.Limit, len(list))]
	}
	return list, nil
}

// put writes an entry unless a newer one is there, and returns its revision.
// With force, it also writes over a different entry of the same age.
func (x *Index) put(ctx context.Context, e entry, revision uint64, force bool) (next uint64, changed bool, err error) {
	value, err := json.Marshal(e)
	for err == nil {
		if next, err = x.bucket.Swap(ctx, e.ID, value, revision); !errors.Is(err, kvstate.ErrConflict) {
			return next, err == nil, err
		}
		var old []byte
		if old, revision, err = x.bucket.Get(ctx, e.ID); errors.Is(err, kvstate.ErrNotFound) {
			err = nil
			continue
		}
		var there entry
		if json.Unmarshal(old, &there) == nil && (there.Seq > e.Seq || there.Seq == e.Seq && (!force || string(old) == string(value))) {
			return revision, false, err
		}
	}
	return 0, false, err
}

// checkpoint returns how much of the log the index covers, making the bucket if it is gone.
func (x *Index) checkpoint(ctx context.Context) (seq, revision uint64, err error) {
	err = x.bus.Retry(ctx, func(ctx context.Context) error {
		var value []byte
		if value, revision, err = x.bucket.Get(ctx, checkpointKey); errors.Is(err, kvstate.ErrNotFound) {
			err = x.bus.CreateMissing(ctx)
		} else if err != nil {
			_ = x.bus.CreateMissing(ctx)
		}
		seq, _ = strconv.ParseUint(string(value), 10, 64)
		return err
	})
	return seq, revision, err
}

var errLost = errors.New("the index may have lost entries")

// advance moves the checkpoint from at least one sequence to another. It gives
// errLost if it finds less than from, as the entries before that are then gone.
func (x *Index) advance(ctx context.Context, from, to uint64) error {
	for {
		seq, revision, err := x.checkpoint(ctx)
		switch {
		case err != nil || seq >= to:
			return err
		case seq < from:
			return errLost
		}
		if _, err = x.bucket.Swap(ctx, checkpointKey, strconv.AppendUint(nil, to, 10), revision); !errors.Is(err, kvstate.ErrConflict) {
			return err
		}
	}
}
