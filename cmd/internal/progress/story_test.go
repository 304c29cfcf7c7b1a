package progress

import (
	"fmt"
	"strings"
	"testing"

	"example.com/baton/internal/logtest"
	"example.com/baton/pkg/events"
)

func TestOnlyAHeldTurnIsTakenOver(t *testing.T) {
	claim, result := events.TurnStarted{}, events.ToolFinished{CallID: gated.ID, Name: gated.Name}
	asked := events.ApprovalRequested{Approvals: []events.Approval{gated}}
	for name, c := range map[string]struct {
		log  []events.Data
		want bool
	}{
		"after a crash":  {[]events.Data{claim, result, claim}, true},
		"after a denial": {[]events.Data{claim, asked, events.ApprovalDecided{CallID: gated.ID}, result, claim}, false},
	} {
		var out strings.Builder
		view := OfRun(&out)
		for _, data := range c.log {
			view.Show(events.Event{Agent: gated.Agent, Data: data})
		}
		view.Close()
		if strings.Contains(out.String(), "taken over") != c.want {
			t.Errorf("%s:\n%s", name, &out)
		}
	}
}

// TestTheFooterOfFixedLogs notes each change of what a footer says that the branches do.
func TestTheFooterOfFixedLogs(t *testing.T) {
	var said strings.Builder
	for _, log := range logtest.Logs(t) {
		view, before := still(new(strings.Builder), true), ""
		for _, e := range log.Events() {
			view.Show(e)
			s, now := view.stories[log.Run], ""
			for branch, w := range s.atWork {
				now += fmt.Sprintf(" | %s %s, since %s", who(w.agent, branch), w.doing, Duration(w.since.Sub(s.began)))
			}
			if now != before {
				fmt.Fprintf(&said, "%s %d %s%s\n", log.Run, e.Seq, e.Type(), now)
			}
			before = now
		}
	}
	logtest.Golden(t, "testdata/footers.txt", said.String())
}

func TestAViewOfAllForgetsARunThatHasEnded(t *testing.T) {
	view := still(new(strings.Builder), true)
	view.many = true
	for _, log := range logtest.Logs(t) {
		for _, e := range log.Events() {
			view.Show(e)
		}
		for _, late := range []events.Data{events.Malformed{Stray: true}, events.TurnRequeued{}, events.RunPruned{}} {
			view.Show(events.Event{Address: events.Address{Run: log.Run, Branch: events.MainBranch, To: events.Nobody}, Seq: 100, Data: late})
			if len(view.stories) > 0 {
				t.Errorf("%s is still shown after %s", log.Run, late.Type())
			}
		}
	}
}
