// Package usage adds up what models were used for, by day, team, agent and model.
//
// The ledger is a fold of the log's replies that outlasts them: a prune brings it
// up to date first. Any number of processes may write it, each page by
// compare-and-set, and a checkpoint is stored after the pages that it covers.
//
// A reader takes the checkpoint, then the log from there, and the pages last. So it
// needs no writer, and whatever is pruned while it reads is on the pages by then.
package usage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/jsapi"
	"example.com/baton/pkg/kvstate"
)

const (
	bucketName = "BATON_USAGE"
	// checkpointKey has no dot, which each page's key has.
	checkpointKey = "checkpoint"
	allPages      = "*.*"
)

// Ledger is the usage of one bus. Its bucket is made by the first writer.
type Ledger struct {
	bus     *bus.Bus
	journal *journal.Journal
	bucket  kvstate.Bucket
	meters  sync.Map // team name -> *meter
}

// New returns the ledger of a bus.
func New(b *bus.Bus, j *journal.Journal) *Ledger {
	return &Ledger{bus: b, journal: j, bucket: b.KV.Bucket(bucketName)}
}

// Rows returns all usage up to now, by day and team. It writes nothing.
func (l *Ledger) Rows(ctx context.Context) (rows []Row, err error) {
	after, until, err := l.unrecorded(ctx)
	if err != nil {
		return nil, err
	}
	fresh := map[string][]reply{}
	err = l.replies(ctx, allTeams, after, until, func(r reply) error {
		fresh[r.pageKey()] = append(fresh[r.pageKey()], r)
		return nil
	})
	if err != nil {
		return nil, err
	}
	stored, err := l.Export(ctx)
	if err != nil {
		return nil, err
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(stored)), maps.Keys(fresh))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		p, err := readPage(key, stored[key])
		if err != nil {
			return nil, err
		}
		p.count(fresh[key])
		rows = append(rows, p.Rows...)
	}
	return rows, nil
}

// Record brings the ledger to the present end of the log.
func (l *Ledger) Record(ctx context.Context) error {
	const batch = 10_000
	after, until, err := l.unrecorded(ctx)
	if err != nil || after == until {
		return err
	}
	var fresh []reply
	err = l.replies(ctx, allTeams, after, until, func(r reply) error {
		if fresh = append(fresh, r); len(fresh) < batch {
			return nil
		}
		defer func() { fresh = nil }()
		return l.write(ctx, fresh, r.seq)
	})
	if err != nil {
		return err
	}
	return l.write(ctx, fresh, until)
}

// write counts replies, and then moves the checkpoint. A slower writer may move it back, which only costs a second reading.
func (l *Ledger) write(ctx context.Context, replies []reply, through uint64) error {
	if err := l.open(ctx); err != nil {
		return err
	}
	for key, replies := range byPage(replies) {
		if err := l.countOn(ctx, key, replies); err != nil {
			return err
		}
	}
	return l.bucket.Put(ctx, checkpointKey, strconv.AppendUint(nil, through, 10))
}

// open makes sure that the ledger can be written.
func (l *Ledger) open(ctx context.Context) error {
	const subjects = "$KV." + bucketName + "."
	if may, err := l.bus.MayPublish(ctx, subjects+"probe"); err != nil {
		return err
	} else if !may {
		return jsapi.Denied(fmt.Errorf("%w: it takes the right to publish to %s>", nats.ErrPermissionViolation, subjects))
	}
	if err := l.bus.Room(ctx); err != nil {
		return err
	}
	return l.bus.EnsureBucket(ctx, jetstream.KeyValueConfig{Bucket: bucketName, Description: "What models were used for, by day"})
}

func (l *Ledger) countOn(ctx context.Context, key string, replies []reply) error {
	for {
		p, revision, err := l.page(ctx, key)
		if err != nil || !p.count(replies) {
			return err
		}
		value, err := json.Marshal(p)
		if err != nil {
			return err
		}
		if _, err := l.bucket.Swap(ctx, key, value, revision); !errors.Is(err, kvstate.ErrConflict) {
			return err
		}
	}
}

// unrecorded returns the part of the log that the ledger may lack.
func (l *Ledger) unrecorded(ctx context.Context) (after, until uint64, err error) {
	value, _, err := l.get(ctx, checkpointKey)
	if err != nil {
		return 0, 0, err
	}
	after, _ = strconv.ParseUint(string(value), 10, 64) // without one, all is read
	until, err = l.journal.LastSeq(ctx)
	if after > until { // the log was cut back, or made again
		after = 0
	}
	return after, until, err
}

func (l *Ledger) page(ctx context.Context, key string) (page, uint64, error) {
	value, revision, err := l.get(ctx, key)
	if err != nil {
		return page{}, 0, err
	}
	p, err := readPage(key, value)
	return p, revision, err
}

func readPage(key string, value []byte) (p page, err error) {
	if value == nil {
		return p, nil
	}
	if err := json.Unmarshal(value, &p); err != nil {
		return p, fmt.Errorf("read %s in %s: %w", key, bucketName, err)
	}
	return p, nil
}

// get returns nothing for a key that is missing, and waits for a bus that is away.
func (l *Ledger) get(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	err = l.bus.Retry(ctx, func(ctx context.Context) error {
		value, revision, err = l.bucket.Get(ctx, key)
		if errors.Is(err, kvstate.ErrNotFound) || errors.Is(err, jetstream.ErrBucketNotFound) {
			return nil
		}
		return err
	})
	return value, revision, err
}

// Export returns the stored pages, by key.
func (l *Ledger) Export(ctx context.Context) (map[string][]byte, error) {
	pages, err := l.bucket.All(ctx, allPages)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return nil, nil
	}
	return pages, err
}

// Import stores the pages that belong to a restored log. That log is then read from its start.
func (l *Ledger) Import(ctx context.Context, pages map[string][]byte) error {
	if err := l.open(ctx); err != nil {
		return err
	}
	for key, value := range pages {
		if err := l.bucket.Put(ctx, key, value); err != nil {
			return err
		}
	}
	return l.bucket.Remove(ctx, checkpointKey)
}
