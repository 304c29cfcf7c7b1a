package baton_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

func TestAReviewerSeesTheChange(t *testing.T) {
	for _, workspace := range []string{"shared", "per_run"} {
		t.Run(workspace, func(t *testing.T) {
			r := NewRig(t)
			r.Write("owners.txt", "uncommitted\n")
			model := Scripted(map[string][]provider.Reply{
				"coder":    {CallWrite("src/a.go", "package a\n"), Call("run_command", `{"command": "echo made > made.txt; printf '\\0' > a.bin"}`), Say("done")},
				"reviewer": {Call("diff", `{}`, "diff", `{"path": "./src/"}`, "diff", `{"path": "nowhere"}`, "diff", `{"path": "../up"}`), Say("good")},
			})
			r.StartWorker(NewWorker(t, "workspace: "+workspace+`
agents:
  - {name: coder, role: Code., tools: [write_file, run_command]}
  - {name: format, command: [sh, -c, "echo formatted >> made.txt"]}
  - {name: reviewer, role: Review., tools: [diff]}`, model))
			id := r.Send("Do it")
			r.Ends(id, events.Completed)

			results := All[events.ToolFinished](r, id)[3:]
			Contains(t, model.LastText(), "added a.bin (binary)\nadded made.txt (+2 -0)\nadded src/a.go (+1 -0)\n", "+made\n+formatted\n", "+package a\n")
			Lacks(t, results[0].Output, "owners.txt", "GIT binary patch")
			Contains(t, results[1].Output, "+package a")
			Lacks(t, results[1].Output, "+made")
			Contains(t, results[2].Output, "changed nothing at nowhere")
			Contains(t, results[3].Error, "within the workspace")
			var patch strings.Builder
			NoError(t, r.Diff(r.Ctx, id, &patch))
			Contains(t, patch.String(), "GIT binary patch", "+formatted")
		})
	}
}

func TestRunsThatShareAWorkspaceKeepTheirChangesApart(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, Pair, ByTask(map[string][]provider.Reply{
		"slow":  {Call("run_command", `{"command": "touch started; until [ -e last ]; do sleep 0.02; done"}`)},
		"quick": {CallWrite("written", "x\n"), Call("run_command", `{"command": "touch last"}`)},
	})))
	slow := r.Send("slow")
	Eventually(t, "the command runs", func() bool { _, err := os.Stat(filepath.Join(r.Workspace, "started")); return err == nil })
	quick := r.Send("quick")
	r.Ends(quick, events.Completed)
	r.Ends(slow, events.Completed)

	changes := Must(r.Changes(r.Ctx, slow))(t)
	Equal(t, "the slow run's files", fmt.Sprint(changes.Files), "[added last (+0 -0) added started (+0 -0)]")
	Contains(t, fmt.Sprint(changes.Notes), "Run "+quick+" may have had a hand in last:")
}

func TestAUsersOwnDiffToolKeepsItsName(t *testing.T) {
	r := NewRig(t)
	model := Scripted(map[string][]provider.Reply{"a": {Call("diff", `{}`), Say("done")}})
	w := NewWorker(t, "agents: [{name: a, role: A., tools: [diff]}]", model)
	w.Tools = []*tools.Tool{tools.New("diff", "Compare two orders.", func(context.Context, struct{}) (string, error) { return "the user's own", nil })}
	r.StartWorker(w)
	r.Ends(r.Send("Compare"), events.Completed)
	Contains(t, model.LastText(), "the user's own")
}
