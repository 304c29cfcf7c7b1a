//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"example.com/baton"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/host"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

// patience is how long the test waits for any one thing. A test that passes never comes near it.
const patience = 2 * time.Minute

// world is a bus with its daemons, and the tasks that were sent to it.
type world struct {
	t       *testing.T
	ctx     context.Context
	folder  string
	dataDir string

	servers, coordinators, workers []*process
	// links has the proxies that carry a process's traffic, in a cluster. routes has only those between servers.
	links, routes map[*process][]*natstest.Proxy
	// entrances has the proxies that lead to each server's client port.
	entrances map[*process][]*natstest.Proxy

	client *baton.Client
	bus    *bus.Bus

	runs       []string
	submitting sync.WaitGroup
	ended      sync.Map // run id -> nothing
	open       atomic.Int64
}

// newWorld keeps its folder if the test fails, for the logs of the processes.
func newWorld(t *testing.T) *world {
	w := &world{t: t, ctx: t.Context(), folder: Must(os.MkdirTemp("", "baton-chaos-"))(t)}
	w.dataDir = filepath.Join(w.folder, "data")
	NoError(t, os.MkdirAll(filepath.Join(w.folder, "workspace", "hot"), 0o700))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the store, the ledger and the logs are in %s", w.folder)
		} else {
			NoError(t, os.RemoveAll(w.folder))
		}
	})
	return w
}

func (w *world) add(list *[]*process, r role, n int) {
	for i := range n {
		*list = append(*list, &process{t: w.t, spec: spec{Role: r, Name: fmt.Sprint(r, i+1), Folder: w.folder, DataDir: w.dataDir}})
	}
}

// startSingle starts the embedded server, a coordinator and some workers, each a process.
func (w *world) startSingle(workers int) {
	w.add(&w.servers, hostRole, 1)
	w.add(&w.coordinators, coordinatorRole, 1)
	w.add(&w.workers, workerRole, workers)
	w.start("")
}

// startCluster starts three servers, two coordinators and three workers. Every connection has a proxy of its own.
func (w *world) startCluster() {
	w.add(&w.servers, nodeRole, 3)
	w.add(&w.coordinators, coordinatorRole, 2)
	w.add(&w.workers, workerRole, 3)
	w.links, w.routes, w.entrances = map[*process][]*natstest.Proxy{}, map[*process][]*natstest.Proxy{}, map[*process][]*natstest.Proxy{}
	join := func(client *process) string {
		var urls []string
		for _, s := range w.servers {
			p := natstest.NewProxy(w.t, "")
			w.links[client], w.links[s], w.entrances[s] = append(w.links[client], p), append(w.links[s], p), append(w.entrances[s], p)
			urls = append(urls, p.URL())
		}
		return strings.Join(urls, ",")
	}
	for _, p := range slices.Concat(w.coordinators, w.workers) {
		p.URL = join(p)
	}
	for _, s := range w.servers {
		s.DataDir, s.Advertise = filepath.Join(w.dataDir, s.Name), natstest.NewProxy(w.t, "").Addr()
		var inbound []*natstest.Proxy
		for _, other := range w.servers {
			if other != s {
				p := natstest.NewProxy(w.t, "")
				other.Routes, inbound = append(other.Routes, p.URL()), append(inbound, p)
				for _, end := range []*process{s, other} {
					w.links[end], w.routes[end] = append(w.links[end], p), append(w.routes[end], p)
				}
			}
		}
		s.onReady = func(addresses []string) {
			for i, proxies := range [][]*natstest.Proxy{w.entrances[s], inbound} {
				for _, p := range proxies {
					p.Retarget(addresses[i])
				}
			}
		}
	}
	w.start(join(nil))
}

func (w *world) start(url string) {
	// The first coordinator makes the streams.
	for _, group := range [][]*process{w.servers, w.coordinators[:1], slices.Concat(w.coordinators[1:], w.workers)} {
		for _, p := range group {
			p.start()
			w.t.Cleanup(p.kill)
		}
		for _, p := range group {
			p.awaitReady()
		}
	}
	ctx, cancel := context.WithTimeout(w.ctx, patience)
	defer cancel()
	options := spec{URL: url, DataDir: w.dataDir}.options()
	options.Logger = new(zerolog.Nop())
	w.client = Must(baton.Connect(ctx, options))(w.t)
	w.t.Cleanup(w.client.Close)
	if url != "" {
		w.bus = Must(bus.Open(ctx, bus.Options{URL: url, Wait: true}))(w.t)
	} else {
		w.bus = Must(host.Open(ctx, host.Options{Dir: w.dataDir, Role: host.Guest, Client: bus.Options{Wait: true}}))(w.t)
	}
	w.t.Cleanup(w.bus.Close)
	w.t.Cleanup(w.submitting.Wait)
}

