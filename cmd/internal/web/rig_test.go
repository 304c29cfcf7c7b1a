package web

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// rig is a bus with a coordinator, and a server for it.
type rig struct {
	*testing.T
	ctx       context.Context
	bus       *baton.Client
	server    *Server
	workspace string
	dataDir   string
}

func newRig(t *testing.T, o Options) *rig {
	r := newIdleRig(t, o)
	r.daemon(func(ctx context.Context, ready func()) error {
		return r.bus.Coordinate(ctx, baton.Coordinator{Ready: ready})
	})
	return r
}

// newIdleRig has no coordinator, so its log holds only what the test puts there.
func newIdleRig(t *testing.T, o Options) *rig {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	r := &rig{T: t, ctx: ctx, workspace: t.TempDir(), dataDir: t.TempDir()}
	r.bus = Must(baton.Connect(ctx, baton.Options{DataDir: r.dataDir, SyncInterval: true, Logger: new(zerolog.Nop())}))(t)
	t.Cleanup(r.bus.Close)
	o.Address, o.Page = natstest.Reserve(t), true
	r.server = Must(Start(r.bus, o))(t)
	t.Cleanup(func() { r.server.Close() })
	return r
}

// daemon runs f until the test ends, and returns once it is ready.
func (r *rig) daemon(f func(ctx context.Context, ready func()) error) {
	ctx, stop := context.WithCancel(r.ctx)
	ready, done := make(chan struct{}), make(chan error, 1)
	go func() { done <- f(ctx, func() { close(ready) }) }()
	select {
	case <-ready:
		r.Cleanup(func() { stop(); Equal(r, "the daemon's error", <-done, nil) })
	case err := <-done:
		stop()
		r.Fatal(err)
	}
}

func (r *rig) serve(w baton.Worker) {
	r.daemon(func(ctx context.Context, ready func()) error {
		w.Ready, w.Workspace, w.Grace = ready, r.workspace, time.Second
		return r.bus.Serve(ctx, w)
	})
}

// serveCrew serves the team "crew". Its writer asks to write content to note.txt, and its checker
// ends the run with the same text.
func (r *rig) serveCrew(content string) {
	crew := Must(team.Parse([]byte(`team: crew
agents:
  - {name: writer, role: Write., tools: [write_file], require_approval: true, owns: [note.txt]}
  - {name: checker, role: Check.}
`)))(r)
	arguments := Must(json.Marshal(map[string]string{"path": "note.txt", "content": content}))(r)
	model := provider.Func(func(_ context.Context, in provider.Request) (provider.Reply, error) {
		if in.Origin.Agent == "writer" && in.Origin.Replies == 0 {
			return provider.Reply{Content: content, Calls: []provider.Call{{ID: "1", Name: "write_file", Arguments: string(arguments)}}}, nil
		}
		return provider.Reply{Content: content}, nil
	})
	r.serve(baton.Worker{Team: crew, Providers: map[string]provider.Provider{"default": model}})
}

// parked starts a run of the crew, and returns the call that it waits with.
func (r *rig) parked(id, task string) baton.Approval {
	Must(r.bus.Submit(r.ctx, baton.Task{Team: "crew", ID: id, Text: task}))(r)
	return await[events.ApprovalRequested](r, id).Approvals[0]
}

// await returns a run's first event with data of type D.
func await[D events.Data](r *rig, id string) (found D) {
	r.Helper()
	var ok bool
	err := r.bus.Follow(r.ctx, id, func(e baton.Event) bool {
		found, ok = e.Data.(D)
		return !ok
	})
	if !ok {
		r.Fatalf("run %s had no %T: %v", id, found, err)
	}
	return found
}

func (r *rig) ends(id string, how events.Stage) {
	r.Helper()
	if s := Must(r.bus.Wait(r.ctx, id))(r); s.Status != how {
		r.Fatalf("run %s is %s (%s), want %s", id, s.Status, s.Error, how)
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// open sends a request such as "GET /api/runs", with headers given as name and value in turn.
func (r *rig) open(line, body string, headers ...string) *http.Response {
	r.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := Must(http.NewRequestWithContext(r.ctx, method, r.server.URL()+path, strings.NewReader(body)))(r)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		r.Fatal(err)
	}
	return response
}

func (r *rig) send(line, body string, headers ...string) reply {
	r.Helper()
	response := r.open(line, body, headers...)
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(Must(io.ReadAll(response.Body))(r))}
}

func (r *rig) signed(headers ...string) []string {
	return append([]string{"Authorization", "Bearer " + r.bus.Token()}, headers...)
}

// call sends a request with the token, and decodes its answer.
func call[T any](r *rig, line, body string, headers ...string) (out T) {
	r.Helper()
	got := r.send(line, body, r.signed(headers...)...)
	if got.status != http.StatusOK || json.Unmarshal([]byte(got.body), &out) != nil {
		r.Fatalf("%s: %d %s", line, got.status, got.body)
	}
	return out
}
