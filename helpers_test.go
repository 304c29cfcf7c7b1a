package baton_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// patience bounds every wait of a test. A test that passes never comes near it.
const patience = 90 * time.Second

// rig is a bus with a coordinator, a workspace, and whatever workers a test adds.
type rig struct {
	*baton.Client
	t         *testing.T
	ctx       context.Context
	dataDir   string
	workspace string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := newBareRig(t)
	r.coordinate()
	return r
}

// newBareRig has no coordinator.
func newBareRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	r := &rig{t: t, ctx: ctx, dataDir: t.TempDir(), workspace: t.TempDir()}
	r.Client = r.connect()
	return r
}

func (r *rig) connect() *baton.Client {
	r.t.Helper()
	log := zerolog.New(zerolog.NewTestWriter(r.t)).Level(zerolog.WarnLevel)
	c := must(baton.Connect(r.ctx, baton.Options{DataDir: r.dataDir, SyncInterval: true, Logger: &log}))(r.t)
	r.t.Cleanup(c.Close)
	return c
}

// daemon runs f until stop is called or the test ends. It returns once f is ready.
func (r *rig) daemon(f func(ctx context.Context, ready func()) error) (stop func()) {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.ctx)
	ready, done := make(chan struct{}), make(chan error, 1)
	go func() { done <- f(ctx, func() { close(ready) }) }()
	select {
	case <-ready:
	case err := <-done:
		cancel()
		r.t.Fatalf("the daemon did not start: %v", err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.t.Errorf("the daemon failed: %v", err)
		}
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) coordinate() (stop func()) {
	return r.daemon(func(ctx context.Context, ready func()) error {
		return r.Coordinate(ctx, baton.Coordinator{Ready: ready})
	})
}

func (r *rig) serve(w baton.Worker) (stop func()) {
	r.t.Helper()
	if w.Workspace == "" {
		w.Workspace = r.workspace
	}
	if w.Grace == 0 {
		w.Grace = 10 * time.Second
	}
	return r.daemon(func(ctx context.Context, ready func()) error {
		w.Ready = ready
		return r.Serve(ctx, w)
	})
}

// submit sends a task to the team "t".
func (r *rig) submit(task string, constraints ...string) string {
	r.t.Helper()
	return must(r.Submit(r.ctx, baton.Task{Team: "t", Text: task, Constraints: constraints}))(r.t)
}

// ends waits for a run, which must end in that way.
func (r *rig) ends(id string, how events.Stage) baton.Status {
	r.t.Helper()
	s := must(r.Wait(r.ctx, id))(r.t)
	if s.Status != how {
		r.t.Fatalf("the run is %s (%s), want %s; its events: %v", s.Status, s.Error, how, r.types(id))
	}
	return s
}

func (r *rig) types(id string) []string {
	var list []string
	for _, e := range must(r.Events(r.ctx, id))(r.t) {
		list = append(list, strings.TrimPrefix(e.Type(), "baton."))
	}
	return list
}

// awaitNth waits for a run's nth event with data of type D, from 1.
func awaitNth[D events.Data](r *rig, id string, n int) D {
	r.t.Helper()
	var found D
	err := r.Follow(r.ctx, id, func(e baton.Event) bool {
		if d, ok := e.Data.(D); ok {
			found, n = d, n-1
		}
		return n > 0
	})
	if n > 0 {
		r.t.Fatalf("no %T came (%v); the events: %v", found, err, r.types(id))
	}
	return found
}

// all returns the data of a run's events of type D.
func all[D events.Data](r *rig, id string) (list []D) {
	r.t.Helper()
	for _, e := range must(r.Events(r.ctx, id))(r.t) {
		if d, ok := e.Data.(D); ok {
			list = append(list, d)
		}
	}
	return list
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.workspace, name)
	check(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(r.t, os.WriteFile(path, []byte(content), 0o644))
}

// read returns a file of the workspace, or "" if there is none.
func (r *rig) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.workspace, name))
	return string(data)
}

// worker returns a worker for a team "t", whose file goes on with yaml. Every agent has that model.
func worker(t *testing.T, yaml string, model provider.Provider) baton.Worker {
	t.Helper()
	return baton.Worker{Team: must(team.Parse([]byte("team: t\n" + yaml)))(t), Providers: map[string]provider.Provider{"default": model}}
}

// model is a provider that keeps its requests.
type model struct {
	reply func(context.Context, provider.Request) (provider.Reply, error)

	mu       sync.Mutex
	requests []provider.Request
}

func (m *model) Complete(ctx context.Context, r provider.Request) (provider.Reply, error) {
	m.mu.Lock()
	m.requests = append(m.requests, r)
	m.mu.Unlock()
	return m.reply(ctx, r)
}

func (m *model) asked() []provider.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return append([]provider.Request{}, m.requests...)
}

// lastText returns all that the latest request holds.
func (m *model) lastText() string {
	asked := m.asked()
	return textOf(asked[len(asked)-1])
}

func replying(f func(provider.Request) provider.Reply) *model {
	return &model{reply: func(_ context.Context, r provider.Request) (provider.Reply, error) { return f(r), nil }}
}

// scripted gives each agent its replies in order, and then repeats the last.
func scripted(replies map[string][]provider.Reply) *model {
	return replying(func(r provider.Request) provider.Reply {
		mine := replies[r.Origin.Agent]
		return mine[min(r.Origin.Replies, len(mine)-1)]
	})
}

func say(text string) provider.Reply { return provider.Reply{Content: text} }

// call is a reply with calls, given as name and arguments in turn.
func call(pairs ...string) (r provider.Reply) {
	for i := 0; i < len(pairs); i += 2 {
		r.Calls = append(r.Calls, provider.Call{ID: fmt.Sprint("id", i), Name: pairs[i], Arguments: pairs[i+1]})
	}
	return r
}

func textOf(r provider.Request) string {
	var s strings.Builder
	for _, m := range r.Messages {
		s.WriteString(m.Content + "\n")
	}
	return s.String()
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}
