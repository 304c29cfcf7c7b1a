package host

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	. "example.com/baton/internal/testkit"
)

const storedRuns = 20

// stoppedStore returns a data directory with one event for each of some runs, and its log's block file.
func stoppedStore(t *testing.T, size int) (dir, block string) {
	dir = t.TempDir()
	b, err := Open(Patient(t), Options{Dir: dir, SyncInterval: true})
	NoError(t, err)
	defer b.Close()
	for i := range storedRuns {
		_, err := b.Publish(Patient(t), &nats.Msg{Subject: fmt.Sprintf("baton.log.t._.r%d.main", i+1), Header: nats.Header{"A": {"b"}}, Data: bytes.Repeat([]byte("x"), size)})
		NoError(t, err)
	}
	return dir, blockOf(dir, 1)
}

func messagesIn(t *testing.T, dir string) uint64 {
	t.Helper()
	b, err := Open(Patient(t), Options{Dir: dir, SyncInterval: true})
	NoError(t, err)
	defer b.Close()
	info, err := b.StreamInfo(Patient(t), bus.LogStream)
	NoError(t, err)
	return info.State.Msgs
}

func alter(t *testing.T, path string, change func([]byte) []byte) []byte {
	data, err := os.ReadFile(path)
	NoError(t, err)
	data = change(data)
	NoError(t, os.WriteFile(path, data, 0o600))
	return data
}

// record returns where the record of a run starts.
func record(data []byte, run int) int {
	return bytes.Index(data, fmt.Appendf(nil, "baton.log.t._.r%d.", run)) - 22
}

func TestADamagedLogIsRefusedUntilTheLossIsAccepted(t *testing.T) {
	flip := func(run, offset int) func([]byte) []byte {
		return func(d []byte) []byte {
			d[record(d, run)+offset] ^= 4
			return d
		}
	}
	for name, c := range map[string]struct {
		spoil func([]byte) []byte
		says  string
		left  uint64
	}{
		"a bit of a payload":       {flip(7, 100), "after message 6, and held events of run r7", 19},
		"a bit of a length":        {flip(7, 2), "run r7", 19},
		"a bit of the last record": {flip(20, 100), "run r20", 19},
		"a bit of the last length": {flip(20, 2), "run r20", 19},
		"a hole":                   {func(d []byte) []byte { clear(d[record(d, 3)+50 : record(d, 5)+50]); return d }, "after message 2", 17},
		"a cut":                    {func(d []byte) []byte { return d[:record(d, 11)+40] }, "ends at message 10, and went to 20", 10},
		"a cut between records":    {func(d []byte) []byte { return d[:record(d, 20)] }, "ends at message 19", 19},
		"an empty file":            {func([]byte) []byte { return nil }, "ends at message 0", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, block := stoppedStore(t, 200)
			spoilt := alter(t, block, c.spoil)
			for _, role := range []Role{Passing, Daemon} {
				if _, err := Open(Patient(t), Options{Dir: dir, Role: role}); !errors.Is(err, ErrDamaged) || !mentions(err, c.says) || !mentions(err, "baton repair") {
					t.Fatalf("got %v, want %q and advice", err, c.says)
				}
			}
			if losses, _, err := Repair(dir, false); len(losses) == 0 || err != nil {
				t.Errorf("a check found %v, %v", losses, err)
			}
			if now, _ := os.ReadFile(block); !bytes.Equal(now, spoilt) {
				t.Fatal("the file was changed before the loss was accepted")
			}
			_, kept, err := Repair(dir, true)
			NoError(t, err)
			copied, _ := os.ReadFile(filepath.Join(kept, bus.LogStream, "1.blk"))
			if now, _ := os.ReadFile(block); !bytes.Equal(now, spoilt) && !bytes.Equal(copied, spoilt) {
				t.Error("the damaged bytes were not kept")
			}
			if got := messagesIn(t, dir); got != c.left {
				t.Errorf("%d messages are left, want %d", got, c.left)
			}
		})
	}
}

func TestAMissingBlockIsNoticed(t *testing.T) {
	t.Parallel()
	dir, block := stoppedStore(t, 900_000)
	NoError(t, os.Remove(block))
	if _, err := Open(Patient(t), Options{Dir: dir}); !errors.Is(err, ErrDamaged) || !mentions(err, "had 20") {
		t.Errorf("got %v", err)
	}
}

func TestATornLastWriteIsNoDamage(t *testing.T) {
	for name, c := range map[string]struct {
		tear func([]byte) []byte
		left uint64
	}{
		"part of a record":    {func(d []byte) []byte { return append(d, d[:100]...) }, 20},
		"part of a head":      {func(d []byte) []byte { return append(d, d[:3]...) }, 20},
		"zeros":               {func(d []byte) []byte { return append(d, make([]byte, 4096)...) }, 20},
		"the last record cut": {func(d []byte) []byte { return d[:len(d)-5] }, 19},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, block := stoppedStore(t, 200)
			alter(t, block, c.tear)
			for range 2 {
				if got := messagesIn(t, dir); got != c.left {
					t.Errorf("%d messages are left, want %d", got, c.left)
				}
			}
		})
	}
}

func TestRemovedMessagesAreNoDamage(t *testing.T) {
	for _, filter := range []string{"baton.log.t._.r20.main", "baton.log.t._.r1.main", "baton.log.>", ""} {
		t.Run(filter, func(t *testing.T) {
			t.Parallel()
			dir, _ := stoppedStore(t, 900_000)
			b, err := Open(Patient(t), Options{Dir: dir, SyncInterval: true})
			NoError(t, err)
			log, err := b.JS.Stream(Patient(t), bus.LogStream)
			NoError(t, err)
			NoError(t, log.Purge(Patient(t), jetstream.WithPurgeSubject(filter)))
			b.Close()
			if losses, _, err := Repair(dir, false); len(losses) > 0 || err != nil {
				t.Errorf("a check found %v, %v", losses, err)
			}
		})
	}
}
