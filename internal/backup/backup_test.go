package backup

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/host"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, url string) *bus.Bus {
	b := must(bus.Open(t.Context(), bus.Options{URL: url, Wait: true}))
	t.Cleanup(b.Close)
	return b
}

// saved fills every stream of a new bus, with a gap in the log, and backs it up.
func saved(t *testing.T, url string, objectSize int) (b *bus.Bus, path string) {
	b, ctx := open(t, url), t.Context()
	for i := range 5 {
		must(b.JS.Publish(ctx, fmt.Sprintf("baton.log.t.a.r%d.main", i), []byte("event")))
	}
	NoError(t, must(b.JS.Stream(ctx, bus.LogStream)).Purge(ctx, jetstream.WithPurgeSubject("baton.log.t.a.r1.main")))
	must(b.JS.Publish(ctx, "baton.task.t", []byte("task")))
	object := make([]byte, objectSize)
	must(rand.Read(object))
	must(must(b.JS.ObjectStore(ctx, bus.ObjectsBucket)).PutBytes(ctx, "r0/object", object))
	for _, name := range buckets {
		NoError(t, b.KV.Bucket(name).Put(ctx, "key", []byte(name)))
	}
	path = filepath.Join(t.TempDir(), "backup")
	must(Save(ctx, b, path, "test"))
	return b, path
}

// contents describes every message of every stream that is backed up.
func contents(t *testing.T, b *bus.Bus) string {
	var s strings.Builder
	for _, name := range streams {
		stream := must(b.JS.Stream(t.Context(), name))
		state := stream.CachedInfo().State
		for seq := max(1, state.FirstSeq); seq <= state.LastSeq; seq++ {
			if m, err := stream.GetMsg(t.Context(), seq); !errors.Is(err, jetstream.ErrMsgNotFound) {
				NoError(t, err)
				fmt.Fprintf(&s, "%s %d %d %x\n", m.Subject, seq, m.Time.UnixNano(), sha256.Sum256(m.Data))
			}
		}
	}
	return s.String()
}

func TestEveryMessageComesBackWithItsSequence(t *testing.T) {
	t.Parallel()
	from, path := saved(t, natstest.Server(t), 9<<20) // more than the server sends without an acknowledgement
	if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the file has mode %o", mode)
	}
	to := open(t, natstest.Server(t))
	m := must(Restore(t.Context(), to, path))
	if got, want := contents(t, to), contents(t, from); got != want || m.Messages(bus.LogStream) != 4 {
		t.Errorf("restored %d events:\n%s\nwant 4:\n%s", m.Messages(bus.LogStream), got, want)
	}
}

