package journal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
)

// transferTimeout bounds one attempt to move one object.
const transferTimeout = 5 * time.Minute

// objects is the object store, opened when it is first needed.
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

// Put stores content unless it is there: putting an object again would stall its readers.
func (b Blobs) Put(ctx context.Context, hash string, content io.Reader) error {
	store, err := b.objects.open(ctx)
	if err != nil {
		return err
	}
	name, source := b.run+"/"+hash, &watchedReader{Reader: content}
	return b.objects.bus.RetryWithin(ctx, transferTimeout, func(ctx context.Context) error {
		brief, cancel := context.WithTimeout(ctx, bus.RequestTimeout)
		defer cancel()
		if _, err := store.GetInfo(brief, name); !errors.Is(err, jetstream.ErrObjectNotFound) {
			return err
		}
		if err := source.rewind(); err != nil {
			return bus.Final(fmt.Errorf("store %s: %w", name, err))
		}
		_, err := store.Put(ctx, jetstream.ObjectMeta{Name: name}, source)
		if source.err != nil {
			return bus.Final(source.err)
		}
		return err
	})
}

// watchedReader tells the faults of a source from those of the bus.
type watchedReader struct {
	io.Reader
	begun bool
	err   error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if w.begun = true; err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}

func (w *watchedReader) rewind() error {
	if !w.begun {
		return nil
	}
	seeker, ok := w.Reader.(io.Seeker)
	if !ok {
		return errors.New("the bus broke off the transfer")
	}
	_, err := seeker.Seek(0, io.SeekStart)
	return err
}

// Get opens an object. Reading it fails if it does not match its digest.
func (b Blobs) Get(ctx context.Context, hash string) (io.ReadCloser, error) {
	return b.objects.get(ctx, b.run+"/"+hash)
}

func (o *objects) get(ctx context.Context, name string) (io.ReadCloser, error) {
	store, err := o.open(ctx)
	if err != nil {
		return nil, err
	}
	// A replica may lag, so an object is missing only when the leader says so.
	var info *jetstream.ObjectInfo
	err = o.bus.Retry(ctx, func(ctx context.Context) (err error) {
		info, err = store.GetInfo(ctx, name)
		if errors.Is(err, jetstream.ErrObjectNotFound) && o.absent(ctx, name) {
			return bus.Final(fmt.Errorf("object %s: %w", name, err))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if may, err := o.bus.MayConsume(ctx, "OBJ_"+bus.ObjectsBucket); err != nil {
		return nil, err
	} else if !may {
		return io.NopCloser(&chunks{ctx: ctx, bus: o.bus, info: info, digest: sha256.New()}), nil
	}
	transfer, cancel := context.WithTimeout(ctx, transferTimeout)
	stop := context.AfterFunc(o.bus.Session(), cancel)
	result, err := store.Get(transfer, name)
	if err != nil {
		stop()
		cancel()
		return nil, fmt.Errorf("object %s: %w", name, transient{err})
	}
	return closer{result, func() { stop(); cancel() }}, nil
}

// transient hides a cause that must not be taken for the last word.
type transient struct{ error }

type closer struct {
	io.ReadCloser
	after func()
}

func (c closer) Close() error {
	defer c.after()
	return c.ReadCloser.Close()
}

// Fetch returns a stored payload or output by the name that an event gives it.
func (j *Journal) Fetch(ctx context.Context, name string) ([]byte, error) {
	var data bytes.Buffer
	err := j.bus.RetryWithin(ctx, transferTimeout, func(ctx context.Context) error {
		r, err := j.objects.get(ctx, name)
		if errors.Is(err, jetstream.ErrObjectNotFound) {
			return bus.Final(err)
		} else if err != nil {
			return err
		}
		defer r.Close()
		data.Reset()
		if _, err = data.ReadFrom(r); errors.Is(err, jetstream.ErrDigestMismatch) {
			return bus.Final(err)
		}
		return err
	})
	return data.Bytes(), err
}

// absent asks the leader of the object store whether it lacks an object.
func (o *objects) absent(ctx context.Context, name string) bool {
	subject := "$O." + bus.ObjectsBucket + ".M." + base64.URLEncoding.EncodeToString([]byte(name))
	meta, err := request(ctx, o.bus, "OBJ_"+bus.ObjectsBucket, query{LastFor: subject})
	var info jetstream.ObjectInfo
	return err == nil && (meta == nil || json.Unmarshal(meta.Data, &info) != nil || info.Deleted)
}
