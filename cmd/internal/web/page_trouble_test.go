package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"example.com/baton"
	"example.com/baton/internal/logtest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

func TestPageIsLiveOnlyWhileTheServerAnswers(t *testing.T) {
	b := newTab(t)
	b.do(chromedp.Navigate(b.server.URL() + "/#/?status=failed"))
	b.sees("#connection", "Signed out")
	b.signIn()
	Equal(t, "the filter that was shared", eval[string](b, "location.hash"), "#/?status=failed")

	mend := b.intercept("/api/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusInternalServerError)
	})
	b.sees("#connection", "Server error")
	b.look("failing")
	mend()
	answer := make(chan struct{})
	b.intercept("/api/", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		passed(r.Context(), answer)
		server.ServeHTTP(w, r)
	})
	b.sees("#connection", "No answer")
	close(answer)
	b.sees("#connection.live", "Live")
}

func TestPageCountsABacklogAndNamesATurnWithNoWorker(t *testing.T) {
	b := openTab(t, newIdleRig)
	for _, yaml := range []string{
		`{team: crew, agents: [{name: lead, role: A.}, {name: dev, role: B.}]}`,
		`{team: other, agents: [{name: python, role: C., external: true}]}`,
	} {
		NoError(t, b.bus.Register(b.ctx, Must(team.Parse([]byte(yaml)))(t)))
	}
	logtest.Store(t, b.dataDir)(logtest.Read(t, "fanout").Parts[0].Events) // one branch is claimed, and one is queued
	for _, id := range []string{"r1", "r2", "r3"} {
		Must(b.bus.Submit(b.ctx, baton.Task{Team: "crew", ID: id, Text: "Wait\nfor the zebra of " + id}))(t)
	}
	Must(b.bus.Cancel(b.ctx, "r3"))(t)
	b.signIn()
	b.sees("a.row[data-key=fanout]", "stalled")
	b.look("stalled")
	b.press("/zebra r2")
	b.counts("a.row", 1)
	b.sees("a.row", "r2")

	b.visit("#/agents")
	b.sees(".agent[data-key=lead]", "Queued2Working0")
	b.sees(".agent[data-key=lead]", "the file of team crew: agentd --config FILE --agent lead")
	b.sees(".agent[data-key=dev]", "Queued1Working0")
	b.sees(".agent[data-key=python] .badge", "external")
	b.counts(".agent[data-key=python] code", 0)
	b.look("backlog")
	b.click(".agent[data-key=dev] .fault a")
	b.sees("[data-key=Stalled]", "The worker of dev is gone")
}

func TestPageShowsWhatWentWrong(t *testing.T) {
	b := newTab(t)
	replies := make(chan func() (provider.Reply, error))
	b.serveModel(`{team: t, sandbox: "off", triggers: {errors: 0}, agents: [{name: a, role: A., tools: [run_command]}]}`,
		func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
			select {
			case reply := <-replies:
				return reply()
			case <-ctx.Done():
				return provider.Reply{}, ctx.Err()
			}
		})
	b.start("t", "Work")
	replies <- func() (provider.Reply, error) { return provider.Reply{}, errors.New("garbled") }
	b.sees("[data-key='The model is failing']", "a: garbled")
	b.sees(".node", "model failing")
	replies <- func() (provider.Reply, error) {
		return calling("finish", map[string]any{"summary": "No disk", "failed": true})
	}
	b.sees("[data-key=Error]", "No disk")
	b.click("[data-key=retry]")
	replies <- func() (provider.Reply, error) { return calling("run_command", map[string]any{"command": "sleep 600"}) }
	b.sees("[data-key='Failed earlier']", "No disk")
	b.sees(".timeline", "run failed")
	await[events.ToolStarted](b.rig, "r1")
	Must(b.bus.Cancel(b.ctx, "r1"))(t)
	b.sees(".step:has(.mark.tool.cancelled)", "cut off")
	b.look("wrong")
}

func TestPageTellsOfFailedBranchesInACompletedRun(t *testing.T) {
	b := openTab(t, newIdleRig)
	store, log := logtest.Store(t, b.dataDir), logtest.Read(t, "fanout")
	untilJoined := slices.Concat(log.Parts[0].Events, log.Parts[1].Events)
	last := &untilJoined[len(untilJoined)-1]
	end := last.Data.(events.RunEnded)
	end.Branches = []events.BranchStatus{{ID: "b2", Agent: "dev", Status: events.Failed}}
	last.Data = end
	store(untilJoined)
	b.signIn()
	b.sees("a.row:has(.badge.waiting)", "1 branch failed")
	b.click("a.row")
	b.sees(".heading .badge.waiting", "completed, but 1 branch failed")
	b.sees(".node.finish.waiting", "completed")
}

