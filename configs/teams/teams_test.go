package teams_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/baton"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func load(t *testing.T, file string) team.Team {
	t.Helper()
	declared, err := team.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	return declared
}

func TestEveryTeamFileLoads(t *testing.T) {
	files, _ := filepath.Glob("*.yaml")
	if len(files) == 0 {
		t.Fatal("no team files")
	}
	for _, file := range files {
		if strings.HasSuffix(file, ".script.yaml") {
			continue // its team loads it
		}
		if err := (baton.Worker{Team: load(t, file)}).Check(t.Context()); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestTwoWorkersRunTheDemoTeam(t *testing.T) {
	declared, dir := load(t, "demo.yaml"), t.TempDir()
	c, err := baton.Connect(t.Context(), baton.Options{DataDir: t.TempDir(), SyncInterval: true})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for _, agents := range [][]string{{"architect", "coder"}, {"tester", "reporter"}} {
		workers.Go(func() {
			if err := c.Serve(ctx, baton.Worker{Team: declared, Agents: agents, Workspace: dir}); err != nil {
				t.Error(err)
				stop()
			}
		})
	}
	registered := c.Register(ctx, declared)
	s, err := c.SubmitAndWait(ctx, baton.Task{Team: "demo", Text: "Build a calculator CLI in Go"})
	if err := cmp.Or(registered, err); err != nil || s.Status != events.Completed || s.Hops != 6 {
		t.Errorf("%s after %d handoffs: %s %v", s.Status, s.Hops, s.Error, err)
	}
}

func TestProgramsWrapACodingCLIAndATestScript(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the wrappers need sh")
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	// This CLI does the work only once its prompt has both the constraint and the tests' complaint.
	t.Setenv("CODING_CLI", `cat >prompt; if grep -q "Keep the API" prompt && grep -q "nothing is exported" prompt; then touch export; fi; echo I tried`)
	t.Setenv("TEST_COMMAND", `test -f export || { echo nothing is exported; exit 1; }`)
	s, err := baton.Run(t.Context(), baton.Worker{Team: load(t, "programs.yaml"), Workspace: dir}, "Add CSV export. Keep the API.")
	if err != nil || s.Status != events.Completed || s.Hops != 4 || len(s.State.Completed) != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
}
