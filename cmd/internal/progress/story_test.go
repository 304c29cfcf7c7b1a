package progress

import (
	"strings"
	"testing"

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
