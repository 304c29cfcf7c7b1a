// Package batontest is the rig of the scenario tests: a real bus in the test's process, with a coordinator,
// workers and scripted models. Tests import it with a dot.
package batontest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/host"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

// Rig is a bus with a coordinator, a workspace, and whatever workers a test adds.
type Rig struct {
	*baton.Client
	T         *testing.T
	Ctx       context.Context
	DataDir   string
	Workspace string
}

func NewRig(t *testing.T) *Rig {
	t.Helper()
	r := NewBareRig(t)
	r.StartCoordinator()
	return r
}

// NewBareRig has no coordinator.
func NewBareRig(t *testing.T) *Rig {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	t.Cleanup(cancel)
	r := &Rig{T: t, Ctx: ctx, DataDir: t.TempDir(), Workspace: t.TempDir()}
	r.Client = r.Connect()
	return r
}

func (r *Rig) Connect() *baton.Client {
	r.T.Helper()
	log := zerolog.New(zerolog.NewTestWriter(r.T)).Level(zerolog.WarnLevel)
	c := Must(baton.Connect(r.Ctx, baton.Options{DataDir: r.DataDir, SyncInterval: true, Logger: &log}))(r.T)
	r.T.Cleanup(c.Close)
	return c
}

// Daemon runs f until stop is called or the test ends. It returns once f is ready.
func (r *Rig) Daemon(f func(ctx context.Context, ready func()) error) (stop func()) {
	r.T.Helper()
	ctx, cancel := context.WithCancel(r.Ctx)
	ready, done := make(chan struct{}), make(chan error, 1)
	go func() { done <- f(ctx, func() { close(ready) }) }()
	select {
	case <-ready:
	case err := <-done:
		cancel()
		r.T.Fatalf("the daemon did not start: %v", err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.T.Errorf("the daemon failed: %v", err)
		}
	})
	r.T.Cleanup(stop)
	return stop
}

func (r *Rig) StartCoordinator() (stop func()) {
	return r.Daemon(func(ctx context.Context, ready func()) error {
		return r.Coordinate(ctx, baton.Coordinator{Ready: ready})
	})
}

func (r *Rig) StartWorker(w baton.Worker) (stop func()) {
	r.T.Helper()
	if w.Workspace == "" {
		w.Workspace = r.Workspace
	}
	if w.Grace == 0 {
		w.Grace = 10 * time.Second
	}
	return r.Daemon(func(ctx context.Context, ready func()) error {
		w.Ready = ready
		return r.Serve(ctx, w)
	})
}

// Send submits a task to the team "t".
func (r *Rig) Send(task string, constraints ...string) string {
	r.T.Helper()
	return Must(r.Submit(r.Ctx, baton.Task{Team: "t", Text: task, Constraints: constraints}))(r.T)
}

// Ends waits for a run, which must end in that way.
func (r *Rig) Ends(id string, how events.Stage) baton.Status {
	r.T.Helper()
	s := Must(r.Wait(r.Ctx, id))(r.T)
	if s.Status != how {
		r.T.Fatalf("the run is %s (%s), want %s; its events: %v", s.Status, s.Error, how, r.Types(id))
	}
	return s
}

func (r *Rig) Write(name, content string) {
	r.T.Helper()
	WriteFile(r.T, r.Workspace, name, content)
}

// Read returns a file of the workspace, or "" if there is none.
func (r *Rig) Read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.Workspace, name))
	return string(data)
}

// BehindProxy returns the rig as seen through a link that the test can cut.
func (r *Rig) BehindProxy(onAppend func(*natstest.Proxy, baton.Event)) (*Rig, *natstest.Proxy) {
	link, far := natstest.NewProxy(r.T, r.Address()), *r
	far.Client = Must(baton.Connect(r.Ctx, baton.Options{
		URL: "nats://" + r.Token() + "@" + link.Addr(), Logger: new(zerolog.Nop()), OnAppend: func(e baton.Event) { onAppend(link, e) },
	}))(r.T)
	r.T.Cleanup(far.Close)
	return &far, link
}

// Underneath joins the rig's bus below the Go API.
func Underneath(r *Rig) *bus.Bus {
	b := Must(host.Open(r.Ctx, host.Options{Dir: r.DataDir, Role: host.Guest}))(r.T)
	r.T.Cleanup(b.Close)
	return b
}

// Besides returns a rig on a store of its own, within the same test.
func Besides(r *Rig, dataDir string) *Rig {
	other := &Rig{T: r.T, Ctx: r.Ctx, DataDir: dataDir, Workspace: r.T.TempDir()}
	other.Client = other.Connect()
	return other
}
