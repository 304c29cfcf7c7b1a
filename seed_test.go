//go:build unix

package baton_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/filetree"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/provider"
)

func git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	cmd := exec.Command("git", append([]string{"-c", "user.name=Owner", "-c", "user.email=owner@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// ownersRepository has enough files for a pack, and one uncommitted change.
func ownersRepository(t *testing.T) string {
	dir := t.TempDir()
	for i := range 40 {
		WriteFile(t, dir, fmt.Sprint("src/f", i), fmt.Sprintln(i))
	}
	WriteFile(t, dir, ".gitignore", "deps/\n")
	git(t, dir, "init", "-q", "-b", "main")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-qm", "Start the project")
	WriteFile(t, dir, "src/f1", "uncommitted\n")
	return dir
}

func contentsOf(t *testing.T, dir string) string {
	var all strings.Builder
	NoError(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(name)
		fmt.Fprintf(&all, "%s %q\n", name, data)
		return err
	}))
	return all.String()
}

func command(line string) provider.Reply {
	return Call("run_command", fmt.Sprintf(`{"command":%q}`, "export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1; "+line))
}

func outputs(r *Rig, id string) (list []string) {
	for _, f := range All[events.ToolFinished](r, id) {
		list = append(list, f.Output+f.Error)
	}
	return list
}

func seeded(r *Rig, task, dir string) string {
	return Must(r.Submit(r.Ctx, baton.Task{Team: "t", Text: task, Files: dir}))(r.T)
}

func TestGitWorksInARunsOwnFolder(t *testing.T) {
	for folder, prefix := range map[string]string{".": "src/", "src": ""} {
		t.Run("seeded from "+folder, func(t *testing.T) {
			r, repo := NewRig(t), ownersRepository(t)
			before := contentsOf(t, repo)
			model := Scripted(map[string][]provider.Reply{
				"a": {
					command("echo more >> " + prefix + "f2; git status --short; git log --format=%s; git blame " + prefix + "f3"),
					command("git commit -qam mine && git tag t && git gc -q && git log --format=%s"), Say("over to b"),
				},
				"b": {command("git diff --stat --relative; git log --format=%s"), Say("reviewed")},
			})
			r.StartWorker(NewWorker(t, "agents: [{name: a, role: A., tools: [run_command]}, {name: b, role: B., tools: [run_command]}]", model))
			id := seeded(r, "work", filepath.Join(repo, folder))
			s := r.Ends(id, events.Completed)

			shown := outputs(r, id)
			Contains(t, shown[0], "M  "+prefix+"f1\n M "+prefix+"f2\nStart the project\n", "(Owner ")
			Equal(t, "the log after a commit", shown[1], "mine\nStart the project\n")
			Equal(t, "what the next agent sees", shown[2], " "+prefix+"f2 | 1 +\n 1 file changed, 1 insertion(+)\nStart the project\n")
			Contains(t, model.LastText(), "Git: at commit "+s.Files.Base.Commit[:7])
			Lacks(t, model.LastText(), "not a git repository", "differs from the handoff")
			Equal(t, "the owner's files are as they were", contentsOf(t, repo) == before, true)
		})
	}
}

func TestBranchesAndForksGetPackedFiles(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewGate().Worker(t, Crew, ByTask(map[string][]provider.Reply{
		"work": {FanOut("x", "y")}, "x": {CallWrite("src/x", "x")}, "y": {CallWrite("src/y", "y")},
	})))
	id := seeded(r, "work", ownersRepository(t))
	Equal(t, "packed", r.Ends(id, events.Completed).Files.Packed, true)
	fork := Must(r.Fork(r.Ctx, id, baton.Fork{Hop: 1}))(t)
	r.Ends(fork, events.Completed)

	out := t.TempDir()
	NoError(t, r.ExportFiles(r.Ctx, fork, out))
	Equal(t, "files", len(Must(os.ReadDir(filepath.Join(out, "src")))(t)), 42)
}

func TestWorkersThatKnowNoPacksGetAnObjectForEachFile(t *testing.T) {
	for name, second := range map[string]string{"external": "{name: b, external: true}", "of the first release": "{name: b, role: B.}"} {
		t.Run(name, func(t *testing.T) {
			r := NewRig(t)
			under := Underneath(r)
			r.StartWorker(NewWorker(t, "agents: [{name: a, role: A.}, "+second+"]", ByTask(nil)))
			if name != "external" {
				NoError(t, under.KV.Announce(r.Ctx, kvstate.Presence{Worker: "old", Team: "t", Agent: "b"}, time.Minute))
			}
			id := seeded(r, "work", ownersRepository(t))
			files := Must(r.Status(r.Ctx, id))(t).Files
			Equal(t, "packed", files.Packed, false)
			objects := Must(under.JS.ObjectStore(r.Ctx, bus.ObjectsBucket))(t)
			Contains(t, Must(objects.GetString(r.Ctx, id+"/"+files.Seed))(t), `"name":"src"`)
			Equal(t, "objects: 41 files and 2 manifests", len(Must(objects.List(r.Ctx))(t)), 43)
		})
	}
}