func TestPageReadsARunOfFortyTurns(t *testing.T) {
	const turns, calls = 40, 3
	b := newTab(t)
	b.serveModel(`{team: t, triggers: {context: 0.6, errors: 0}, limits: {max_hops: 50}, providers: {default: {type: echo, context_window: 32000}},
		agents: [{name: a, role: A., tools: [list_files]}, {name: b, role: B., tools: [list_files], handoffs: [a]}]}`,
		func(_ context.Context, in provider.Request) (provider.Reply, error) {
			n, next := in.Origin.Replies, map[string]string{"a": "b", "b": "a"}[in.Origin.Agent]
			switch {
			case next == "a" && n == calls*turns/2-1:
				return provider.Reply{Content: "Done"}, nil
			case n%calls == calls-1:
				return calling("handoff", map[string]any{"to": next, "summary": fmt.Sprint("Step ", n), "next_steps": []string{"Go on"}, "completed": []string{fmt.Sprint(next, n)}})
			}
			return calling("list_files", map[string]any{"path": fmt.Sprintf("for-%s-%d-x", next, n)})
		})
	b.start("t", "Work")
	b.sees(".node.finish", "completed")
	b.counts(".chart .turns > div", turns)
	b.sees(".chart .line", "60%")
	b.until("(chart => chart.scrollWidth <= chart.clientWidth)(document.querySelector('.chart .turns'))")
	for _, turn := range []int{20, 25} {
		row := fmt.Sprintf(".timeline > li:nth-child(%d) > .turn", turn)
		top := fmt.Sprintf("Math.round(document.querySelector(%q).getBoundingClientRect().top)", row)
		before := eval[int](b, fmt.Sprintf("document.querySelector(%q).scrollIntoView({block: 'center'}), %s", row, top))
		b.click(row)
		b.sees(".beside h2", fmt.Sprint("Handoff ", turn))
		Equal(t, "where the chosen turn is", eval[int](b, top), before)
	}
	b.press("/for-b-30-x")
	b.counts(".timeline > li", 1)
	b.sees(".timeline", "handoff 21")
	b.look("forty")
}

func TestPageShowsSourcesUsageAndAnOutage(t *testing.T) {
	b := newTab(t)
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(down.Close)
	b.serve(baton.Worker{Team: Must(team.Parse(fmt.Appendf(nil, `{team: stuck, agents: [{name: a, role: A.}],
		providers: {default: {type: openai, base_url: %q, api_key_env: BATON_TEST_UNSET_KEY, model: m, context_window: 32000, patience: 1h}}}`, down.URL)))(t)})
	b.serveModel(`{team: ops, limits: {max_cost_per_day: 5}, providers: {default: {type: echo, price: {input: 1, output: 1}}}, agents: [{name: a, role: A.}],
		sources: [{name: nightly, schedule: "0 3 * * *", task: Check}, {name: alerts, subject: "alerts.>", task: Look}]}`,
		func(context.Context, provider.Request) (provider.Reply, error) {
			return provider.Reply{Content: "Done", PromptTokens: 1_200_000, CompletionTokens: 50_000}, nil
		})
	Must(b.bus.SubmitAndWait(b.ctx, baton.Task{Team: "ops", ID: "ops-alerts-1", Text: "Look"}))(t)
	b.start("stuck", "Work")
	b.sees("[data-key='Waiting for']", "503")
	b.sees("[data-key='Waiting for']", "tries again by itself, in ")
	b.look("outage")

	b.press("2")
	b.sees("[data-key=Sources] tr", "0 3 * * * UTCin ")
	b.sees("[data-key=Sources] a", "1, the last")
	b.look("sources")
	b.press("3")
	b.sees("[data-key='Model calls'] tr", "ops$1.2511,200,000050,000")
	b.sees("[data-key='Daily budgets'] tr", "$1.25$5.00")
	b.click("[aria-label=by] :nth-child(2)")
	b.sees("td", "ops / a")
	b.look("usage")
	Equal(t, "a bad day", b.send("GET /api/usage?since=7d", "", b.signed()...).status, 400)
}