func TestABackupMovesIntoAClusterAndOut(t *testing.T) {
	t.Parallel()
	from, path := saved(t, natstest.Server(t), 100)
	urls, _ := natstest.Cluster(t)
	cluster, single := open(t, urls), open(t, natstest.Server(t))
	must(Restore(t.Context(), cluster, path))
	if n := must(cluster.StreamInfo(t.Context(), bus.LogStream)).Config.Replicas; n != 3 {
		t.Errorf("the log has %d replicas", n)
	}
	must(Save(t.Context(), cluster, path, "test"))
	must(Restore(t.Context(), single, path))
	if got, want := contents(t, single), contents(t, from); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestEveryStreamIsBackedUpOrKnownToBeRebuilt(t *testing.T) {
	t.Parallel()
	known := strings.Join(append([]string{"KV_" + bus.RunsBucket, "KV_" + kvstate.StateBucket, "KV_" + kvstate.LeasesBucket, "KV_" + kvstate.AgentsBucket}, streams...), " ") + " "
	for name := range open(t, natstest.Server(t)).JS.StreamNames(t.Context()).Name() {
		if !strings.Contains(known, name+" ") {
			t.Errorf("a backup would lose %s", name)
		}
	}
}

// edited returns a copy of a backup, a sound zip archive, with its entries changed.
func edited(t *testing.T, whole []byte, edit func(name string, data []byte) []byte) []byte {
	var out bytes.Buffer
	in, w := must(zip.NewReader(bytes.NewReader(whole), int64(len(whole)))), zip.NewWriter(&out)
	for _, f := range in.File {
		if data := edit(f.Name, must(fs.ReadFile(in, f.Name))); data != nil {
			must(must(w.Create(f.Name)).Write(data))
		}
	}
	NoError(t, w.Close())
	return out.Bytes()
}

func TestRestoreRefusesBeforeItChangesAnything(t *testing.T) {
	t.Parallel()
	full, path := saved(t, natstest.Server(t), 100_000)
	whole := must(os.ReadFile(path))
	flipped := bytes.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	only := func(entry string, edit func([]byte) []byte) []byte {
		return edited(t, whole, func(name string, data []byte) []byte {
			if name == entry {
				return edit(data)
			}
			return data
		})
	}
	empty := open(t, natstest.Server(t))
	for name, c := range map[string]struct {
		file []byte
		to   *bus.Bus
		want error
	}{
		"a store with runs": {whole, full, ErrNotEmpty},
		"an empty file":     {nil, empty, ErrDamaged},
		"text":              {[]byte("hello"), empty, ErrDamaged},
		"cut short":         {whole[:len(whole)-30], empty, ErrDamaged},
		"a flipped bit":     {flipped, empty, ErrDamaged},
		"a missing part":    {only("BATON_TASKS.snapshot", func([]byte) []byte { return nil }), empty, ErrDamaged},
		"a changed part":    {only("BATON_TASKS.snapshot", func(d []byte) []byte { return d[1:] }), empty, ErrDamaged},
		"a foreign stream":  {only(manifestName, func(d []byte) []byte { return bytes.ReplaceAll(d, []byte("BATON_TASKS"), []byte("ORDERS")) }), empty, ErrDamaged},
		"a newer format":    {only(manifestName, func([]byte) []byte { return []byte(`{"format":2,"streams":"elsewhere"}`) }), empty, events.ErrNewerFormat},
	} {
		describe := func() string {
			return fmt.Sprint(must(c.to.StreamInfo(t.Context(), "KV_"+kvstate.TeamsBucket)).Created, contents(t, c.to))
		}
		before := describe()
		NoError(t, os.WriteFile(path, c.file, 0o600))
		if _, err := Restore(t.Context(), c.to, path); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		if describe() != before {
			t.Errorf("%s: the store has changed", name)
		}
	}
}

func TestARestoreThatTheServerRefusesCanBeRepeated(t *testing.T) {
	t.Parallel()
	_, path := saved(t, natstest.Server(t), 100)
	for _, subject := range []string{"baton.log.", "baton.task."} {
		to, ctx := open(t, natstest.Server(t)), t.Context()
		NoError(t, to.KV.Bucket(kvstate.TeamsBucket).Put(ctx, "mine", []byte("kept")))
		bad := filepath.Join(t.TempDir(), "bad")
		NoError(t, os.WriteFile(bad, edited(t, must(os.ReadFile(path)), func(name string, data []byte) []byte {
			if name == manifestName {
				return bytes.ReplaceAll(data, []byte(`["`+subject), []byte(`["..`))
			}
			return data
		}), 0o600))
		if _, err := Restore(ctx, to, bad); err == nil {
			t.Fatalf("the server took a bad subject in place of %s", subject)
		}
		must(Restore(ctx, to, path))
		if teams := must(to.KV.Bucket(kvstate.TeamsBucket).All(ctx, "")); len(teams) != 2 {
			t.Errorf("the teams are %q, want the backup's and the store's own", teams)
		}
	}
}

func TestARestoreOutwaitsTheFilesOfADeletedStream(t *testing.T) {
	t.Parallel()
	_, path := saved(t, natstest.Server(t), 100)
	dir, ctx := t.TempDir(), t.Context()
	to := must(host.Open(ctx, host.Options{Dir: dir, SyncInterval: true}))
	t.Cleanup(to.Close)
	NoError(t, to.KV.Bucket(kvstate.TeamsBucket).Put(ctx, "mine", []byte("kept")))

	// This is where the server moves a deleted stream, to clear it away in the background.
	const stream = "KV_" + kvstate.TeamsBucket
	forerunner := filepath.Join(dir, "jetstream", "$G", "streams", "."+stream)
	NoError(t, os.Mkdir(forerunner, 0o700))
	must(to.Conn.Subscribe("$JS.EVENT.ADVISORY.STREAM.RESTORE_COMPLETE."+stream, func(*nats.Msg) { _ = os.Remove(forerunner) }))

	must(Restore(ctx, to, path))
	if teams := must(to.KV.Bucket(kvstate.TeamsBucket).All(ctx, "")); len(teams) != 2 {
		t.Errorf("the teams are %q, want the backup's and the store's own", teams)
	}
}

func TestAFailedBackupLeavesTheLastOne(t *testing.T) {
	t.Parallel()
	b, path := saved(t, natstest.Server(t), 100)
	before := must(os.ReadFile(path))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	NoError(t, b.JS.DeleteStream(ctx, bus.LogStream))
	if _, err := Save(ctx, b, path, "test"); err == nil || !strings.Contains(err.Error(), bus.LogStream) {
		t.Errorf("got %v", err)
	}
	if files := must(os.ReadDir(filepath.Dir(path))); len(files) != 1 || !bytes.Equal(must(os.ReadFile(path)), before) {
		t.Errorf("the folder has %v, or the backup has changed", files)
	}
}
