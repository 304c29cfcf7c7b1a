package index

import (
	"context"
	"errors"

	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Rebuild checks every run of the log against its entry, and returns how many entries it wrote.
// It tells progress how far into the log it is, and o of every run.
func (x *Index) Rebuild(ctx context.Context, o Observer, progress func(seq uint64)) (int, error) {
	if _, _, err := x.checkpoint(ctx); err != nil {
		return 0, err
	}
	k := x.keeper(0)
	k.observer, k.force, k.known = o, true, map[string]bool{}
	if err := k.readToEnd(ctx, progress); errors.Is(err, errLost) {
		return x.Rebuild(ctx, o, progress)
	} else if err != nil {
		return 0, err
	}
	err := k.dropUnknown(ctx)
	return int(k.written.Load()), err
}

// dropUnknown removes the entries of runs that the log does not have.
func (k *keeper) dropUnknown(ctx context.Context) error {
	listed, err := k.bucket.All(ctx, "*")
	for id := range listed {
		if err != nil || k.known[id] {
			continue
		}
		var last *events.Event // it may have begun after the scan
		if last, err = k.journal.Last(ctx, id, events.MainBranch); err == nil && last == nil {
			k.written.Add(1)
			err = k.bucket.Remove(ctx, id)
		}
	}
	return err
}

// RebuildRun checks one run against its entry, and reports whether it had to write it.
func (x *Index) RebuildRun(ctx context.Context, id string) (bool, error) {
	if _, _, err := x.checkpoint(ctx); err != nil {
		return false, err
	}
	k := x.keeper(0)
	k.force = true
	err := k.write(ctx, change{Entry: journal.Entry{Address: events.Address{Run: id}}}, &cached{run: run.New(id)}, journal.Heard{})
	return k.written.Load() > 0, err
}
