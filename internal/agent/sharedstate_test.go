package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/rs/zerolog"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// stateCall is a call of a shared-state tool, and stateView a key as a call saw or left it.
type (
	stateCall struct {
		tool, value string
		revision    *uint64
	}
	stateView struct {
		list     string // its items, each with a comma behind it
		revision uint64
		conflict bool
	}
)

// oneKey is how a key that holds a list behaves if calls happen one at a time.
var oneKey = porcupine.Model{
	Init: func() any { return stateView{} },
	Step: func(state, input, output any) (bool, any) {
		now, c, got := state.(stateView), input.(stateCall), output.(stateView)
		next := stateView{list: c.value + ",", revision: now.revision + 1}
		switch {
		case c.tool == "state_get":
			return got == now, now
		case c.revision != nil && *c.revision != now.revision:
			return got.conflict, now
		case c.tool == "state_append":
			next.list = now.list + next.list
		}
		return got == stateView{revision: next.revision}, next
	},
}

// stateUsers is a model whose parallel branches make random calls. It records
// when each call was first asked for, and when its result was first seen.
type stateUsers struct {
	T        *testing.T
	branches int
	calls    int

	mu      sync.Mutex
	clock   int64
	history map[string]*porcupine.Operation
}

func (u *stateUsers) reply(q provider.Request) provider.Reply {
	n := q.Origin.Replies
	if q.Origin.Agent == "lead" {
		if n > 0 {
			return Say("done")
		}
		var branches []string
		for i := range u.branches {
			branches = append(branches, fmt.Sprintf(`{"agent":"user","task":"%c"}`, 'a'+i))
		}
		return Call("fan_out", `{"branches":[`+strings.Join(branches, ",")+`]}`)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.clock += 2
	var seen stateView
	if n > 0 {
		seen = u.parse(q.Messages[len(q.Messages)-1].Content)
		if op := u.history[fmt.Sprint(q.Origin.Task, n-1)]; op.Return == 0 {
			op.Output, op.Return = seen, u.clock
		}
	}
	if n == u.calls {
		return Say("done")
	}
	c := stateCall{tool: "state_set", value: fmt.Sprint(q.Origin.Task, n)}
	arguments := fmt.Sprintf(`{"key":"k","value":[%q]}`, c.value)
	switch rand.New(rand.NewPCG(uint64(q.Origin.Task[0]), uint64(n))).IntN(7) {
	case 0, 1:
		c.tool, arguments = "state_get", `{"key":"k"}`
	case 2, 3:
		c.tool, arguments = "state_append", fmt.Sprintf(`{"key":"k","value":%q}`, c.value)
	case 4, 5:
		c.revision, arguments = &seen.revision, fmt.Sprintf(`{"key":"k","value":[%q],"revision":%d}`, c.value, seen.revision)
	}
	if u.history[c.value] == nil {
		u.history[c.value] = &porcupine.Operation{Input: c, Call: u.clock + 1}
	}
	return Call(c.tool, arguments)
}

func (u *stateUsers) parse(result string) (v stateView) {
	var entry struct {
		Value    []string
		Revision uint64
	}
	// Reads that happen to see no change are followed by the runtime's hint.
	result, _, _ = strings.Cut(result, "\n\n[From the runtime")
	if v.conflict = strings.Contains(result, "conflict:"); !v.conflict && json.Unmarshal([]byte(result), &entry) != nil {
		u.T.Errorf("a call gave %q", result)
	}
	for _, item := range entry.Value {
		v.list += item + ","
	}
	v.revision = entry.Revision
	return v
}

func TestSharedStateIsLinearizableWithWorkersCutOff(t *testing.T) {
	t.Run("one server", func(t *testing.T) {
		t.Parallel()
		checkSharedState(t, natstest.Server(t))
	})
	t.Run("three servers", func(t *testing.T) {
		t.Parallel()
		urls, _ := natstest.Cluster(t)
		checkSharedState(t, urls)
	})
}

func checkSharedState(t *testing.T, url string) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	t.Cleanup(cancel)
	join := func(onAppend func(baton.Event)) *Rig {
		c := Must(baton.Connect(ctx, baton.Options{URL: url, DataDir: t.TempDir(), Logger: new(zerolog.Nop()), OnAppend: onAppend}))(t)
		t.Cleanup(c.Close)
		return &Rig{Client: c, T: t, Ctx: ctx, Workspace: t.TempDir()}
	}
	users := &stateUsers{T: t, branches: 6, calls: 16, history: map[string]*porcupine.Operation{}}
	w := NewWorker(t, `triggers: {errors: 100}
providers: {default: {type: echo, context_window: 100000}}
agents:
  - {name: lead, role: Lead., fan_out: [user], handoffs: [], finish: true}
  - {name: user, role: Use., tools: [state_get, state_set, state_append]}`, Replying(users.reply))
	w.Lease = 600 * time.Millisecond
	r := join(nil)
	NoError(t, r.Register(ctx, w.Team))
	r.StartCoordinator()
	id := r.Send("Share")

	// Each worker loses the bus at the worst moment: a change is stored, and its call has no result yet.
	const cuts = 2
	for range cuts {
		var changes atomic.Int64
		var doomed *Rig
		cut := make(chan struct{})
		doomed = join(func(e baton.Event) {
			if _, ok := e.Data.(events.StateChanged); ok && changes.Add(1) == 10 {
				doomed.Close()
				close(cut)
			}
		})
		stop := doomed.StartWorker(w)
		select {
		case <-cut:
		case <-ctx.Done():
			t.Fatal("the worker made too few changes")
		}
		stop()
	}
	r.StartWorker(w)
	r.StartWorker(w)
	Equal(t, "failed branches", fmt.Sprint(r.Ends(id, events.Completed).State.Errors), "[]")

	var history []porcupine.Operation
	changes := 0
	for _, op := range users.history {
		history = append(history, *op)
		if op.Input.(stateCall).tool != "state_get" && !op.Output.(stateView).conflict {
			changes++
		}
	}
	Equal(t, "calls", len(history), users.branches*users.calls)
	Equal(t, "changes in the log", len(All[events.StateChanged](r, id)), changes)
	Equal(t, "calls that were cut off and repeated", len(All[events.ToolStarted](r, id)) >= len(history)+cuts, true)
	Equal(t, "linearizable", porcupine.CheckOperationsTimeout(oneKey, history, Patience), porcupine.Ok)
}
