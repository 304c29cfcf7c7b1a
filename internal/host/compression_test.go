package host

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/jsapi"
	. "example.com/baton/internal/testkit"
)

// The first block file takes this many events of payload's size. The rest go into the second.
const inFirstBlock, inBothBlocks = 83, 90

// payload repeats nothing within itself, so that only the repeating of whole events compresses.
var payload = func() []byte {
	data := make([]byte, 50_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}()

func blockOf(dir string, number int) string {
	return filepath.Join(dir, "jetstream", "$G", "streams", bus.LogStream, "msgs", fmt.Sprint(number, ".blk"))
}

func opened(t *testing.T, dir string, use func(*bus.Bus)) {
	t.Helper()
	b, err := Open(Patient(t), Options{Dir: dir, SyncInterval: true})
	NoError(t, err)
	defer b.Close()
	use(b)
}

func appendEvents(t *testing.T, b *bus.Bus, n int) {
	for i := range n {
		_, err := b.Publish(Patient(t), &nats.Msg{Subject: fmt.Sprintf("baton.log.t._.r%d.main", i+1), Data: payload})
		NoError(t, err)
	}
}

// fillAndCompress returns once the first block file takes less than a fifth of its events' size.
func fillAndCompress(t *testing.T, dir string) {
	opened(t, dir, func(b *bus.Bus) {
		appendEvents(t, b, inBothBlocks)
		Eventually(t, "a compressed block", func() bool {
			info, err := os.Stat(blockOf(dir, 1))
			return err == nil && info.Size() < int64(inFirstBlock*len(payload)/5)
		})
	})
}

// wholeEvents reads the log from disk, and counts the events, none of which may be altered.
func wholeEvents(t *testing.T, dir string) (n int) {
	t.Helper()
	opened(t, dir, func(b *bus.Bus) {
		for next := uint64(1); ; n++ {
			m, err := b.Get(Patient(t), bus.LogStream, jsapi.Query{Seq: next, NextFor: ">"})
			NoError(t, err)
			if m == nil {
				return
			}
			if !bytes.Equal(m.Data, payload) {
				t.Fatalf("event %d was altered", m.Seq)
			}
			next = m.Seq + 1
		}
	})
	return n
}

func TestALogThatWasNotCompressedIsFromTheNextStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	opened(t, dir, func(b *bus.Bus) {
		info, err := b.StreamInfo(Patient(t), bus.LogStream)
		NoError(t, err)
		info.Config.Compression, info.Config.MaxMsgsPerSubject = jetstream.NoCompression, -1
		_, err = b.JS.UpdateStream(Patient(t), info.Config)
		NoError(t, err)
	})
	opened(t, dir, func(*bus.Bus) {})
	fillAndCompress(t, dir)
	if got := wholeEvents(t, dir); got != inBothBlocks {
		t.Errorf("%d events, want %d", got, inBothBlocks)
	}
}

func TestDamageToACompressedBlockCostsOnlyTheEventsNearIt(t *testing.T) {
	flip := func(at func(size int) int) func([]byte) []byte {
		return func(d []byte) []byte {
			d[at(len(d))] ^= 4
			return d
		}
	}
	const inAFrame = 22 // with those that reach into the next
	for name, c := range map[string]struct {
		spoil    func([]byte) []byte
		mostLost int
	}{
		"a bit of the file's mark":   {flip(func(int) int { return 1 }), 0},
		"a bit of the stream's mark": {flip(func(int) int { return 13 }), 0},
		"a bit of a frame's length":  {flip(func(int) int { return 20 }), 0},
		"a bit in the middle":        {flip(func(size int) int { return size / 2 }), inAFrame},
		"a bit of the last checksum": {flip(func(size int) int { return size - 1 }), 1},
		"a hole":                     {func(d []byte) []byte { clear(d[100:4196]); return d }, inAFrame},
		"a cut":                      {func(d []byte) []byte { return d[:len(d)-1000] }, inAFrame},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			fillAndCompress(t, dir)
			spoilt := alter(t, blockOf(dir, 1), c.spoil)
			if _, err := Open(Patient(t), Options{Dir: dir}); !errors.Is(err, ErrDamaged) || !mentions(err, "1.blk") {
				t.Fatalf("got %v, want the damage of 1.blk", err)
			}
			_, kept, err := Repair(dir, true)
			NoError(t, err)
			if copied, _ := os.ReadFile(filepath.Join(kept, bus.LogStream, "1.blk")); !bytes.Equal(copied, spoilt) {
				t.Error("the damaged bytes were not kept")
			}
			if lost := inBothBlocks - wholeEvents(t, dir); lost > c.mostLost {
				t.Errorf("%d events are lost, want at most %d", lost, c.mostLost)
			}
		})
	}
}

// The server syncs a file that it compresses, so a power cut can keep that one and lose the next.
func TestTheLogGoesOnAfterACompressedBlockWasLeftAsTheNewest(t *testing.T) {
	for name, lose := range map[string]func(path string) error{
		"the next is gone":  os.Remove,
		"the next is empty": func(path string) error { return os.Truncate(path, 0) },
		"the next is torn":  func(path string) error { return os.Truncate(path, 100) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			fillAndCompress(t, dir)
			NoError(t, lose(blockOf(dir, 2)))
			NoError(t, os.Remove(files{store: dir}.extentFile()))
			NoError(t, os.Remove(filepath.Join(filepath.Dir(blockOf(dir, 1)), "index.db")))
			opened(t, dir, func(b *bus.Bus) { appendEvents(t, b, 2) })
			if got := wholeEvents(t, dir); got != inFirstBlock+2 {
				t.Errorf("%d events, want %d", got, inFirstBlock+2)
			}
		})
	}
}
