//go:build unix

package tools_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/tools"
)

// wantWritable tries to add to each path from one sandboxed command.
func wantWritable(t *testing.T, env tools.Env, paths map[string]bool) {
	t.Helper()
	var script strings.Builder
	for path := range paths {
		fmt.Fprintf(&script, "mkdir -p '%s' && echo x >>'%s' && echo '<%[2]s>'\n", filepath.Dir(path), path)
	}
	r := shell(env, script.String()+"true")
	wantSuccess(t, r)
	for path, want := range paths {
		if got := strings.Contains(r.Text, "<"+path+">"); got != want {
			t.Errorf("%s: writable is %v", path, got)
		}
	}
}

func TestSandboxConfinesWrites(t *testing.T) {
	env := sandboxed(t, ".baton/bus.url", "needle", "deep/data/store", "needle")
	outside, cache := t.TempDir(), filepath.Join(t.TempDir(), "cache")
	env.Hidden = []string{filepath.Join(env.Dir, ".baton"), filepath.Join(env.Dir, "deep/data"), filepath.Join(outside, "absent")}
	env.Caches = []string{cache}
	link(t, env, "out", outside)
	private := fmt.Sprint("/tmp/baton-test-", os.Getpid())
	wantWritable(t, env, map[string]bool{
		"a": true, "deep/a": true, cache + "/a": true, private: true,
		outside + "/a": false, "../a": false, "out/a": false, ".baton/a": false,
	})
	if _, err := os.Stat(private); err == nil {
		t.Error("the temp folder is the host's")
	}
	wantText(t, shell(env, "find .baton deep/data -type f; grep CapEff /proc/self/status | tr -d '0\t2'"), "CapEff:\n")
	wantError(t, shell(env, "mv deep moved"), "exit code")
	wantError(t, shell(env, fmt.Sprintf("grep -q tools.test /proc/%d/cmdline", os.Getpid())), "exit code")
}

func TestSandboxBelowAHiddenFolder(t *testing.T) {
	env := sandboxed(t, "bus.url", "", "runs/r1/mine", "", "runs/r2/theirs", "")
	env.Hidden, env.Dir = []string{env.Dir}, filepath.Join(env.Dir, "runs/r1")
	wantText(t, shell(env, "find ../.. -type f"), "../../runs/r1/mine\n")
	wantWritable(t, env, map[string]bool{"a": true, "../a": false})
}

func TestSandboxObeysThePolicy(t *testing.T) {
	env := sandboxed(t, "docs/de/a", "old", "docs/fr/a", "", "docs/it/a", "", "CHANGELOG.md", "", "x/a.lock", "", "x/a.txt", "", "docs/fr/b.lock", "")
	outside := t.TempDir()
	link(t, env, "docs/out", outside)
	link(t, env, "alias", "docs/de")
	env.Policy = policy{
		readOnly: []string{"docs", "CHANGELOG.md", "**/*.lock", "new/deep/**", "bare", "api/*", "Sources/v1.2", "NOTES.md"},
		except:   []string{"docs/fr/", "docs/es/**", "docs/unused/**", "docs/out/**"},
	}
	wantWritable(t, env, map[string]bool{
		"free": true, "x/a.txt": true, "docs/fr/a": true, "docs/fr/b.lock": true, "docs/es/a": true,
		"docs/de/a": false, "docs/b": false, "alias/a": false, "CHANGELOG.md": false, "x/a.lock": false, "docs/out/a": false,
		"new/deep/a": false, "bare/a": false, "api/a": false, "Sources/v1.2/a": false,
	})
	for _, command := range []string{"rm CHANGELOG.md", "mv x y", "mv new old", "ln docs/de/a twin"} {
		wantError(t, shell(env, command), "exit code")
	}
	wantFile(t, env, "docs/de/a", "old")
	wantFile(t, env, "docs/es/a", "x\n")
	for _, name := range []string{"new", "bare", "api", "Sources", "NOTES.md", "docs/unused"} {
		if exists(env, name) {
			t.Errorf("the sandbox left %s behind", name)
		}
	}

	env.Policy = policy{readOnly: []string{"**"}, except: []string{"x"}}
	wantWritable(t, env, map[string]bool{"x/b": true, "free": false, "other": false})
}

func TestSandboxProtectsManyFiles(t *testing.T) {
	env := sandboxed(t, "few/a.go", "")
	for i := range 400 {
		put(t, env, fmt.Sprintf("many/%d.go", i), "")
	}
	env.Policy = policy{readOnly: []string{"**/*.go"}}
	wantWritable(t, env, map[string]bool{"many/399.go": false, "few/a.go": false, "few/a.txt": true, "a.txt": true})
}

func TestStandInsLastUntilTheLastCommandEnds(t *testing.T) {
	env := sandboxed(t)
	env.Policy = policy{readOnly: []string{"theirs/**", "filled/**"}}
	slow := background(t.Context(), env, "touch ready; until [ -e go ]; do sleep 0.01; done; mkdir -p theirs; touch theirs/a")
	Eventually(t, "the command has started", func() bool { return exists(env, "ready") })
	wantSuccess(t, shell(env, "true"))
	put(t, env, "filled/a", "by its owner")
	put(t, env, "go", "")
	wantError(t, <-slow, "exit code")
	wantText(t, call(env, "list_files", args{}), "filled/\ngo\nready")
}

func TestGoTestWorksInTheSandbox(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	env := sandboxed(t, "go.mod", "module calc\n\ngo 1.22\n",
		"calc_test.go", "package calc\n\nimport \"testing\"\n\nfunc TestTemp(t *testing.T) { t.TempDir() }\n")
	if r := shell(env, "go test -vet=off ./..."); !r.Success || !strings.HasPrefix(r.Text, "ok") {
		t.Fatalf("%s\n%s", r.Error, r.Text)
	}
	hostCache := must(exec.Command("go", "env", "GOCACHE").Output())
	wantText(t, shell(env, `test -w "$(go env GOCACHE)" && go env GOCACHE`), string(hostCache))
}

var withoutBubblewrap = role("without-bubblewrap", func() error {
	for _, mode := range []tools.SandboxMode{tools.SandboxAuto, tools.SandboxRequired} {
		r := shell(tools.Env{Sandbox: mode}, "echo ran")
		fmt.Print(r.Text, r.Error)
	}
	return nil
})

func TestWithoutBubblewrap(t *testing.T) {
	cmd := exec.Command(withoutBubblewrap[0], withoutBubblewrap[1:]...)
	cmd.Env = append(os.Environ(), "PATH="+t.TempDir())
	const want = "ran\nTool 'run_command' failed: the sandbox is required: bubblewrap (bwrap) is not on PATH"
	if out, err := cmd.Output(); err != nil || string(out) != want {
		t.Errorf("got %q, %v", out, err)
	}
}

var protectedWorker = role("protected-worker", func() error {
	env := tools.Env{Policy: policy{readOnly: []string{"theirs/**"}}}
	return errors.New(shell(env, "touch ready; sleep 600").Error)
})

func TestTheNextCommandSweepsUpAfterAKilledWorker(t *testing.T) {
	env := sandboxed(t)
	cmd := exec.CommandContext(t.Context(), protectedWorker[0], protectedWorker[1:]...)
	cmd.Dir = env.Dir
	NoError(t, cmd.Start())
	Eventually(t, "the command has started", func() bool { return exists(env, "ready") })
	NoError(t, cmd.Process.Kill())
	_ = cmd.Wait()
	wantText(t, shell(env, "ls"), "ready\ntheirs\n")
	wantText(t, call(env, "list_files", args{}), "ready")
}
