package host

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"example.com/baton/internal/bus"
	. "example.com/baton/internal/testkit"
)

func write(ctx context.Context, b *bus.Bus, size int) error {
	return b.Retry(ctx, func(ctx context.Context) error {
		_, err := b.Publish(ctx, &nats.Msg{Subject: "baton.log.t._.r.main", Data: make([]byte, size)})
		return err
	})
}

func TestAFullStoreRefusesWaitsOrDrawsOnItsReserve(t *testing.T) {
	t.Parallel()
	ctx, dir := Patient(t), t.TempDir()
	kept := reserve{dir: dir}
	var unused atomic.Int64 // by anything but the reserve
	unused.Store(10 * mib)
	host := joinWith(t, Options{Dir: dir, Role: Daemon,
		measure: func(string) (disk, error) { return disk{size: 128 * mib, free: unused.Load() - kept.held()}, nil }})
	remote, err := bus.Open(ctx, bus.Options{URL: host.server().url()})
	NoError(t, err)
	defer remote.Close()
	if got := host.server().JetStreamConfig().MaxStore; got != bus.NoLimit || kept.held() != 4*mib {
		t.Fatalf("the server's limit is %d and the reserve %d, want no limit and 4 MiB", got, kept.held())
	}

	unused.Store(4 * mib)
	for remote.Room(ctx) == nil && bus.Sleep(ctx, lockPoll) {
	}
	if err := write(bus.RefuseWhenFull(ctx), remote, 1); !errors.Is(err, bus.ErrFull) || !mentions(err, "4.0 MiB free") {
		t.Errorf("a person's write: got %v, want %v with the cause", err, bus.ErrFull)
	}
	if kept.held() != 2*mib {
		t.Errorf("the reserve has %d bytes, want half kept for a cancel", kept.held())
	}
	waited := make(chan error)
	go func() { waited <- write(ctx, remote, 1) }()
	NoError(t, write(bus.UseReserve(ctx), remote, 1))
	info, err := remote.StreamInfo(ctx, bus.LogStream)
	NoError(t, err)
	if info.State.Msgs != 1 || kept.held() != 0 {
		t.Errorf("the log has %d messages and the reserve %d bytes, want only the cancel, and no reserve", info.State.Msgs, kept.held())
	}

	unused.Store(50 * mib)
	NoError(t, <-waited)
	if kept.held() != 4*mib {
		t.Errorf("the reserve has %d bytes, want it laid in again", kept.held())
	}
}

func TestAConfiguredLimitKeepsRoomToo(t *testing.T) {
	t.Parallel()
	ctx, config := Patient(t), filepath.Join(t.TempDir(), "nats.conf")
	NoError(t, os.WriteFile(config, []byte("jetstream { max_file_store: 6MB }"), 0o600))
	b, err := Open(ctx, Options{Dir: t.TempDir(), ServerConfig: config, SyncInterval: true})
	NoError(t, err)
	defer b.Close()
	for written := 0; err == nil && written < 8*mib; written += mib / 4 {
		err = write(bus.RefuseWhenFull(ctx), b, mib/4)
	}
	if !errors.Is(err, bus.ErrFull) || !mentions(err, "max_file_store of 6.0 MiB") {
		t.Fatalf("got %v, want %v with the limit", err, bus.ErrFull)
	}
	NoError(t, write(bus.UseReserve(ctx), b, mib/4))
}
