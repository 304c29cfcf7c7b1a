package deploytest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/baton"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/mockmodel"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

const (
	upgradedTeam = `team: t
providers: {default: {type: script, file: replies.yaml}}
agents:
  - {name: lead, role: Lead., tools: [write_file], require_approval: true, fan_out: [hand], handoffs: [], finish: true}
  - {name: hand, role: Work.}
`
	upgradedReplies = `lead:
  - calls: [{tool: write_file, arguments: {path: note.txt, content: Hello}}]
  - calls: [{tool: fan_out, arguments: {branches: [{agent: hand, task: Help}]}}]
  - {text: Done, repeat: true}
hand: [{text: Helped}]
`
)

func releasedDaemons(t *testing.T) (dir string) {
	dir = os.Getenv("BATON_TEST_RELEASED")
	if dir == "" {
		t.Skip("set BATON_TEST_RELEASED to a folder with the first release's agentd and coordinatord")
	}
	programs.Dir(t) // before the test's time begins to run
	return dir
}

func TestAReleasedWorkerLeavesARunThatWaitedForItsProvider(t *testing.T) {
	released := releasedDaemons(t)
	ctx, s, url := begin(t), newShell(t), startWith(t, "").ClientURL()
	s.env = []string{"HOME=" + t.TempDir(), "NATS_URL=" + url}
	down := mockmodel.Start(t, mockmodel.Options{Reply: func(mockmodel.Request) mockmodel.Reply { return mockmodel.Fail(503, "", "Overloaded.") }})
	const teamWith = "{team: t, providers: {default: {%s}}, agents: [{name: a, role: Work.}]}"
	s.write("down.yaml", fmt.Sprintf(teamWith, fmt.Sprintf("base_url: %q, model: mock", down.URL)))
	s.write("up.yaml", fmt.Sprintf(teamWith, "type: echo"))
	s.daemon("coordinatord", "--http", "off")
	first := s.daemon("agentd", "--config", "down.yaml", "--lease", "1s")
	c := connect(ctx, t, baton.Options{URL: url})
	id := Must(c.Submit(ctx, baton.Task{Team: "t", Text: "Work"}))(t)
	await[events.TurnPaused](ctx, t, c, id)
	first.crash()

	old := s.daemon(filepath.Join(released, "agentd"), "--config", "up.yaml", "--lease", "1s")
	Eventually(t, "its refusal", func() bool { return strings.Contains(old.said(), "written by a newer Baton") })
	Equal(t, "ended", Must(c.Status(ctx, id))(t).Status.Ended(), false)
	s.daemon("agentd", "--config", "up.yaml", "--lease", "1s")
	ends(ctx, t, c, id, events.Completed)
}

func TestReleasedDaemonsLeaveWhatIsNewToNewOnes(t *testing.T) {
	released := releasedDaemons(t)
	ctx, s, url := begin(t), newShell(t), startWith(t, "").ClientURL()
	s.env = []string{"HOME=" + t.TempDir(), "NATS_URL=" + url}
	s.write("team.yaml", upgradedTeam)
	s.write("replies.yaml", upgradedReplies)
	s.daemon(filepath.Join(released, "coordinatord"), "--config", "team.yaml", "--http", "off")
	s.daemon(filepath.Join(released, "agentd"), "--config", "team.yaml", "--lease", "1s")
	c, b := connect(ctx, t, baton.Options{URL: url}), Must(bus.Open(ctx, bus.Options{URL: url}))(t)
	t.Cleanup(b.Close)

	parked := func(id string) string {
		Must(c.Submit(ctx, baton.Task{Team: "t", ID: id, Text: "Write a note"}))(t)
		await[events.ApprovalRequested](ctx, t, c, id)
		return id
	}
	approve := func(id string, v baton.Verdict) {
		v.Approved, v.By = true, "front desk"
		Must(c.Decide(ctx, id, v))(t)
	}
	servedAsEver := func(id string) {
		approve(parked(id), baton.Verdict{})
		ends(ctx, t, c, id, events.Completed)
	}
	servedAsEver("continued")
	Must(c.Continue(ctx, "continued", baton.FollowUp{Text: "And another"}))(t)
	NoError(t, c.Say(ctx, parked("said"), baton.Message{Text: "Be brief"}))
	approve("said", baton.Verdict{})
	approve(parked("always"), baton.Verdict{Always: true})
	approve(parked("edited"), baton.Verdict{Arguments: []byte(`{"path": "other.txt", "content": "Hi"}`)})
	Must(c.Submit(ctx, baton.Task{Team: "t", ID: "context", Text: "Write a note", Context: map[string]any{"customer": 7}}))(t)

	left := []string{"continued", "said", "always", "edited", "context"}
	lengths := func() (text string) {
		for _, id := range left {
			text += fmt.Sprintln(id, len(Must(c.Events(ctx, id))(t)))
		}
		return text
	}
	before := lengths()
	Eventually(t, "each delivery to come again", func() bool { return Must(b.QueueInfo(ctx, "t", "lead"))(t).NumRedelivered >= len(left) })
	servedAsEver("plain")
	Equal(t, "the events of the runs that are left alone", lengths(), before)
	for _, id := range left {
		Equal(t, id, Must(c.Status(ctx, id))(t).Status, events.Queued)
	}

	s.daemon("coordinatord", "--config", "team.yaml", "--http", "off")
	s.daemon("agentd", "--config", "team.yaml", "--lease", "1s")
	await[events.ApprovalRequested](ctx, t, c, "context")
	approve("context", baton.Verdict{})
	for _, id := range left {
		ends(ctx, t, c, id, events.Completed)
	}
}
