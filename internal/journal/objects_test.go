package journal

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func objectMessages(t *testing.T, j *Journal) uint64 {
	return Must(j.bus.StreamInfo(Patient(t), objectStream))(t).State.Msgs
}

func TestLargePayloads(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		ctx, writer, reader := Patient(t), open(t, url), open(t, url)
		var last uint64
		for _, size := range []int{inlineLimit - 1000, inlineLimit - 100, inlineLimit, 3 << 20} {
			content := strings.Repeat("é", size/2)
			last = Must(writer.Append(ctx, reply("_", content), last))(t).Seq
			if got := Must(reader.Last(ctx, "r", events.MainBranch))(t); contentOf(*got) != content {
				t.Errorf("%d bytes came back as %d, in a %s", size, len(contentOf(*got)), got.Type())
			}
		}
		tooLarge := reply("a", "")
		tooLarge.Data = events.Handoff{State: handoff.State{Task: strings.Repeat("x", handoff.MaxSize+envelopeRoom)}}
		if _, err := writer.Append(ctx, tooLarge, last); !errors.Is(err, ErrTooLarge) {
			t.Errorf("a state over the limit: got %v", err)
		}
	})
}

func TestObjectsKeepTheFormatOfNATS(t *testing.T) {
	t.Parallel()
	ctx, j := Patient(t), open(t, natstest.Server(t))
	store := Must(j.Objects(ctx))(t)
	for _, size := range []int{0, 1, chunkSize, chunkSize + 1} {
		data := noise(size)
		name := Must(j.putBytes(ctx, "r", data))(t)
		if !bytes.Equal(Must(store.GetBytes(ctx, name))(t), data) {
			t.Errorf("nats.go read other content for %d bytes", size)
		}
		Must(store.PutBytes(ctx, "theirs", data))(t)
		if !bytes.Equal(Must(j.Fetch(ctx, "theirs"))(t), data) {
			t.Errorf("%d bytes from nats.go came back as others", size)
		}
		NoError(t, store.Delete(ctx, name))
		if _, err := j.Fetch(ctx, name); !errors.Is(err, jetstream.ErrObjectNotFound) {
			t.Errorf("a deleted object: got %v", err)
		}
		if !bytes.Equal(Must(j.Fetch(ctx, Must(j.putBytes(ctx, "r", data))(t)))(t), data) {
			t.Errorf("%d bytes that were stored again came back as others", size)
		}
	}
}

// hook is an empty reader that acts when its turn comes.
type hook func()

func (h hook) Read([]byte) (int, error) {
	h()
	return 0, io.EOF
}

func TestPutOutlastsALostAcknowledgement(t *testing.T) {
	t.Parallel()
	url := natstest.Server(t)
	ctx, link := Patient(t), natstest.NewProxy(t, url)
	near, far, data := open(t, url), open(t, link.URL()), noise(3*chunkSize)
	content := io.MultiReader(bytes.NewReader(data[:chunkSize+1]), hook(link.HoldReplies), bytes.NewReader(data[chunkSize+1:]))
	var putting errgroup.Group
	putting.Go(func() error { return far.Blobs("r").Put(ctx, "x", content) })
	Eventually(t, "the second chunk is stored", func() bool { return objectMessages(t, near) >= 2 })
	if _, err := near.Fetch(ctx, "r/x"); !errors.Is(err, jetstream.ErrObjectNotFound) {
		t.Errorf("an object that is not whole yet: got %v", err)
	}
	link.Reset()
	if NoError(t, putting.Wait()); !bytes.Equal(Must(near.Fetch(ctx, "r/x"))(t), data) {
		t.Error("the object came back changed")
	}
}

func TestPutsThatLoseOrFailLeaveNothing(t *testing.T) {
	t.Parallel()
	ctx, j, data := Patient(t), open(t, natstest.Server(t)), noise(2*chunkSize)
	var reading io.Reader
	overtake := hook(func() {
		NoError(t, j.Blobs("r").Put(ctx, "x", bytes.NewReader(data)))
		reading = Must(j.Blobs("r").Get(ctx, "x"))(t)
	})
	NoError(t, j.Blobs("r").Put(ctx, "x", io.MultiReader(bytes.NewReader(data), overtake)))
	if !bytes.Equal(Must(io.ReadAll(reading))(t), data) {
		t.Error("the second put disturbed a reader of the first")
	}
	broken := errors.New("the source broke")
	if err := j.Blobs("r").Put(ctx, "y", io.MultiReader(bytes.NewReader(data), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		t.Errorf("got %v, want the source's error", err)
	}
	if n := objectMessages(t, j); n != 3 {
		t.Errorf("the store has %d messages, want two chunks and a name", n)
	}
}

func TestDamagedPayloadIsReported(t *testing.T) {
	t.Parallel()
	ctx, j := Patient(t), open(t, natstest.Server(t))
	Must(j.Append(ctx, reply("_", strings.Repeat("x", 2*chunkSize)), 0))(t)
	NoError(t, Must(j.bus.JS.Stream(ctx, "OBJ_"+bus.ObjectsBucket))(t).DeleteMsg(ctx, 2))
	got := Must(j.Last(ctx, "r", events.MainBranch))(t)
	if bad, _ := got.Data.(events.Malformed); !strings.Contains(bad.Cause, "corrupt") {
		t.Errorf("got a %s (%s), want the damage named", got.Type(), bad.Cause)
	}
}
