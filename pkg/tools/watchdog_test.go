//go:build unix

package tools_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/tools"
)

// A family is a command's processes. Each holds a named pipe open, so that the
// pipe ends when the last of them does, whatever their ids are.
type family struct {
	t    *testing.T
	env  tools.Env
	pipe int
}

// spawn starts a child and, on Linux, an orphan with its own session and no environment.
func spawn() string {
	script := `exec 7>pipe; trap "" TERM HUP; echo so far; sleep 600 & `
	if runtime.GOOS == "linux" {
		return script + `(env -i setsid /bin/sh -c 'echo >ready; exec sleep 600' &); until [ -e ready ]; do sleep 0.01; done; `
	}
	return script + `echo >ready; `
}

func newFamily(t *testing.T, env tools.Env) family {
	t.Helper()
	name := filepath.Join(env.Dir, "pipe")
	NoError(t, syscall.Mkfifo(name, 0o600))
	pipe := must(syscall.Open(name, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0))
	t.Cleanup(func() { NoError(t, syscall.Close(pipe)) })
	return family{t, env, pipe}
}

func (f family) dead() bool {
	n, err := syscall.Read(f.pipe, make([]byte, 1))
	return n == 0 && err == nil
}

func (f family) awaitStart() {
	f.t.Helper()
	Eventually(f.t, "the command has started", func() bool { return exists(f.env, "ready") })
}

func (f family) wantDead() {
	f.t.Helper()
	if !f.dead() {
		f.t.Error("a process of the command is still running")
	}
}

func background(ctx context.Context, env tools.Env, command string) <-chan tools.Result {
	result := make(chan tools.Result, 1)
	go func() { result <- builtins.Call(ctx, request(env, "run_command", args{"command": command})) }()
	return result
}

func TestCancelEndsTheWholeTree(t *testing.T) {
	inBothModes(t, func(t *testing.T, env tools.Env) {
		f := newFamily(t, env)
		ctx, cancel := context.WithCancelCause(t.Context())
		result := background(ctx, env, spawn()+"wait")
		f.awaitStart()
		if f.dead() {
			t.Error("the command ended by itself")
		}
		cancel(errors.New("the run was cancelled"))
		r := <-result
		f.wantDead()
		wantError(t, r, "failed: the run was cancelled")
		if r.Text != "so far\n" || r.Effects.Command.ExitCode != -1 {
			t.Errorf("got %+v", r.Effects.Command)
		}
	})
}

func TestNothingOutlivesAFinishedCommand(t *testing.T) {
	inBothModes(t, func(t *testing.T, env tools.Env) {
		f := newFamily(t, env)
		wantText(t, shell(env, spawn()), "so far\n")
		f.wantDead()
	})
}

func TestCommandLivesOnlyWhileAlive(t *testing.T) {
	t.Parallel()
	env := workspace(t)
	f := newFamily(t, env)
	var asked atomic.Int32
	const beats = 12 // a lease has eight
	env.Lease, env.Alive = time.Second, func() bool { return asked.Add(1) <= beats || !exists(env, "ready") }
	wantError(t, shell(env, spawn()+"wait"), "fell silent for a lease")
	f.wantDead()
	if asked.Load() <= beats {
		t.Errorf("it was killed after %d beats, while its worker was alive", asked.Load())
	}
}

var worker = role("worker", func() error {
	env := tools.Env{Sandbox: tools.SandboxMode(os.Getenv("MODE")), Lease: must(time.ParseDuration(os.Getenv("LEASE")))}
	return errors.New(shell(env, spawn()+"wait").Error)
})

func TestCommandEndsWithItsWorker(t *testing.T) {
	t.Parallel()
	for signal, lease := range map[syscall.Signal]string{syscall.SIGKILL: "0", syscall.SIGSTOP: "1s"} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			inBothModes(t, func(t *testing.T, env tools.Env) {
				f := newFamily(t, env)
				cmd := exec.CommandContext(t.Context(), worker[0], worker[1:]...)
				cmd.Dir, cmd.Env = env.Dir, append(os.Environ(), "MODE="+string(env.Sandbox), "LEASE="+lease, "TMPDIR="+t.TempDir())
				NoError(t, cmd.Start())
				defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
				f.awaitStart()
				NoError(t, cmd.Process.Signal(signal))
				Eventually(t, "the command has ended", f.dead)
			})
		})
	}
}

func BenchmarkRunCommand(b *testing.B) {
	for _, mode := range []tools.SandboxMode{tools.SandboxOff, tools.SandboxAuto} {
		b.Run(string(mode), func(b *testing.B) {
			env := tools.Env{Dir: b.TempDir(), Sandbox: mode}
			for b.Loop() {
				if r := shell(env, "true"); !r.Success {
					b.Fatal(r.Error)
				}
			}
		})
	}
}

// BenchmarkTimeout reports how long after its timeout a command's tree is gone.
func BenchmarkTimeout(b *testing.B) {
	env := tools.Env{Dir: b.TempDir(), Timeout: 200 * time.Millisecond}
	for b.Loop() {
		shell(env, "setsid sleep 600 & sleep 600")
	}
	b.ReportMetric(float64((b.Elapsed()/time.Duration(b.N) - env.Timeout).Milliseconds()), "ms-late")
}
