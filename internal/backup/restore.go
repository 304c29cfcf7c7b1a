package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/retry"
	"example.com/baton/internal/usage"
)

// ErrNotEmpty means that a restore would overwrite runs or tasks.
var ErrNotEmpty = errors.New("the store is not empty")

// Check returns what [Restore] would refuse in a file, and needs no bus.
func Check(path string) error {
	archive, _, err := openWhole(path)
	if err != nil {
		return err
	}
	return archive.Close()
}

// openWhole returns a backup that is whole, and of a format that this release reads.
func openWhole(path string) (*zip.ReadCloser, Manifest, error) {
	archive, err := zip.OpenReader(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, Manifest{}, err
	} else if err != nil {
		return nil, Manifest{}, fmt.Errorf("%s: %w: %w", path, ErrDamaged, err)
	}
	m, err := verify(&archive.Reader)
	if err != nil {
		_ = archive.Close()
		return nil, m, fmt.Errorf("%s: %w", path, err)
	}
	return archive, m, nil
}

// Restore fills an empty store from a backup. It checks the whole file before it changes anything,
// and if the server then refuses it, no run is left in part. Teams and notes that the store has stay.
func Restore(ctx context.Context, b *bus.Bus, path string) (m Manifest, err error) {
	archive, m, err := openWhole(path)
	if err != nil {
		return m, err
	}
	defer archive.Close()
	if err := b.Room(ctx); err != nil {
		return m, err
	}
	if err := b.Retry(ctx, b.CreateMissing); err != nil {
		return m, err
	}
	kept := map[string]map[string][]byte{}
	for _, name := range buckets {
		if kept[name], err = b.KV.Bucket(name).All(ctx, ""); err != nil {
			return m, err
		}
	}
	log, err := emptyLog(ctx, b)
	if err != nil {
		return m, err
	}
	err = replaceAll(ctx, b, archive, m, log)
	// Whatever became of that, the store must be left usable.
	ctx, cancel := afterwards(ctx)
	defer cancel()
	if err != nil {
		err = errors.Join(err, b.Retry(ctx, func(ctx context.Context) error {
			if _, err := b.JS.CreateStream(ctx, log); err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
				return err
			}
			return b.CreateMissing(ctx)
		}))
	}
	for name, values := range kept {
		for key, value := range values {
			err = errors.Join(err, b.KV.Bucket(name).Put(ctx, key, value))
		}
	}
	return m, err
}

// emptyLog returns the log's configuration, or [ErrNotEmpty].
func emptyLog(ctx context.Context, b *bus.Bus) (config jetstream.StreamConfig, err error) {
	for _, name := range []string{bus.TaskStream, bus.LogStream} {
		info, err := b.StreamInfo(ctx, name)
		if err != nil {
			return config, err
		}
		config = info.Config
		if info.State.Msgs > 0 {
			return config, fmt.Errorf("%w: it has runs or tasks, so restore into a new data directory or account", ErrNotEmpty)
		}
	}
	return config, nil
}

func replaceAll(ctx context.Context, b *bus.Bus, archive fs.FS, m Manifest, log jetstream.StreamConfig) error {
	// The index's checkpoint counts in the sequences of the log that is replaced.
	if err := b.KV.Bucket(bus.RunsBucket).Remove(ctx, ">"); err != nil {
		return err
	}
	pages, err := readUsage(archive)
	if err == nil {
		err = usage.New(b, journal.New(b)).Import(ctx, pages)
	}
	if err != nil {
		return fmt.Errorf("restore the usage: %w", err)
	}
	hasLog := false
	for _, s := range slices.Backward(m.Streams) {
		s.Config["num_replicas"] = fmt.Append(nil, log.Replicas)
		s.Config["allow_atomic"] = fmt.Append(nil, s.Name == bus.LogStream && log.AllowAtomicPublish)
		if s.Name == bus.LogStream { // as suits this server, whichever the backup came from
			s.Config["compression"], _ = log.Compression.MarshalJSON()
			s.Config["max_msgs_per_subject"] = fmt.Append(nil, log.MaxMsgsPerSubject)
		}
		delete(s.Config, "placement")
		if err := replace(ctx, b, archive, s); err != nil {
			if hasLog { // the next try must not find runs
				ctx, cancel := afterwards(ctx)
				defer cancel()
				err = errors.Join(err, discard(ctx, b, bus.LogStream))
			}
			return fmt.Errorf("restore %s: %w", s.Name, err)
		}
		hasLog = hasLog || s.Name == bus.LogStream
	}
	return nil
}

// replace swaps an empty stream for a snapshot.
func replace(ctx context.Context, b *bus.Bus, archive fs.FS, s Stream) error {
	attemptsLeft := 8
	return retry.Pace{First: 50 * time.Millisecond, Longest: 4 * time.Second}.Until(ctx, func() (bool, error) {
		attemptsLeft--
		if s.Name == bus.TaskStream || s.Name == bus.LogStream {
			if info, err := b.StreamInfo(ctx, s.Name); err == nil && info.State.Msgs > 0 {
				return true, fmt.Errorf("%w: a task came in meanwhile", ErrNotEmpty)
			}
		}
		if err := remove(ctx, b, s.Name); err != nil {
			return true, err
		}
		err := upload(ctx, b, archive, s)
		if err == nil || nameTaken(err) {
			return err == nil || attemptsLeft == 0, err
		}
		tidying, cancel := afterwards(ctx)
		defer cancel()
		left := discard(tidying, b, s.Name) // the server keeps the part that it got
		return left != nil || !foundOldFiles(err) || attemptsLeft == 0, errors.Join(err, left)
	})
}

// nameTaken reports that a live daemon made the stream again, in the instant that it was missing.
// Once the upload has begun, the server says so only in the text of another error.
func nameTaken(err error) bool { return serverSaid(err, "stream name already in use") }

// foundOldFiles reports that the snapshot met a deleted stream's messages. A server that is
// still clearing away that stream's forerunner leaves the files in place, for the next stream to find.
func foundOldFiles(err error) bool { return serverSaid(err, server.ErrSequenceMismatch.Error()) }

func serverSaid(err error, words string) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && strings.Contains(api.Description, words)
}

// afterwards returns a context for tidying up, which outlasts an interrupt.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
}

// discard removes a stream that was only just restored. It empties it first,
// in case the files stay: see [foundOldFiles].
func discard(ctx context.Context, b *bus.Bus, name string) error {
	if stream, err := b.JS.Stream(ctx, name); err == nil {
		_ = stream.Purge(ctx) // deleting it is what counts
	}
	return remove(ctx, b, name)
}

func remove(ctx context.Context, b *bus.Bus, name string) error {
	return b.Retry(ctx, func(ctx context.Context) error {
		if err := b.JS.DeleteStream(ctx, name); !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		return nil
	})
}
