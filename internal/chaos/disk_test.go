//go:build linux

package chaos

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
)

// namespaceVariable is set once the test runs in a mount namespace of its own, where its tmpfs cannot outlive it.
const namespaceVariable = "BATON_CHAOS_NAMESPACE"

func TestFullDisk(t *testing.T) {
	chosenForm(t)
	t.Parallel()
	if os.Getenv(namespaceVariable) == "" {
		rerunInNamespace(t)
		return
	}
	w := newWorld(t)
	NoError(t, os.Mkdir(w.dataDir, 0o700))
	if err := syscall.Mount("tmpfs", w.dataDir, "tmpfs", 0, "size=64m"); err != nil {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { NoError(t, syscall.Unmount(w.dataDir, syscall.MNT_DETACH)) })
	w.startSingle(2)
	host := w.servers[0]

	for _, restart := range []bool{false, true} {
		w.submit(10)
		w.awaitWork(100)
		ballast := fill(t, w.dataDir)
		w.submit(5)
		w.mustRefuseTasks()
		if !eventually(patience, func() bool {
			return strings.Contains(string(Must(os.ReadFile(host.logPath()))(t)), "no space left on device")
		}) {
			t.Fatalf("the server's log does not name the cause:\n%s", host.lastWords())
		}
		if restart {
			host.kill()
		}
		NoError(t, os.Remove(ballast))
		if restart {
			host.start()
		}
		w.drain(0, w.mustLive)
		w.audit()
	}
}

// mustRefuseTasks checks that a task with no room on the disk is not acknowledged.
func (w *world) mustRefuseTasks() {
	ctx, cancel := context.WithTimeout(w.ctx, 2*time.Second)
	defer cancel()
	task := baton.Task{Team: teamName, Text: strings.Repeat("more than a page ", 4000)}
	if _, err := w.client.Submit(ctx, task); err == nil {
		w.t.Error("a full disk acknowledged a task")
	} else {
		w.t.Logf("a task on the full disk: %v", err)
	}
}

// fill takes all the room that is left, and returns the file that has it.
func fill(t *testing.T, dir string) string {
	ballast := filepath.Join(dir, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 64<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	return ballast
}

func rerunInNamespace(t *testing.T) {
	var output strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=10m", "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), namespaceVariable+"=1"), &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := cmd.Start(); err != nil {
		t.Skipf("cannot make a mount namespace for a tmpfs: %v", err)
	}
	err := cmd.Wait()
	t.Log("in a mount namespace:\n" + output.String())
	NoError(t, err)
	if strings.Contains(output.String(), "--- SKIP") {
		t.Skip("cannot mount a tmpfs")
	}
}
