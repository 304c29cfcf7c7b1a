package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/baton"
	"example.com/baton/cmd/internal/daemon"
)

// site is a folder with a team file, in which a test runs the programs as processes.
type site struct {
	*testing.T
	dir string
	env []string // added to that of each process
}

// newSite has a team whose first agent runs "gate one" and "gate two", and then hands on to the second.
// The first gate is open. Settings are added to the first agent.
func newSite(t *testing.T, settings string) site {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix signals")
	}
	t.Parallel()
	s := site{T: t, dir: t.TempDir()}
	s.write("baton.yaml", `team: crew
sandbox: off
providers: {default: {type: script, file: script.yaml}}
agents:
  - {name: doer, role: Do., tools: [run_command], `+settings+`}
  - {name: checker, role: Check.}
`)
	s.write("script.yaml", `doer:
  - calls: [{tool: run_command, arguments: {command: gate one}}]
  - calls: [{tool: run_command, arguments: {command: gate two}}]
  - text: Did it
checker:
  - text: Checked
`)
	s.write("one.open", "")
	return s
}

func (s site) write(name, content string) {
	s.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
		s.Fatal(err)
	}
}

// read returns a file's text, which is empty until the file exists.
func (s site) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

// await waits until a file holds some text.
func (s site) await(name, text string) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(s.read(name), text); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("%s never held %q:\n%s", name, text, s.read(name))
		}
	}
}

// ranOnce checks how often each gate's command ran.
func (s site) ranOnce(gates ...string) {
	s.Helper()
	for _, name := range gates {
		if log := s.read(name + ".log"); log != "ran\n" {
			s.Errorf("gate %s ran %d times, want once", name, strings.Count(log, "ran"))
		}
	}
}

// process is a program under way. What it prints goes to two files of the site.
type process struct {
	site
	cmd            *exec.Cmd
	stdout, stderr string
}

func (s site) start(program string, args ...string) process {
	s.Helper()
	output := func() *os.File {
		f, err := os.CreateTemp(s.dir, "output")
		if err != nil {
			s.Fatal(err)
		}
		s.Cleanup(func() { _ = f.Close() })
		return f
	}
	stdout, stderr := output(), output()
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, stdout, stderr
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TMPDIR=" + s.dir, promptExit}, s.env...)
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	return process{s, cmd, filepath.Base(stdout.Name()), filepath.Base(stderr.Name())}
}

// exits waits for the process to end with a status, and returns its standard output.
func (p process) exits(status int) string {
	p.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = p.cmd.Process.Kill() }).Stop()
	if _ = p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != status {
		p.Fatalf("%s: %s, want %d\n%s%s", p.cmd.Args, p.cmd.ProcessState, status, p.read(p.stdout), p.read(p.stderr))
	}
	return p.read(p.stdout)
}

func (p process) says(text string) process {
	p.Helper()
	p.await(p.stderr, text)
	return p
}

func (p process) signal(sig syscall.Signal) process {
	p.Helper()
	if err := p.cmd.Process.Signal(sig); err != nil {
		p.Fatal(err)
	}
	return p
}

const readyLine = `"message":"ready"`

func (s site) coordinatord() process {
	args := []string{"--config", "baton.yaml", "--listen", "127.0.0.1:0", "--sync", "interval"}
	if daemon.Coordinator().Flags().Lookup("http") != nil {
		args = append(args, "--http", "127.0.0.1:0")
	}
	return s.start("coordinatord", args...)
}

func (s site) baton(args ...string) string {
	s.Helper()
	return s.start("baton", args...).exits(0)
}

func (s site) status(text string) (status baton.Status) {
	s.Helper()
	if err := json.Unmarshal([]byte(text), &status); err != nil {
		s.Fatalf("%v in %s", err, text)
	}
	return status
}

// holds checks that some text has a part, and how often.
func (s site) holds(text, part string, times int) {
	s.Helper()
	if n := strings.Count(text, part); n != times {
		s.Errorf("%q is there %d times, want %d, in:\n%s", part, n, times, text)
	}
}
