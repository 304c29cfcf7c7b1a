package deploytest

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

var onlyJavaScript = baton.Team{Name: "t", Agents: []baton.Agent{{Name: "js", External: true}}}

func TestJavaScriptHearsPeopleAndReadsTheContext(t *testing.T) {
	m := startMixed(t)
	NoError(t, m.Register(m.ctx, onlyJavaScript))
	id := m.submit(t, baton.Task{Team: "t", Text: "two words", Context: map[string]any{"most_words": 5}})
	NoError(t, m.Say(m.ctx, id, baton.Message{Text: "and more"}))
	NoError(t, m.Say(m.ctx, id, baton.Message{Text: "Politely", Constraint: true}))
	m.node(t, "t", "js")
	s := ends(m.ctx, t, m.Client, id, events.Completed)
	Equal(t, "output", s.Output, "Words in the task: 5.")
	Equal(t, "what was said", fmt.Sprint(s.State.Constraints, " ", s.State.Notes[0].Text), "[Politely] and more")

	Must(m.Continue(m.ctx, id, baton.FollowUp{Text: "now three words"}))(t)
	Equal(t, "output", ends(m.ctx, t, m.Client, id, events.Completed).Output, "Words in the task: 3.")
	Must(m.Continue(m.ctx, id, baton.FollowUp{Text: "this one has all of seven words"}))(t)
	Contains(t, ends(m.ctx, t, m.Client, id, events.Failed).Error, "too many words")
	logMatchesSchema(m.ctx, t, m.bus)
}

// listener is work that says when it has begun, and then waits for a file.
const listener = `async function work(state, { messages }) {
  const fs = await import("node:fs");
  fs.writeFileSync(new URL("began", import.meta.url), "");
  while (!fs.existsSync(new URL("go", import.meta.url))) await new Promise((done) => setTimeout(done, 10));
  return { summary: "heard " + messages.length };
}
async function unused(`

func TestJavaScriptWorksAgainAfterAMessage(t *testing.T) {
	m := startMixed(t)
	m.worker = copyOfWorker(t, "examples/javascript")
	WriteFile(t, m.worker, "agent.js", strings.Replace(shippedText(t, "examples/javascript/agent.js"), "async function work(", listener, 1))
	NoError(t, m.Register(m.ctx, onlyJavaScript))
	m.node(t, "t", "js")
	id := m.submit(t, baton.Task{Team: "t", Text: "Listen"})
	Eventually(t, "the work to begin", func() bool { _, err := os.Stat(m.worker + "/began"); return err == nil })
	NoError(t, m.Say(m.ctx, id, baton.Message{Text: "One more thing"}))
	WriteFile(t, m.worker, "go", "")
	Equal(t, "output", ends(m.ctx, t, m.Client, id, events.Completed).Output, "heard 1")
}

func TestJavaScriptDropsTheBranchOfAnEarlierRequest(t *testing.T) {
	m := startMixed(t)
	serve(m.ctx, t, m.Client, `{team: t, agents: [{name: lead, role: Split., fan_out: [js], handoffs: [], finish: true}, {name: js, external: true}]}`, script{
		"lead": {call("fan_out", `{"branches": [{"agent": "js", "task": "one two"}]}`)},
	})
	id := m.submit(t, baton.Task{Team: "t", Text: "Split"})
	Eventually(t, "the branch to start", func() bool { return strings.HasSuffix(m.types(t, id), "fanout handoff") })
	Must(m.Cancel(m.ctx, id))(t)
	Must(m.Continue(m.ctx, id, baton.FollowUp{Text: "Only count", To: "js"}))(t)
	m.node(t, "t", "js")
	ends(m.ctx, t, m.Client, id, events.Completed)
	Equal(t, "branches that finished", strings.Count(m.types(t, id), "branch.finished"), 0)
}

func TestReleasedJavaScriptLeavesAPersonsWordsAlone(t *testing.T) {
	m := startMixed(t)
	NoError(t, m.Register(m.ctx, onlyJavaScript))
	spoken := m.submit(t, baton.Task{Team: "t", Text: "two words"})
	NoError(t, m.Say(m.ctx, spoken, baton.Message{Text: "and more"}))
	plain := m.submit(t, baton.Task{Team: "t", Text: "two words"})
	released := m
	released.worker = copyOfWorker(t, "testdata/released-worker")
	released.leaseMS = "6000" // it pauses at such a run, and must be back before that run is
	released.node(t, "t", "js")
	ends(m.ctx, t, m.Client, plain, events.Completed) // its delivery came after the other's
	Equal(t, "events", m.types(t, spoken), "handoff message.sent")
	m.node(t, "t", "js")
	Equal(t, "output", ends(m.ctx, t, m.Client, spoken, events.Completed).Output, "Words in the task: 4.")
}
