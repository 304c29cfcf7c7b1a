// Package deploytest holds only tests. They run Baton the ways that it is deployed:
// on secured servers and clusters, with the files in configs/, beside a worker in
// another language, and from a release.
package deploytest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"

	"example.com/baton"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// root is the top of the repository.
const root = "../.."

// begin makes a test parallel, and returns its context.
func begin(t *testing.T) context.Context {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	t.Cleanup(cancel)
	return ctx
}

func tryConnect(ctx context.Context, t *testing.T, o baton.Options) (*baton.Client, error) {
	if o.Logger == nil {
		o.Logger = new(zerolog.New(t.Output()).Level(zerolog.WarnLevel))
	}
	c, err := baton.Connect(ctx, o)
	if err == nil {
		t.Cleanup(c.Close)
	}
	return c, err
}

func connect(ctx context.Context, t *testing.T, o baton.Options) *baton.Client {
	t.Helper()
	return Must(tryConnect(ctx, t, o))(t)
}

// connectSoon starts to connect as a daemon does. It returns once the daemon has logged that it waits.
func connectSoon(ctx context.Context, t *testing.T, o baton.Options) (connected func() *baton.Client) {
	t.Helper()
	waits, done := make(chan struct{}), make(chan error, 1)
	signal := sync.OnceFunc(func() { close(waits) })
	o.Wait, o.Logger = true, new(zerolog.New(t.Output()).Level(zerolog.InfoLevel).Hook(zerolog.HookFunc(func(_ *zerolog.Event, _ zerolog.Level, message string) {
		if strings.HasPrefix(message, "waiting for") {
			signal()
		}
	})))
	var c *baton.Client
	go func() {
		var err error
		c, err = baton.Connect(ctx, o)
		done <- err
	}()
	select {
	case <-waits:
	case err := <-done:
		t.Fatalf("the daemon did not wait: %v", err)
	}
	return func() *baton.Client {
		t.Helper()
		NoError(t, <-done)
		t.Cleanup(c.Close)
		return c
	}
}

// daemon runs f until stop is called or the test ends. It returns once f is ready.
func daemon(ctx context.Context, t *testing.T, f func(ctx context.Context, ready func()) error) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(ctx)
	ready, done := make(chan struct{}), make(chan error, 1)
	go func() { done <- f(ctx, func() { close(ready) }) }()
	select {
	case <-ready:
	case err := <-done:
		cancel()
		t.Fatalf("the daemon did not start: %v", err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Errorf("the daemon failed: %v", err)
		}
	})
	t.Cleanup(stop)
	return stop
}

func coordinate(ctx context.Context, t *testing.T, c *baton.Client) (stop func()) {
	t.Helper()
	return daemon(ctx, t, func(ctx context.Context, ready func()) error {
		return c.Coordinate(ctx, baton.Coordinator{Ready: ready})
	})
}

// script has each agent's replies, in order. The last one repeats.
type script map[string][]provider.Reply

func (s script) Complete(_ context.Context, r provider.Request) (provider.Reply, error) {
	mine := s[r.Origin.Agent]
	return mine[min(r.Origin.Replies, len(mine)-1)], nil
}

func call(name, arguments string) provider.Reply {
	return provider.Reply{Calls: []provider.Call{{ID: "1", Name: name, Arguments: arguments}}}
}

func say(text string) provider.Reply { return provider.Reply{Content: text} }

func serve(ctx context.Context, t *testing.T, c *baton.Client, teamFile string, replies script) (stop func()) {
	t.Helper()
	w := baton.Worker{Team: Must(team.Parse([]byte(teamFile)))(t), Providers: map[string]provider.Provider{"default": replies},
		Workspace: t.TempDir(), Grace: time.Second}
	return daemon(ctx, t, func(ctx context.Context, ready func()) error {
		w.Ready = ready
		return c.Serve(ctx, w)
	})
}

// servePair serves the team "pair", whose work needs a coordinator's join.
func servePair(ctx context.Context, t *testing.T, c *baton.Client) {
	t.Helper()
	serve(ctx, t, c, `{team: pair, agents: [{name: lead, role: Split., fan_out: [hand], finish: true}, {name: hand, role: Work.}]}`, script{
		"lead": {call("fan_out", `{"branches": [{"agent": "hand", "task": "left"}, {"agent": "hand", "task": "right"}]}`), say("joined")},
		"hand": {say("done")},
	})
}

func pairFinishes(ctx context.Context, t *testing.T, c *baton.Client) {
	t.Helper()
	s := ends(ctx, t, c, Must(c.Submit(ctx, baton.Task{Team: "pair", Text: "work"}))(t), events.Completed)
	Equal(t, "output", s.Output, "joined")
}

// works shows that a client can coordinate, serve and submit.
func works(ctx context.Context, t *testing.T, c *baton.Client) {
	t.Helper()
	coordinate(ctx, t, c)
	servePair(ctx, t, c)
	pairFinishes(ctx, t, c)
}

func ends(ctx context.Context, t *testing.T, c *baton.Client, id string, how events.Stage) baton.Status {
	t.Helper()
	s := Must(c.Wait(ctx, id))(t)
	if s.Status != how {
		t.Fatalf("run %s is %s (%s), want %s", id, s.Status, s.Error, how)
	}
	return s
}

// await waits for a run's first event with data of type D.
func await[D events.Data](ctx context.Context, t *testing.T, c *baton.Client, id string) (found baton.Event) {
	t.Helper()
	ok := false
	err := c.Follow(ctx, id, func(e baton.Event) bool {
		_, ok = e.Data.(D)
		found = e
		return !ok
	})
	if !ok {
		t.Fatalf("no %T came: %v", *new(D), err)
	}
	return found
}

func start(t *testing.T, o *server.Options) *server.Server {
	t.Helper()
	o.NoLog, o.NoSigs = true, true
	s := Must(server.NewServer(o))(t)
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	s.Start()
	if !s.ReadyForConnections(Patience) {
		t.Fatal("the server did not start")
	}
	return s
}

// startWith starts a JetStream server with more configuration.
func startWith(t *testing.T, config string, args ...any) *server.Server {
	t.Helper()
	config = fmt.Sprintf("listen: \"127.0.0.1:-1\"\njetstream {store_dir: %q}\n", t.TempDir()) + fmt.Sprintf(config, args...)
	return start(t, Must(server.ProcessConfigFile(file(t, "nats.conf", config)))(t))
}

// threeAddresses is for a cluster, whose servers must be named before they start.
func threeAddresses(t *testing.T) []string {
	return []string{natstest.Reserve(t), natstest.Reserve(t), natstest.Reserve(t)}
}

func file(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// refused checks that even a daemon, which waits for a bus, is told why it cannot have this one.
func refused(ctx context.Context, t *testing.T, o baton.Options, why ...string) string {
	t.Helper()
	o.Wait = true
	_, err := tryConnect(ctx, t, o)
	if err == nil || ctx.Err() != nil {
		t.Fatalf("want a refusal that says %q, got %v", why, err)
	}
	Contains(t, err.Error(), why...)
	return err.Error()
}
