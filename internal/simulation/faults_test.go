package simulation

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// faults are edits to internal/run that break a promise.
var faults = []struct{ name, file, sound, broken, caught string }{
	{"retry drops the facts of an ending", "retry.go", "b.State = b.End.State", "_ = b.End.State", "nothing is forgotten"},
	{"retry drops the facts of a failed join", "retry.go", "b.State = b.State.Join(facts)", "_ = facts", "nothing is forgotten"},
	{"a writer folds what it wrote, not what is read", "branch.go", "\tdata, err := events.EncodeData(d)\n\tif err == nil {", "\tdata, err := events.EncodeData(d)\n\tif false {", "the live fold equals replay"},
	{"a call that was cut off runs again", "next.go", "case c.Started && !r.Repeatable[c.Name]:", "case false:", "nothing is done twice"},
	{"an unknown outcome does not block a finish", "next.go", "(c.Result.Unknown || ", "(", "nothing is reported wrongly"},
	{"an approval outlives its preview", "turn.go", "c.Approval, c.Decision = &a, nil", "c.Approval = &a", "an approval binds"},
	{"retry skips failed branches", "retry.go", "case len(f.Branches) == 0:", "case true:", "retry redoes what failed"},
	{"retry keeps a program's output that cannot be routed", "program.go", "return err == nil && !output.Failed", "return err == nil || true", "retry redoes what failed"},
	{"a status hides failed branches", "run.go", "for _, f := range failed {", "for _, f := range failed[:0] {", "the log explains everything"},
	{"a fork goes to any name", "start.go", "case len(r.Agents) > 0 && !slices.Contains(r.Agents, to):", "case false:", "an agent that does not exist"},
	{"a ticket is acknowledged because the log lacks it", "delivery.go", "case b.Last < d.Seq:\n\t\treturn Behind", "case b.Last < d.Seq:\n\t\treturn Settle", "every run ends"},
	{"a join is given up because a sibling looks open", "delivery.go", "\treturn Keep\n", "\treturn Settle\n", "every run ends"},
	{"failed model calls escape max_steps", "next.go", "-t.Retried+t.FailedAsks", "-t.Retried", "model calls in one turn"},
	{"a fan-out overrules a request", "hold.go", "return !decision", "return decision || true", "a request is not dropped"},
	{"a turn ends with a message unheard", "next.go", "case endsTurn(c.Name) && len(t.unheard()) > 0:", "case false:", "a person is heard"},
	{"each pause starts the patience again", "outage.go", "paused.Since = since", "paused.Since = now.UTC()", "an outage is a wait"},
	{"an earlier outage counts against the next", "turn.go", "t.OutageBegan = time.Time{}", "_ = t.OutageBegan", "an outage is a wait"},
	{"a replaced worker goes on", "hold.go", "return holder != nil && holder.Claim == h.Claim", "return holder != nil", "one owner at a time"},
}

func TestFaultsThatArePutBackAreCaught(t *testing.T) {
	if os.Getenv("BATON_TEST_FAULTS") == "" {
		t.Skip("set BATON_TEST_FAULTS=1 to compile and simulate each fault")
	}
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			original, _ := filepath.Abs(filepath.Join("..", "run", f.file))
			source, err := os.ReadFile(original)
			if err != nil || strings.Count(string(source), f.sound) != 1 {
				t.Fatalf("%s must hold %q once (%v)", f.file, f.sound, err)
			}
			edited, overlay := filepath.Join(t.TempDir(), f.file), filepath.Join(t.TempDir(), "overlay.json")
			replace, _ := json.Marshal(map[string]map[string]string{"Replace": {original: edited}})
			if err := errors.Join(os.WriteFile(edited, []byte(strings.Replace(string(source), f.sound, f.broken, 1)), 0o600), os.WriteFile(overlay, replace, 0o600)); err != nil {
				t.Fatal(err)
			}
			// Some faults show in one schedule of thousands. Play stops at the first.
			out, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, "-run", "TestEverySchedule", ".", "-schedules", "20000").CombinedOutput()
			finding := regexp.MustCompile(`seed \d+: .*` + f.caught + `.*`).Find(out)
			if finding == nil {
				t.Fatalf("the simulation does not report %q:\n%.1000s", f.caught, out)
			}
			t.Logf("%s", finding)
		})
	}
}
