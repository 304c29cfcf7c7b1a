package deploytest

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func TestWorkersWithSeparateFoldersFinishTheDemo(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("demo.yaml", shippedText(t, "cmd/internal/demo/demo.yaml")+"workspace: per_run\n")
	s.write("demo.script.yaml", shippedText(t, "cmd/internal/demo/demo.script.yaml"))
	s.daemon("coordinatord", "--data", "data", "--listen", "127.0.0.1:0", "--http", "off", "--sync", "interval")
	s = s.with("NATS_URL=" + strings.TrimSpace(s.read("data/bus.url")))
	// The code goes from the first to the second to be tested, and back to be tried.
	s.in("first").daemon("agentd", "--config", s.path("demo.yaml"), "--agent", "coder", "--agent", "reporter")
	s.in("second").daemon("agentd", "--config", s.path("demo.yaml"), "--agent", "architect", "--agent", "tester")
	s.run("baton", "submit", "--team", "demo", "--id", "r1", "--wait", "Build a calculator CLI in Go")

	var tested *events.Command
	for line := range strings.Lines(s.run("baton", "events", "r1")) {
		var e baton.Event
		NoError(t, json.Unmarshal([]byte(line), &e))
		if call, ok := e.Data.(events.ToolFinished); ok && e.Agent == "tester" {
			tested = call.Command
		}
	}
	if tested == nil || tested.ExitCode != 0 || !strings.HasPrefix(tested.Stdout, "ok") {
		t.Fatalf("the tester's last command: %+v", tested)
	}

	s.run("baton", "files", "r1", "--out", "result")
	Contains(t, s.in("result").run("go", "run", ".", "add", "2", "40"), "42")
	Contains(t, s.run("baton", "diff", "r1"), "+++ b/go.mod", "+++ b/README.md")

	// The third handoff brings the tester the coder's first draft, so the fork must mend it again.
	s.run("baton", "fork", "r1", "--hop", "3", "--id", "f1")
	s.run("baton", "wait", "f1")
	Contains(t, s.run("baton", "events", "f1"), "FAIL")
	Equal(t, "the fork's patch", s.run("baton", "diff", "f1"), s.run("baton", "diff", "r1"))
}