func TestARunThatIsGivenANewBaseGetsANewFolder(t *testing.T) {
	r, repo := NewRig(t), ownersRepository(t)
	r.StartWorker(NewWorker(t, "prepare: mkdir deps\nagents: [{name: a, role: A., tools: [run_command]}]", ByTask(map[string][]provider.Reply{
		"work": {command("touch deps/old")}, "again": {command("git log --format=%s; git status --short; ls deps")},
	})))
	id := seeded(r, "work", repo)
	r.Ends(id, events.Completed)
	git(t, repo, "commit", "-qam", "Go on")
	other := r.Ends(seeded(r, "only to be seeded", repo), events.Completed)

	j := journal.New(Underneath(r))
	NoError(t, filetree.Copy(r.Ctx, j.Blobs(other.ID), j.Blobs(id), other.Files.Seed))
	main := run.NewBranch(id, events.MainBranch)
	NoError(t, j.Sync(r.Ctx, main))
	Must(j.Extend(r.Ctx, main, events.Handoff{
		State: baton.State{Task: "again", From: "user", To: "a"}, Progress: events.Progress{Tally: events.Tally{Hops: 2}, Calls: 1, Files: other.Files}, FollowUp: &events.FollowUp{},
	}))(t)
	r.Ends(id, events.Completed)
	Equal(t, "what the continued run sees", outputs(r, id)[1], "Go on\nStart the project\n")
}

const preparedTeam = `
workspace: per_run
prepare: mkdir -p deps && echo prepared >> deps/log
agents: [{name: a, role: A., tools: [run_command], require_approval: true}]`

func installsThenTests() *Model {
	return ByTask(map[string][]provider.Reply{"work": {command("echo deps/ > .gitignore; echo installed >> deps/log"), command("cat deps/log")}})
}

func approve(r *Rig, id string, n int) {
	Must(r.Approve(r.Ctx, id, AwaitNth[events.ApprovalRequested](r, id, n).Approvals[0].ID))(r.T)
}

func TestAParkedTurnWakesWhereItsIgnoredFilesAre(t *testing.T) {
	r := NewRig(t)
	for range 3 {
		r.StartWorker(NewWorker(t, preparedTeam, installsThenTests()))
	}
	for range 3 {
		id := r.Send("work")
		approve(r, id, 1)
		approve(r, id, 2)
		r.Ends(id, events.Completed)
		Equal(t, "the second command's result", outputs(r, id)[1], "prepared\ninstalled\n")
	}
}

func TestATurnThatMustMoveIsPreparedAgainAndTold(t *testing.T) {
	r := NewRig(t)
	stop := r.StartWorker(NewWorker(t, preparedTeam, installsThenTests()))
	id := r.Send("work")
	approve(r, id, 1)
	AwaitNth[events.ApprovalRequested](r, id, 2)
	stop()
	r.StartWorker(NewWorker(t, preparedTeam, installsThenTests()))
	approve(r, id, 2)
	r.Ends(id, events.Completed)
	Contains(t, outputs(r, id)[1], "prepared\n\n[This turn has moved", "ignored files", "has been run again")
}

func TestAFailedPrepareIsToldToTheModel(t *testing.T) {
	r, model := NewRig(t), ByTask(nil)
	r.StartWorker(NewWorker(t, "workspace: per_run\nprepare: echo no registry >&2; exit 3\nagents: [{name: a, role: A., tools: [read_file]}]", model))
	r.Ends(r.Send("work"), events.Completed)
	Contains(t, model.LastText(), "failed: exit code 3\nno registry")
}

func TestACancelEndsPrepare(t *testing.T) {
	r, marks := NewRig(t), t.TempDir()
	worker := NewWorker(t, fmt.Sprintf(`
workspace: per_run
caches: [%q]
prepare: if mkdir %[1]q/first; then sleep 600; fi
agents: [{name: a, role: A., tools: [read_file]}]`, marks), ByTask(nil))
	worker.Concurrency = 1
	r.StartWorker(worker)
	id := r.Send("work")
	Eventually(t, "prepare has started", func() bool { return len(Must(os.ReadDir(marks))(t)) > 0 })
	Must(r.Cancel(r.Ctx, id))(t)
	r.Ends(r.Send("the worker's one slot is free again"), events.Completed)
}
