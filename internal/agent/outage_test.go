package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/mockmodel"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// served returns a worker whose agent a has that server, and whose agent b has a model that always works.
func served(t *testing.T, server *mockmodel.Server, providerKeys, agentKeys string) baton.Worker {
	t.Helper()
	return NewWorker(t, fmt.Sprintf(`
providers: {default: {type: echo}, paid: {base_url: %q, model: m, api_key_env: NO_SUCH_KEY, context_window: 9000, %s}}
agents: [{name: a, role: A., provider: paid, finish: true, %s}, {name: b, role: B.}]`, server.URL, providerKeys, agentKeys),
		Replying(func(provider.Request) provider.Reply { return Say("Done by b.") }))
}

func always(t *testing.T, reply mockmodel.Reply) *mockmodel.Server {
	return mockmodel.Start(t, mockmodel.Options{Reply: func(mockmodel.Request) mockmodel.Reply { return reply }})
}

func waitFor(seconds string) mockmodel.Reply {
	reply := mockmodel.Fail(http.StatusTooManyRequests, "rate_limit_exceeded", "Slow down.")
	reply.Header = http.Header{"Retry-After": {seconds}}
	return reply
}

var overloaded = mockmodel.Fail(http.StatusServiceUnavailable, "", "Overloaded.")

func TestAnOutageIsAWait(t *testing.T) {
	r := NewRig(t)
	var up atomic.Bool
	server := mockmodel.Start(t, mockmodel.Options{Reply: func(mockmodel.Request) mockmodel.Reply {
		if up.Load() {
			return mockmodel.Say("Done.")
		}
		return overloaded
	}})
	w := served(t, server, "", "")
	w.Concurrency = 1
	stop := r.StartWorker(w)
	var ids []string
	for range 20 {
		ids = append(ids, r.Send("Go"))
	}
	for _, id := range ids {
		Contains(t, AwaitNth[events.TurnPaused](r, id, 1).Reason, "provider paid", "HTTP 503: Overloaded.")
	}
	if asked := len(server.Requests()); asked >= len(ids) {
		t.Errorf("%d runs made %d requests to find out", len(ids), asked)
	}
	stop()
	up.Store(true)
	r.StartWorker(served(t, server, "", ""))
	for _, id := range ids {
		Equal(t, "hops", r.Ends(id, events.Completed).Hops, 1)
	}
}

func TestOneFailureLeavesNoTrace(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(served(t, mockmodel.Start(t, mockmodel.Options{Reply: mockmodel.InOrder(overloaded, waitFor("0.1"), mockmodel.Say("Done."))}), "", ""))
	id := r.Send("Go")
	r.Ends(id, events.Completed)
	Lacks(t, strings.Join(r.Types(id), " "), "paused", "failed")
}

func TestAWaitThatIsAskedForHoldsEveryRunAndWorker(t *testing.T) {
	r := NewRig(t)
	server := always(t, waitFor("200"))
	for range 2 {
		stop := r.StartWorker(served(t, server, "", ""))
		id := r.Send("Go")
		Equal(t, "the wait", time.Until(AwaitNth[events.TurnPaused](r, id, 1).Until).Round(100*time.Second), 200*time.Second)
		s := Must(r.Status(r.Ctx, id))(t)
		Contains(t, fmt.Sprint(s.Status, " for ", s.WaitingFor), "waiting for provider paid", "Slow down.", "until "+s.WaitDeadline.Format(time.RFC3339))
		stop()
	}
	Equal(t, "requests", len(server.Requests()), 1)
}

func TestAPersonCanMoveARunThatWaitsForItsProvider(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(served(t, mockmodel.Start(t, mockmodel.Options{Reply: mockmodel.InOrder(mockmodel.Call("note", `{"summary":"Half"}`), waitFor("200"))}), "", ""))
	id := r.Send("Go")
	AwaitNth[events.TurnPaused](r, id, 1)
	NoError(t, r.RequestHandoff(r.Ctx, id, baton.HandoffRequest{To: "b"}))
	Equal(t, "output", r.Ends(id, events.Completed).Output, "Done by b.")
}

func TestWaitingForAProviderEnds(t *testing.T) {
	for name, c := range map[string]struct {
		reply                  mockmodel.Reply
		providerKeys, keysOfA  string
		status                 events.Stage
		says                   string
		pauses, oneRequestOnly bool
	}{
		"with its patience":     {overloaded, "patience: 1s", "", events.Failed, "gave up after its patience of 1s: model m at", true, false},
		"at once without any":   {overloaded, "patience: 0", "", events.Failed, "HTTP 503", false, true},
		"at once for a bad key": {mockmodel.Fail(401, "invalid_api_key", "No."), "", "", events.Failed, "check the API key", false, true},
		"if it asks for more":   {waitFor("7200"), "patience: 1h", "", events.Failed, "asks for a wait of 2h0m0s", false, true},
		"with on_error":         {overloaded, "patience: 1s", "on_error: b", events.Completed, "Done by b.", true, false},
		"sooner with on_limit":  {waitFor("90"), "", "on_limit: b", events.Completed, "Done by b.", false, true},
	} {
		t.Run(name, func(t *testing.T) {
			r, server := NewRig(t), always(t, c.reply)
			r.StartWorker(served(t, server, c.providerKeys, c.keysOfA))
			id := r.Send("Go")
			s := r.Ends(id, c.status)
			Contains(t, s.Error+s.Output, c.says)
			Equal(t, "paused", len(All[events.TurnPaused](r, id)) > 0, c.pauses)
			Equal(t, "asked only once", len(server.Requests()) == 1, c.oneRequestOnly)
		})
	}
}
