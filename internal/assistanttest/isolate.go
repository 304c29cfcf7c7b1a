// Package assistanttest runs real coding assistants against a scripted model.
//
// The programs are the pinned copies of .ci/assistants, which sets BATON_TEST_ASSISTANTS. They meet
// nothing of the machine's: they get a fresh home, a dummy key, and a network of loopback alone.
//
//	func TestRealCodex(t *testing.T) {
//		assistanttest.Run(t, &programs, []string{"codex"}, func(w *assistanttest.World) {
//			w.Model.Script(assistanttest.Shell("touch a.txt"), assistanttest.Say("Done."))
//			w.Must("codex", "exec", "Make a.txt.")
//			testkit.Contains(t, w.Model.Last(), "Make a.txt.")
//		})
//	}
package assistanttest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/baton/internal/testkit"
)

const (
	programsVariable = "BATON_TEST_ASSISTANTS"
	insideVariable   = "BATON_TEST_ISOLATED"
)

// enter runs first in the new namespaces. It hides the machine's own assistants and their
// settings, and stays as the first process, whose end is the end of all the others.
const enter = `set -e
PATH=/usr/sbin:/usr/bin:/sbin:/bin ip link set lo up
for name in claude claude-agent-acp codex codex-acp gemini opencode; do
	for file in /usr/bin/$name /bin/$name /usr/local/bin/$name; do
		if [ -f $file ]; then mount --bind /dev/null $file; fi
	done
done
for folder in /etc/claude-code /etc/codex /etc/gemini-cli /etc/opencode; do
	if [ -d $folder ]; then mount -t tmpfs none $folder; fi
done
"$@"
exit`

// Run starts the calling test again, with an empty environment and in network, process and mount
// namespaces of its own, and calls test there. So call it first, and start servers inside test.
// The test is skipped unless every program in needs is installed. Baton's programs, if given, are put on PATH.
func Run(t *testing.T, baton *testkit.Programs, needs []string, test func(*World)) {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		if interfaces := testkit.Must(net.Interfaces())(t); len(interfaces) != 1 {
			t.Fatalf("the network is more than loopback: %v", interfaces)
		}
		test(newWorld(t))
		return
	}
	path := []string{testkit.Setting(t, programsVariable)}
	for _, name := range needs {
		if _, err := os.Stat(filepath.Join(path[0], name)); err != nil {
			t.Skipf("%s is not installed: run the test under .ci/assistants --all", name)
		}
	}
	if baton != nil {
		path = append(path, baton.Dir(t))
	}

	args := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-root-user")
	}
	args = append(args, "/bin/sh", "-c", enter, "sh", testkit.Must(os.Executable())(t), "-test.v", "-test.run", exactly(t.Name()))
	again := exec.CommandContext(t.Context(), "unshare", args...)
	again.Env = []string{
		insideVariable + "=1", "HOME=" + t.TempDir(), "LANG=C.UTF-8",
		"PATH=" + strings.Join(append(path, "/usr/bin", "/bin"), ":"),
	}
	out, err := again.CombinedOutput()
	if err != nil || !strings.Contains(string(out), fmt.Sprintf("--- PASS: %s (", t.Name())) {
		t.Fatalf("in isolation: %v\n%s", err, out)
	}
	t.Logf("in isolation:\n%s", out)
}

// exactly is the pattern that selects one test or subtest.
func exactly(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}