// submit sends n tasks in the background, in turn through the Go API and through the team's subject.
func (w *world) submit(n int) {
	for range n {
		w.submitOne(fmt.Sprint("r", len(w.runs)))
	}
}

func (w *world) submitOne(id string) {
	direct := len(w.runs)%2 == 1
	w.track(id, func() error {
		if direct {
			for {
				// A full store refuses a task at once, and its sender tries again.
				_, err := w.client.Submit(w.ctx, baton.Task{Team: teamName, ID: id, Text: id})
				if !errors.Is(err, baton.ErrFull) || !bus.Sleep(w.ctx, 100*time.Millisecond) {
					return err
				}
			}
		}
		task := &nats.Msg{Subject: events.TaskSubject(teamName), Data: fmt.Appendf(nil, `{"id":%q,"task":%q}`, id, id)}
		return w.bus.Retry(w.ctx, func(ctx context.Context) error { _, err := w.bus.Publish(ctx, task); return err })
	})
}

// track sends a task in the background, and sees its run to the end. Once it is acknowledged, it is never sent again.
func (w *world) track(id string, send func() error) {
	w.runs = append(w.runs, id)
	w.open.Add(1)
	w.submitting.Go(func() {
		var undecided error
		err := send()
		if err == nil {
			err = w.client.Follow(w.ctx, id, func(e baton.Event) bool { undecided = w.decide(e); return undecided == nil })
		}
		if err = errors.Join(err, undecided); err != nil && w.ctx.Err() == nil {
			w.t.Errorf("run %s: %v", id, err)
		}
		if w.ctx.Err() == nil {
			w.ended.Store(id, nil)
			w.open.Add(-1)
		}
	})
}

// eventually reports whether a condition came to hold in time.
func eventually(within time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(within); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// drain waits until at most that many runs are open, and fails if none ends for a long time. It calls tend meanwhile.
func (w *world) drain(most int, tend func()) {
	w.t.Helper()
	for open := w.open.Load(); open > int64(most); open = w.open.Load() {
		if !eventually(patience, func() bool { tend(); return w.open.Load() < open }) {
			w.describeOpenRuns()
			w.t.Fatalf("%d runs are open, and none has ended for %v", open, patience)
		}
	}
}

// mustLive fails if a process has ended without being killed.
func (w *world) mustLive() {
	for _, p := range slices.Concat(w.servers, w.coordinators, w.workers) {
		if p.dead() {
			w.t.Fatalf("%s is gone (%s):\n%s", p.Name, p.cmd.ProcessState, p.lastWords())
		}
	}
}

func (w *world) describeOpenRuns() {
	ctx, cancel := context.WithTimeout(w.ctx, 20*time.Second)
	defer cancel()
	for _, id := range w.runs {
		if _, ended := w.ended.Load(id); !ended {
			history, err := w.client.Events(ctx, id)
			w.t.Logf("open: %s (%v)\n%s", id, err, outline(history))
		}
	}
	queues, err := w.client.Queues(ctx)
	w.t.Logf("queues: %+v (%v)", queues, err)
}

func outline(history []events.Event) string {
	var s strings.Builder
	for _, e := range history {
		fmt.Fprintf(&s, "%d:%s:%s ", e.Seq, e.Branch, strings.TrimPrefix(e.Type(), "baton."))
	}
	return s.String()
}

// awaitWork waits until the ledger has grown by about that many lines, so that a fault hits work under way.
func (w *world) awaitWork(lines int) {
	size := func() int64 { return Must(os.Stat(ledgerPath(w.folder)))(w.t).Size() }
	goal := size() + int64(80*lines)
	eventually(patience, func() bool { return size() >= goal || w.open.Load() == 0 })
}

// leader returns the server that leads the log.
func (w *world) leader() *process {
	ctx, cancel := context.WithTimeout(w.ctx, patience)
	defer cancel()
	for len(w.servers) > 1 {
		info := Must(w.bus.StreamInfo(ctx, bus.LogStream))(w.t)
		if i := slices.IndexFunc(w.servers, func(s *process) bool { return info.Cluster != nil && s.Name == info.Cluster.Leader }); i >= 0 {
			return w.servers[i]
		}
		bus.Sleep(ctx, 50*time.Millisecond)
	}
	return w.servers[0]
}
