package deploytest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
)

var programs = Programs{Packages: "example.com/baton/cmd/..."}

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

// shell runs commands in a folder, as a user who has no settings for NATS or a model.
type shell struct {
	t   *testing.T
	ctx context.Context
	dir string
	env []string
}

func newShell(t *testing.T) shell {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Minute) // Go's build cache may be empty
	t.Cleanup(cancel)
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		prefix, _, _ := strings.Cut(variable, "_")
		return slices.Contains([]string{"NATS", "BATON", "OPENAI", "ANTHROPIC", "OTEL", "GIT"}, prefix)
	})
	return shell{t, ctx, t.TempDir(), append(env, "GOWORK=off")}
}

func (s shell) with(env ...string) shell {
	s.env = slices.Concat(s.env, env)
	return s
}

func (s shell) in(dir string) shell {
	s.dir = s.path(dir)
	NoError(s.t, os.MkdirAll(s.dir, 0o700))
	return s
}

func (s shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s shell) read(name string) string { return string(Must(os.ReadFile(s.path(name)))(s.t)) }

func (s shell) write(name, content string) {
	NoError(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
}

func (s shell) command(argv []string) *exec.Cmd {
	program := argv[0]
	if slices.Contains([]string{"baton", "agentd", "coordinatord"}, program) {
		program = filepath.Join(programs.Dir(s.t), program)
	}
	cmd := exec.CommandContext(s.ctx, program, argv[1:]...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run returns the standard output of a command that must succeed.
func (s shell) run(argv ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	cmd := s.command(argv)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s%s", argv, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// submit returns the output of a task that must succeed.
func (s shell) submit(team, task string, flags ...string) string {
	s.t.Helper()
	id := s.run(append([]string{"baton", "submit", "--team", team, task}, flags...)...)
	return s.run(append([]string{"baton", "wait", id, "--timeout", Patience.String()}, flags...)...)
}

// process is a daemon, with a way to read its log and one to kill it without failing the test.
type process struct {
	*os.Process
	said  func() string
	crash func()
}

// daemon returns once the program is ready. When the test ends it must stop cleanly on SIGTERM.
func (s shell) daemon(argv ...string) process {
	s.t.Helper()
	if runtime.GOOS == "windows" {
		s.t.Skip("needs Unix signals")
	}
	log := Must(os.Create(filepath.Join(s.t.TempDir(), "log")))(s.t)
	defer log.Close()
	said := func() string { return string(Must(os.ReadFile(log.Name()))(s.t)) }
	cmd := s.command(argv)
	cmd.Stderr = log
	NoError(s.t, cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	s.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended, which is reported below
		if err := <-exited; err != nil || s.t.Failed() {
			s.t.Errorf("%s: %v\n%s", argv, err, said())
		}
	})
	Eventually(s.t, argv[0], func() bool {
		if len(exited) > 0 {
			s.t.Fatalf("%s ended as it started", argv[0])
		}
		return strings.Contains(said(), `"message":"ready"`)
	})
	crash := func() {
		NoError(s.t, cmd.Process.Kill())
		<-exited
		exited <- nil
	}
	return process{cmd.Process, said, crash}
}

// shipped returns the absolute path of a file of the repository.
func shipped(t *testing.T, name string) string {
	return Must(filepath.Abs(filepath.Join(root, name)))(t)
}

func shippedText(t *testing.T, name string) string {
	return string(Must(os.ReadFile(shipped(t, name)))(t))
}
