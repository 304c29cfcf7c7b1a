//go:build unix

package acp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

var spent = step{Fail: `{"errorKind":"rate_limit"}`}

func spentFor(while string) step {
	return step{Fail: `{"codexErrorInfo":"usageLimitExceeded","message":"Try again in ` + while + `."}`}
}

func TestAtItsLimitAnotherAgentGetsTheWorkSoFar(t *testing.T) {
	r := NewRig(t)
	a := scripted(r, "a", step{Tool: "note", Text: `{"decisions":["Use CSV"]}`}, step{Plan: []string{"Write the header", "Write the rows"}},
		step{Say: "Semicolons suit Excel."}, step{Write: "a.csv", Text: "id\n"}, spent)
	b := scripted(r, "b", finish)
	r.StartWorker(NewWorker(t, fmt.Sprintf("agents: [{name: a, acp: %s, on_limit: b, finish: true}, {name: b, acp: %s}]", a.Command(), b.Command()), nil))
	id := r.Send("Export")
	r.Ends(id, events.Completed)
	handed := All[events.Handoff](r, id)[1]
	Equal(t, "cause and next steps", fmt.Sprint(handed.Cause, handed.State.NextSteps), "limit[Write the rows]")
	Contains(t, b.Prompts()[0], "Use CSV", "Semicolons suit Excel.", "Wrote a.csv", "Write the header", "Write the rows")
	Equal(t, "prompts of the first", len(a.Prompts()), 1)
}

func TestALimitThatNamesATimeIsWaitedFor(t *testing.T) {
	r := NewRig(t)
	a := scripted(r, "a", step{Shell: "true"}, step{Used: 1, Cost: 2}, spentFor("1 second"), step{Used: 1, Cost: 3}, finish)
	r.StartWorker(alone(r, a, "", ""))
	id := r.Send("Go")
	Equal(t, "the cost of the session, counted once", r.Ends(id, events.Completed).Usage.Cost, 3)
	Contains(t, All[events.TurnPaused](r, id)[0].Reason, "usage limit of a")
	Contains(t, a.Heard(), "resumed")
}

func TestTwoThatAreBothAtTheirLimitDoNotPassTheWorkToAndFro(t *testing.T) {
	r := NewRig(t)
	a, b := scripted(r, "a", spentFor("2 hours")), scripted(r, "b", spent)
	r.StartWorker(NewWorker(t, fmt.Sprintf("agents: [{name: a, acp: %s, on_limit: b}, {name: b, acp: %s, on_limit: a}]", a.Command(), b.Command()), nil))
	id := r.Send("Go")
	Equal(t, "hours to wait", time.Until(AwaitNth[events.TurnPaused](r, id, 1).Until).Round(time.Hour), 2*time.Hour)
	s := Must(r.Status(r.Ctx, id))(t)
	Equal(t, "status and hops", fmt.Sprint(s.Status, " ", s.Hops), "waiting 2")
}

func TestAModelAtItsLimit(t *testing.T) {
	start := func(t *testing.T, keys, retryAfter, code string) (*Rig, string, *Model) {
		r := NewRig(t)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			w.Header().Set("Connection", "close")
			http.Error(w, `{"error":{"message":"No more.","code":"`+code+`"}}`, http.StatusTooManyRequests)
		}))
		t.Cleanup(server.Close)
		spare := Scripted(map[string][]provider.Reply{"b": {Say("Done.")}})
		r.StartWorker(NewWorker(t, fmt.Sprintf(`
providers: {default: {type: echo}, paid: {base_url: %q, model: m, context_window: 9000}}
agents: [{name: a, role: A., provider: paid, finish: true, %s}, {name: b, role: B.}]`, server.URL, keys), spare))
		return r, r.Send("Go"), spare
	}
	t.Run("hands over", func(t *testing.T) {
		r, id, spare := start(t, "on_limit: b", "", "insufficient_quota")
		r.Ends(id, events.Completed)
		Contains(t, spare.LastText(), "limit trigger")
	})
	t.Run("waits", func(t *testing.T) {
		r, id, _ := start(t, "", "7200", "rate_limit_exceeded")
		Equal(t, "hours to wait", time.Until(AwaitNth[events.TurnPaused](r, id, 1).Until).Round(time.Hour), 2*time.Hour)
	})
	t.Run("fails", func(t *testing.T) {
		r, id, _ := start(t, "", "", "insufficient_quota")
		Contains(t, r.Ends(id, events.Failed).Error, "the model of a failed", "quota or credit is spent")
	})
}
