package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"example.com/baton"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// api is what docs/web.md lists under /api/.
type api struct{ *baton.Client }

func (a api) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /api/runs", answer(a.runs))
	mux.Handle("GET /api/runs/{id}", answer(a.status))
	mux.HandleFunc("GET /api/runs/{id}/events", a.events)
	mux.HandleFunc("GET /api/runs/{id}/timeline", a.timeline)
	mux.Handle("GET /api/runs/{id}/state", answer(a.sharedState))
	mux.Handle("GET /api/runs/{id}/diff", answer(a.diff))
	mux.Handle("GET /api/runs/{id}/changes", answer(a.changes))
	mux.Handle("GET /api/runs/{id}/calls/{call}", answer(a.output))
	mux.Handle("GET /api/agents", answer(a.agents))
	mux.Handle("GET /api/queues", answer(a.queues))
	mux.Handle("GET /api/locks", answer(a.locks))
	mux.Handle("GET /api/sources", answer(a.sources))
	mux.Handle("GET /api/usage", answer(a.usage))
	mux.Handle("GET /api/budgets", answer(a.budgets))
	mux.Handle("POST /api/runs", action(a.submit))
	mux.Handle("POST /api/runs/{id}/approve", action(a.approve))
	mux.Handle("POST /api/runs/{id}/deny", action(a.deny))
	mux.Handle("POST /api/runs/{id}/answer", action(a.answer))
	mux.Handle("POST /api/runs/{id}/say", action(a.say))
	mux.Handle("POST /api/runs/{id}/continue", action(a.carryOn))
	mux.Handle("POST /api/runs/{id}/cancel", action(a.cancel))
	mux.Handle("POST /api/runs/{id}/retry", action(a.retry))
	mux.Handle("POST /api/runs/{id}/handoff", action(a.handoff))
	mux.Handle("POST /api/runs/{id}/land", action(a.land))
	mux.Handle("POST /api/runs/{id}/fork", action(a.fork))
	mux.Handle("POST /api/read/handoff", action(readHandoff))
	mux.Handle("POST /api/read/markdown", action(readMarkdown))
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		writeFault(w, fault{http.StatusNotFound, fmt.Sprintf("the API has no %s %.200s", r.Method, r.URL.Path)})
	})
	return mux
}

// array keeps an empty list from being written as null.
func array[T any](list []T, err error) ([]T, error) { return append([]T{}, list...), err }

var stages = []events.Stage{events.Queued, events.Running, events.Waiting, events.Completed, events.Failed, events.Cancelled}

func (a api) runs(r *http.Request) (_ []baton.Status, err error) {
	query := r.URL.Query()
	f := baton.Filter{Team: query.Get("team"), Status: events.Stage(strings.ToLower(query.Get("status")))}
	if f.Status == "open" {
		f.Status, f.Open = "", true
	}
	if f.Status != "" && !slices.Contains(stages, f.Status) {
		return nil, badRequest("status must be open or one of %v", stages)
	}
	f.Limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), "0"))
	if err != nil || f.Limit < 0 || f.Limit > 1e9 {
		return nil, badRequest("limit must be a number of runs, or 0 for all")
	}
	return array(a.Runs(r.Context(), f))
}

func (a api) status(r *http.Request) (baton.Status, error) {
	return a.Status(r.Context(), r.PathValue("id"))
}

func (a api) sharedState(r *http.Request) ([]kvstate.Entry, error) {
	return array(a.SharedState(r.Context(), r.PathValue("id")))
}

func (a api) diff(r *http.Request) (plain, error) {
	var patch strings.Builder
	err := a.Diff(r.Context(), r.PathValue("id"), &patch)
	return plain(patch.String()), err
}

func (a api) output(r *http.Request) (plain, error) {
	var latest *events.ToolFinished
	err := a.EachEvent(r.Context(), r.PathValue("id"), func(e baton.Event) bool {
		if f, ok := e.Data.(events.ToolFinished); ok && f.CallID == r.PathValue("call") {
			latest = &f
		}
		return true
	})
	if err != nil {
		return "", err
	}
	if latest == nil {
		return "", fault{http.StatusNotFound, "no call with that id has finished in this run"}
	}
	text, err := a.Output(r.Context(), *latest)
	return plain(text), err
}

func (a api) agents(r *http.Request) ([]kvstate.Presence, error) { return array(a.Agents(r.Context())) }
func (a api) queues(r *http.Request) ([]baton.Queue, error)      { return a.Queues(r.Context()) }

func (a api) sources(r *http.Request) ([]baton.ListedSource, error) { return a.Sources(r.Context()) }

type locks struct {
	Holders []kvstate.Lease `json:"holders"`
	Waiters []kvstate.Lease `json:"waiters"`
}

func (a api) locks(r *http.Request) (locks, error) {
	holders, waiters, err := a.Locks(r.Context())
	return locks{append([]kvstate.Lease{}, holders...), append([]kvstate.Lease{}, waiters...)}, err
}

// runID is text or a number, as in a task on the bus.
type runID string

func (id *runID) UnmarshalJSON(data []byte) error {
	if bytes.IndexAny(data, "-0123456789") == 0 {
		*id = runID(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(id))
}

type submission struct {
	Team        string          `json:"team"`
	ID          runID           `json:"id"`
	Task        string          `json:"task"`
	Constraints []string        `json:"constraints"`
	State       baton.State     `json:"state"`
	Priority    events.Priority `json:"priority"`
	// Context keeps its values as they were sent, big integers included.
	Context map[string]json.RawMessage `json:"context"`
}

func (in submission) task() baton.Task {
	t := baton.Task{Team: in.Team, ID: string(in.ID), Text: in.Task, Constraints: in.Constraints, State: in.State, Priority: in.Priority, Context: map[string]any{}}
	for key, value := range in.Context {
		t.Context[key] = value
	}
	return t
}

func (a api) submit(ctx context.Context, _ string, in submission) (baton.Status, error) {
	switch {
	case in.Team == "":
		return baton.Status{}, badRequest("team is missing")
	case strings.TrimSpace(cmp.Or(in.Task, in.State.Task)) == "":
		return baton.Status{}, badRequest("the task is empty")
	}
	if err := checkID(string(in.ID)); err != nil {
		return baton.Status{}, err
	}
	id, err := a.Submit(ctx, in.task())
	if err != nil {
		return baton.Status{}, err
	}
	return a.Status(ctx, id)
}

func (a api) cancel(ctx context.Context, id string, _ struct{}) (baton.Status, error) {
	return a.Cancel(ctx, id)
}

func (a api) retry(ctx context.Context, id string, _ struct{}) (baton.Status, error) {
	return a.Retry(ctx, id)
}

func (a api) handoff(ctx context.Context, id string, in baton.HandoffRequest) (baton.Status, error) {
	if err := a.RequestHandoff(ctx, id, in); err != nil {
		return baton.Status{}, err
	}
	return a.Status(ctx, id)
}

func (a api) fork(ctx context.Context, id string, in baton.Fork) (baton.Status, error) {
	if in.Hop < 1 {
		return baton.Status{}, badRequest("hop must be the number of a handoff, from 1")
	}
	if err := checkID(in.ID); err != nil {
		return baton.Status{}, err
	}
	forked, err := a.Fork(ctx, id, in)
	if err != nil {
		return baton.Status{}, err
	}
	return a.Status(ctx, forked)
}
