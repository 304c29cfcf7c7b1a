package bus

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/jsapi"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// The streams and buckets that kvstate does not name.
const (
	LogStream     = "BATON_LOG"
	TaskStream    = "BATON_TASKS"
	RunsBucket    = "BATON_RUNS"
	SavedBucket   = "BATON_SAVED"
	ObjectsBucket = "BATON_OBJECTS"
)

// FormatKey is the entry of the log's metadata that holds the format version.
const FormatKey = "baton.format"

func (b *Bus) setUp(ctx context.Context) error {
	log, err := b.JS.Stream(ctx, LogStream)
	// In a cluster, silence may also mean an election, or that JetStream is on other servers.
	if on, _ := b.Conn.ConnectedServerJetStream(); errors.Is(err, nats.ErrNoResponders) && !on && b.Conn.ConnectedClusterName() == "" && b.Conn.IsConnected() {
		err = jetstream.ErrJetStreamNotEnabled
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if b.replicas == 0 && b.Conn.ConnectedClusterName() != "" {
			b.replicas = 3
		}
		log, err = b.JS.CreateStream(ctx, b.logConfig())
	}
	if err != nil {
		return explain(err)
	}
	config := log.CachedInfo().Config
	if format, _ := strconv.Atoi(config.Metadata[FormatKey]); format > events.Format {
		return Final(fmt.Errorf("this store has format %d and was %w", format, events.ErrNewerFormat))
	}
	if b.replicas != 0 && b.replicas != config.Replicas {
		b.logger.Warn().Int("replicas", config.Replicas).Msg("the streams exist and keep their replicas: change those with `nats stream edit`")
	}
	b.replicas = config.Replicas
	if b.dir != nil && b.dir.Hosts() {
		if tuned := b.tuned(config); !reflect.DeepEqual(tuned, config) {
			if _, err := b.JS.UpdateStream(ctx, tuned); err != nil {
				return explain(err)
			}
		}
	}
	return b.CreateMissing(ctx)
}

// tuned returns the log's settings as they suit this server.
func (b *Bus) tuned(log jetstream.StreamConfig) jetstream.StreamConfig {
	// Only here are appends faster in batches, and the log tells every writer so by allowing them.
	log.AllowAtomicPublish = b.hostsAlone() && b.dir.SyncsEachWrite()
	// Each handoff repeats the state, so the log compresses well. But a crash can leave a compressed file
	// as the newest, and the server then spoils it by appending. Only a host looks for that before it starts.
	if b.hostsAlone() && b.dir.ChecksFiles() {
		log.Compression = jetstream.S2Compression
		// With any such limit the server keeps files of 4 MiB, not 8. The newest is never compressed.
		const neverReached = 1 << 50
		log.MaxMsgsPerSubject = neverReached
	}
	return log
}

// hostsAlone reports whether this process runs the server, and that is in no cluster.
func (b *Bus) hostsAlone() bool {
	return b.dir != nil && b.dir.Hosts() && b.Conn.ConnectedClusterName() == ""
}

// explain makes final, and says what to do about, the faults of set-up that waiting does not cure.
func explain(err error) error {
	const replicasUnsupported = 10074
	switch {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return Final(fmt.Errorf("the NATS server must have JetStream on, for this user's account too: %w", err))
	case jsapi.Code(err) == replicasUnsupported:
		return Final(fmt.Errorf("more than one replica needs a NATS cluster: %w", err))
	}
	return fmt.Errorf("set up the streams: %w", err)
}

func (b *Bus) logConfig() jetstream.StreamConfig {
	all := events.Address{Team: "*", To: "*", Run: "*", Branch: "*"}
	// No MaxAge: it would remove events of open runs. No direct gets: a follower could answer them.
	return b.tuned(jetstream.StreamConfig{
		Name: LogStream, Subjects: []string{all.Subject()}, Replicas: b.replicas, MaxConsumers: -1,
		RePublish: &jetstream.RePublish{Source: "baton.log.>", Destination: "baton.stored.>"},
		Metadata:  map[string]string{FormatKey: strconv.Itoa(events.Format)},
	})
}

// CreateMissing creates every stream and bucket, other than the log, that is missing.
func (b *Bus) CreateMissing(ctx context.Context) error {
	var have []string
	names := b.JS.StreamNames(ctx)
	for name := range names.Name() {
		have = append(have, name)
	}
	if err := names.Err(); err != nil {
		return explain(err)
	}
	var group errgroup.Group
	for name, create := range b.creators(ctx) {
		if !slices.Contains(have, name) {
			group.Go(create)
		}
	}
	if err := group.Wait(); err != nil {
		return explain(err)
	}
	return nil
}

// creators has a function for each stream, by name.
func (b *Bus) creators(ctx context.Context) map[string]func() error {
	stream := func(c jetstream.StreamConfig) func() error {
		return func() error {
			if _, err := b.JS.CreateStream(ctx, c); !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
				return err
			}
			return nil
		}
	}
	index := jetstream.StreamConfig{
		Name: "KV_" + RunsBucket, Subjects: []string{"$KV." + RunsBucket + ".>"}, Replicas: b.replicas,
		MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, AllowRollup: true, DenyDelete: true, AllowDirect: true,
	}
	if b.replicas <= 1 {
		index.PersistMode = jetstream.AsyncPersistMode // it can be rebuilt, so it need not be synced
	}
	all := map[string]func() error{
		index.Name: stream(index),
		TaskStream: stream(jetstream.StreamConfig{
			Name: TaskStream, Subjects: []string{"baton.task.>"}, Replicas: b.replicas, Retention: jetstream.WorkQueuePolicy,
			// From the clock, so that ids made from sequences do not repeat if the stream is made again.
			FirstSeq: uint64(time.Now().UnixMilli()),
		}),
		"OBJ_" + ObjectsBucket: func() error {
			_, err := b.JS.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: ObjectsBucket, Replicas: b.replicas})
			return err
		},
	}
	for _, c := range append(kvstate.Buckets(b.replicas), jetstream.KeyValueConfig{Bucket: SavedBucket, Replicas: b.replicas}) {
		all["KV_"+c.Bucket] = func() error {
			_, err := b.JS.CreateKeyValue(ctx, c)
			return err
		}
	}
	return all
}
