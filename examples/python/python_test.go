package python_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/baton"
	"example.com/baton/internal/mockmodel"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

var programs = Programs{Packages: "example.com/baton/cmd/baton"}

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

func TestTheTeamFileIsSound(t *testing.T) {
	NoError(t, baton.Worker{Team: Must(team.Load("team.yaml"))(t)}.Check(t.Context()))
}

func TestBothFrameworksTakeTurns(t *testing.T) {
	venv := Setting(t, "BATON_TEST_PYTHON")
	const key, long, short = "sk-dummy-key-for-the-mock-model", "Bread so fresh that it is still warm – every day", "Still warm – every day"
	model := mockmodel.Start(t, mockmodel.Options{APIKey: key, Reply: mockmodel.InOrder(
		mockmodel.Say(long),
		mockmodel.Call("count_words", `{"text": "`+long+`"}`),
		mockmodel.Say(`{"summary": "`+long+`", "next_steps": ["Cut three words"], "to": "writer"}`),
		mockmodel.Say(short),
		mockmodel.Say(`{"summary": "`+short+`", "next_steps": [], "to": null}`),
	)})
	dir := t.TempDir()
	for _, name := range []string{"team.yaml", "writer.py", "reviewer.py"} {
		NoError(t, os.WriteFile(filepath.Join(dir, name), Must(os.ReadFile(name))(t), 0o600))
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), filepath.Join(programs.Dir(t), "baton"), "run", "--config", "team.yaml", "--json",
		"--constraint", "At most eight words", "--context", "customer=c-4711", "Write a slogan for a bakery")
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = []string{"PATH=" + filepath.Join(venv, "bin") + ":/usr/bin:/bin", "HOME=" + t.TempDir(),
		"OPENAI_API_KEY=" + key, "OPENAI_BASE_URL=" + model.URL, "OPENAI_MODEL=" + mockmodel.Model}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, &stderr)
	}
	var s baton.Status
	NoError(t, json.Unmarshal(out, &s))
	Equal(t, "status", s.Status, events.Completed)
	Equal(t, "output", s.Output, short)
	Equal(t, "hops", s.Hops, 4)

	asked := model.Requests()
	Equal(t, "model calls", len(asked), 5)
	for _, request := range asked {
		Contains(t, request.Text(), "Write a slogan for a bakery", "At most eight words")
		Lacks(t, request.Text(), "c-4711")
	}
	Contains(t, asked[1].Text(), long)
	Equal(t, "the tool's result", asked[2].Last().Content, "11")
	Contains(t, asked[3].Text(), long, "Cut three words")
	Contains(t, asked[4].Text(), short)
}
