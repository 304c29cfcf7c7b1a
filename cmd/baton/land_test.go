package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	. "example.com/baton/internal/testkit"
)

// newRepositorySite has a repository in the folder repo, and a coordinator and a worker for its runs.
// Its shell starts a script in that repository.
func newRepositorySite(t *testing.T, script string) (s site, shell func(script string) process) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	s = newSite(t, "")
	s.env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	s.write(".gitconfig", "[user]\nname = Owner\nemail = owner@example.com\n")
	s.write("baton.yaml", `team: crew
sandbox: off
providers: {default: {type: script, file: script.yaml}}
agents: [{name: doer, role: Do., tools: [run_command, edit_file, write_file]}]
`)
	s.write("script.yaml", script)
	if err := os.Mkdir(filepath.Join(s.dir, "repo"), 0o700); err != nil {
		t.Fatal(err)
	}
	shell = func(script string) process { return s.start("sh", "-ec", "cd repo; "+script) }
	shell(`git init -q -b main; printf 'a\nb\nc\nd\ne\n' > list; echo start > notes; echo start > staged; git add .; git commit -q -m Start`).exits(0)
	s.start("coordinatord", "--config", "baton.yaml", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--sync", "interval", "--data", "repo/.baton").says(readyLine)
	s.start("agentd", "--data", "repo/.baton")
	return s, shell
}

func TestThreeRunsLandInARepositoryThatItsOwnerEdits(t *testing.T) {
	s, shell := newRepositorySite(t, `doer:
  - {when: Change the top, calls: [{tool: run_command, arguments: {command: "gate ~/top && sed s/a/A/ list > x && mv x list"}}]}
  - {when: Change the end, calls: [{tool: run_command, arguments: {command: gate ~/end}}, {tool: edit_file, arguments: {path: list, old: e, new: E}}]}
  - {when: Change it too, calls: [{tool: run_command, arguments: {command: "gate ~/too && sed s/a/1/ list > x && mv x list && echo new > new"}}]}
  - {when: Change, text: Done}
  - {when: Resolve, text: Skipped}
  - {when: Resolve, text: Skipped}
  - when: Resolve the conflicts with main in list
    calls: [{tool: edit_file, arguments: {path: list, old: "<<<<<<< main\nA\n=======\n1\n>>>>>>> baton/too\n", new: "A1\n"}}]
  - {when: Resolve, text: Resolved}
`)
	shell("echo before the runs >> notes").exits(0)
	tasks := map[string]string{"top": "Change the top", "end": "Change the end", "too": "Change it too"}
	for id, task := range tasks {
		shell(fmt.Sprintf("baton submit --team crew --files . --id %s '%s'", id, task)).exits(0)
	}
	for id := range tasks {
		s.await(id+".log", "ran")
	}
	shell("echo meanwhile >> notes; echo mine > untracked; echo mine > staged; git add staged; echo more >> staged").exits(0)
	const uncommitted = "git status --porcelain; git diff; git diff --cached; cat untracked"
	owners := shell(uncommitted).exits(0)
	for id := range tasks {
		s.write(id+".open", "")
		shell("baton wait " + id).exits(0)
	}

	first := shell("baton land top --into main --check 'gate ~/check'")
	s.await("check.log", "ran")
	second := shell("baton land end --into main --check 'grep A list && grep E list'").says("Waiting for another landing")
	s.write("check.open", "")
	first.exits(0)
	second.exits(0)

	const refs = "git for-each-ref; git worktree list"
	before := shell(refs).exits(0)
	third := shell("baton land too --into main")
	third.exits(1)
	s.holds(shell(refs).exits(0), before, 1)
	shell(regexp.MustCompile(`baton continue .*`).FindString(s.read(third.stderr))).exits(0)
	s.holds(shell("baton wait too").exits(0), "Resolved", 1)
	shell("baton land too --into main; baton land too --into main").exits(0)

	s.holds(shell("git log --format='%an: %s (%(trailers:key=Baton-Run,valueonly,separator=))'").exits(0),
		"Owner: Change it too (too)\nOwner: Change the end (end)\nOwner: Change the top (top)\nOwner: Start ()\n", 1)
	s.holds(shell("cat list new; git show main:notes").exits(0), "A1\nb\nc\nd\nE\nnew\nstart\n", 1)
	if now := shell(uncommitted).exits(0); now != owners {
		t.Errorf("the owner's uncommitted work was:\n%s\nand is:\n%s", owners, now)
	}
}

func TestALandingThatIsStoppedLeavesNothingInTheWay(t *testing.T) {
	s, shell := newRepositorySite(t, "doer: [{calls: [{tool: write_file, arguments: {path: new, content: new}}]}, {text: Done}]")
	shell("baton submit --team crew --files . --id r1 --wait 'Add a file'").exits(0)
	for signal, status := range map[syscall.Signal]int{syscall.SIGTERM: 1, syscall.SIGKILL: -1} {
		gate := fmt.Sprint("check", int(signal))
		landing := shell("exec baton land r1 --into main --check 'gate ~/" + gate + "'")
		s.await(gate+".log", "ran")
		landing.signal(signal).exits(status)
		s.write(gate+".open", "")
		s.holds(shell("git log --all --oneline").exits(0), "Start", 1)
		s.holds(shell("git branch").exits(0), "baton", 0)
	}
	shell("baton land r1 --into main").exits(0)
	s.holds(shell("git worktree list").exits(0), "\n", 1)
	s.holds(s.read("repo/new"), "new", 1)
}

func TestARunLandsOverHTTP(t *testing.T) {
	s, shell := newRepositorySite(t, "doer: [{calls: [{tool: write_file, arguments: {path: new, content: new}}]}, {text: Done}]")
	shell("baton submit --team crew --files . --id r1 --wait 'Add a file'").exits(0)
	ui := s.start("baton", "ui", "--http", "127.0.0.1:0", "--data", "repo/.baton")
	address, key := ui.link()
	post := func(act, body string) string {
		_, answer := s.fetch(http.MethodPost, address+"/api/runs/r1/"+act, key, body)
		return answer
	}
	Contains(t, post("land", `{"into": "--output=x"}`), "has no branch")
	shell(`git config filter.own.smudge 'touch ../filtered; cat'; mkdir -p .git/info; echo '* filter=own' > .git/info/attributes`).exits(0)
	Contains(t, post("land", `{"into": "main"}`), "filter.own.smudge")
	Contains(t, post("continue", `{"text": "Again", "onto": "main"}`), "filter.own.smudge")
	shell("test ! -e ../filtered; git config --remove-section filter.own; git remote add origin ../elsewhere; git config user.name Other").exits(0)
	Contains(t, post("land", `{"into": "main"}`), `"outcome":"committed"`, strings.TrimSpace(shell("git rev-parse main").exits(0)))
	s.holds(s.read("repo/new"), "new", 1)
}
