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
	"maps"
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
	bus    *bus.Bus
	recent recentParts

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

// Objects returns the object store, in which every name starts with a run's id, or [PacksFolder], and a slash.
func (j *Journal) Objects(ctx context.Context) (jetstream.ObjectStore, error) {
	return j.objects.open(ctx)
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// put stores content unless it is there. Of several writers at once the first wins, so readers are never disturbed.
func (o *objects) put(ctx context.Context, name string, content io.Reader) error {
	there, last, err := o.info(ctx, name)
	if err != nil || there != nil {
		return err
	}
	mine := newObject(name)
	if err := o.writeChunks(ctx, mine, content); err != nil {
		o.dropChunks(ctx, mine)
		return err
	}
	for there == nil {
		if err := o.describe(ctx, mine, last); !errors.Is(err, ErrConflict) {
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

func newObject(name string) *jetstream.ObjectInfo {
	return &jetstream.ObjectInfo{ObjectMeta: jetstream.ObjectMeta{Name: name}, Bucket: bus.ObjectsBucket, NUID: nuid.Next()}
}

// describe replaces an object's description if the last one is at sequence after, and else gives [ErrConflict].
func (o *objects) describe(ctx context.Context, info *jetstream.ObjectInfo, after uint64) error {
	meta, _ := json.Marshal(info)
	_, err := o.publish(ctx, metaSubject(info.Name), meta, after, jetstream.MsgRollupSubject)
	return err
}

// revise changes the metadata of an object without content, and makes the object if need be.
func (o *objects) revise(ctx context.Context, name string, change func(metadata map[string]string)) error {
	for {
		info, last, err := o.info(ctx, name)
		if err != nil {
			return err
		}
		revised := newObject(name)
		revised.Digest, revised.Metadata = jetstream.GetObjectDigestValue(sha256.New()), map[string]string{}
		if info != nil {
			maps.Copy(revised.Metadata, info.Metadata)
		}
		change(revised.Metadata)
		if err := o.describe(ctx, revised, last); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// metadata is nil if there is no such object.
func (o *objects) metadata(ctx context.Context, name string) (map[string]string, error) {
	info, _, err := o.info(ctx, name)
	if info == nil {
		return nil, err
	}
	return info.Metadata, nil
}

func metaSubject(name string) string {
	return "$O." + bus.ObjectsBucket + ".M." + base64.URLEncoding.EncodeToString([]byte(name))
}

// retired, in an object's metadata, says that it is being removed. Unlike a deleted one it is
// still listed, so a later prune finishes the work.
const retired = "retired"

// info returns an object's description, or nil if there is no such object, and the sequence of
// the last message about it. It asks the leader, since a replica may lag.
func (o *objects) info(ctx context.Context, name string) (*jetstream.ObjectInfo, uint64, error) {
	m, err := o.find(ctx, jsapi.Query{LastFor: metaSubject(name)})
	if m == nil {
		return nil, 0, err
	}
	var info jetstream.ObjectInfo
	if json.Unmarshal(m.Data, &info) != nil || info.Deleted || info.Metadata[retired] != "" {
		return nil, m.Seq, nil
	}
	return &info, m.Seq, nil
}

// get opens an object. Reading it fails if it does not match its digest.
func (o *objects) get(ctx context.Context, name string) (io.ReadCloser, error) {
	info, _, err := o.info(ctx, name)
	if info == nil {
		return nil, fmt.Errorf("object %s: %w", name, cmp.Or[error](err, jetstream.ErrObjectNotFound))
	}
	return io.NopCloser(&chunks{ctx: ctx, objects: o, info: info, digest: sha256.New()}), nil
}

// Fetch returns a stored payload or output by the name that an event gives it.
func (j *Journal) Fetch(ctx context.Context, name string) ([]byte, error) {
	return j.objects.read(ctx, name)
}

func (o *objects) read(ctx context.Context, name string) ([]byte, error) {
	r, err := o.get(ctx, name)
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
