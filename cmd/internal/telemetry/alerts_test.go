package telemetry

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

func TestAScrapeHasWhatTheAlertRulesUse(t *testing.T) {
	r, gate, m := NewRig(t), NewGate(), NewMetrics()
	r.StartWorker(gate.Worker(t, `providers: {default: {price: {input: 1, output: 1}}}
agents: [{name: a, role: A., tools: [gate]}, {name: b, role: B.}]
limits: {max_cost_per_day: 2.5}`, Scripted(map[string][]provider.Reply{"a": {Call("gate", `{}`), Say("on")}, "b": {Say("done")}})))
	defer close(gate.Open)
	r.Send("work")
	<-gate.Entered
	m.Observe(event(0, events.ModelFailed{}))
	m.Observe(event(0, events.RunEnded{Status: events.Failed}))
	handler, scrape := m.Handler(r.Client), ""
	Eventually(t, "the busy turn", func() bool {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		scrape = answer.Body.String()
		return strings.Contains(scrape, `baton_turns_busy{agent="a",team="t"} 1`)
	})
	Contains(t, scrape, `baton_turns_busy{agent="b",team="t"} 0`, `baton_budget_limit{team="t"} 2.5`, `baton_team_versions{team="t"} 1`)
	rules := Must(os.ReadFile("../../../configs/prometheus/alerts.yaml"))(t)
	for _, name := range regexp.MustCompile(`baton_\w+`).FindAllString(string(rules), -1) {
		Contains(t, scrape, "# TYPE "+name+" ")
	}
}
