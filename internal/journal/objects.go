package journal

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/jsapi"
	"example.com/baton/pkg/events"
)

// objects is the object store. It keeps the format of nats.go, but moves content itself: that
// client announces an object before its chunks are stored, and stalls when a leader changes.
type objects struct {
	bus *bus.Bus

	mu    sync.Mutex
	store jetstream.ObjectStore
}

func (o *objects) open(ctx context.Context) (jetstream.ObjectStore, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.store != nil {
		return o.store, nil
	}
	err := o.bus.Retry(ctx, func(ctx context.Context) (err error) {
		o.store, err = o.bus.JS.ObjectStore(ctx, bus.ObjectsBucket)
		return err
	})
	return o.store, err
}

// Objects returns the object store, in which every name starts with a run's id and a slash.
func (j *Journal) Objects(ctx context.Context) (jetstream.ObjectStore, error) {
	return j.objects.open(ctx)
}

// Blobs is one run's objects, each named by the SHA-256 of its content.
type Blobs struct {
	objects *objects
	run     string
}

// Blobs returns a run's objects.
func (j *Journal) Blobs(run string) Blobs { return Blobs{j.objects, run} }

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Put stores content unless it is there. Of several writers at once the first wins, so readers are never disturbed.
func (b Blobs) Put(ctx context.Context, hash string, content io.Reader) error {
	o, name := b.objects, b.run+"/"+hash
	there, last, err := o.info(ctx, name)
	if err != nil || there != nil {
		return err
	}
	mine := &jetstream.ObjectInfo{ObjectMeta: jetstream.ObjectMeta{Name: name}, Bucket: bus.ObjectsBucket, NUID: nuid.Next()}
	if err := o.writeChunks(ctx, mine, content); err != nil {
		o.dropChunks(ctx, mine)
		return err
	}
	meta, _ := json.Marshal(mine)
	for there == nil {
		if _, err := o.publish(ctx, metaSubject(name), meta, last, jetstream.MsgRollupSubject); !errors.Is(err, ErrConflict) {
			return err
		}
		if there, last, err = o.info(ctx, name); err != nil {
			return err
		}
	}
	if there.NUID != mine.NUID {
		o.dropChunks(ctx, mine)
	}
	return nil
}

func metaSubject(name string) string {
	return "$O." + bus.ObjectsBucket + ".M." + base64.URLEncoding.EncodeToString([]byte(name))
}

// info returns an object's description, or nil if there is no such object, and the sequence of
// the last message about it. It asks the leader, since a replica may lag.
func (o *objects) info(ctx context.Context, name string) (*jetstream.ObjectInfo, uint64, error) {
	m, err := o.find(ctx, jsapi.Query{LastFor: metaSubject(name)})
	if m == nil {
		return nil, 0, err
	}
	var info jetstream.ObjectInfo
	if json.Unmarshal(m.Data, &info) != nil || info.Deleted {
		return nil, m.Seq, nil
	}
	return &info, m.Seq, nil
}

// Get opens an object. Reading it fails if it does not match its digest.
func (b Blobs) Get(ctx context.Context, hash string) (io.ReadCloser, error) {
	return b.objects.get(ctx, b.run+"/"+hash)
}

func (o *objects) get(ctx context.Context, name string) (io.ReadCloser, error) {
	info, _, err := o.info(ctx, name)
	if info == nil {
		return nil, fmt.Errorf("object %s: %w", name, cmp.Or[error](err, jetstream.ErrObjectNotFound))
	}
	return io.NopCloser(&chunks{ctx: ctx, objects: o, info: info, digest: sha256.New()}), nil
}

// Fetch returns a stored payload or output by the name that an event gives it.
func (j *Journal) Fetch(ctx context.Context, name string) ([]byte, error) {
	r, err := j.objects.get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// Output returns the whole of a call's result, of which a long one's event has only head and tail.
func (j *Journal) Output(ctx context.Context, f events.ToolFinished) (string, error) {
	if f.Stored == "" {
		return f.Output, nil
	}
	data, err := j.Fetch(ctx, f.Stored)
	return string(data), err
}
