package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	. "example.com/baton/internal/testkit"
)

// terminal is a shell script under way on a pseudo-terminal. All that it shows goes to one file.
type terminal struct {
	process
	keyboard *os.File
}

func (s site) onTerminal(kind, script string) terminal {
	keyboard := Must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))(s.T)
	s.Cleanup(func() { _ = keyboard.Close() })
	fd := int(keyboard.Fd())
	NoError(s.T, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	device := Must(os.OpenFile(fmt.Sprint("/dev/pts/", Must(unix.IoctlGetInt(fd, unix.TIOCGPTN))(s.T)), os.O_RDWR|unix.O_NOCTTY, 0))(s.T)
	defer device.Close()
	screen := Must(os.Create(filepath.Join(s.dir, "screen")))(s.T)
	go func() {
		defer screen.Close()
		_, _ = io.Copy(screen, keyboard)
	}()
	cmd := exec.CommandContext(s.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.dir, device, device, device
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TMPDIR=" + s.dir, "TERM=" + kind, "NO_COLOR=1", promptExit}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	NoError(s.T, cmd.Start())
	s.Cleanup(func() { _ = cmd.Wait() })
	return terminal{process{s, cmd, "screen", "screen"}, keyboard}
}

// at types keys once the screen shows some text.
func (t terminal) at(text, keys string) {
	t.Helper()
	t.says(text)
	Must(t.keyboard.WriteString(keys))(t.T)
}

func TestAPersonTalksToARunOnItsTerminal(t *testing.T) {
	for _, kind := range []string{"xterm", "dumb"} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t, "")
			s.write("baton.yaml", `team: crew
sandbox: off
providers: {default: {type: script, file: script.yaml}}
agents: [{name: doer, role: Do., tools: [run_command, ask], require_approval: [run_command]}]
`)
			s.write("script.yaml", `doer:
  - calls: [{tool: ask, arguments: {question: "Which separator?", options: [comma, tab]}}]
  - calls: [{tool: run_command, arguments: {command: gate two}}]
  - calls: [{tool: run_command, arguments: {command: gate two}}]
  - text: Did it
`)
			person := s.onTerminal(kind, `stty -g > before; baton run --id r1 "Do it"; stty -g > after`)
			person.at("Your answer?", "2\n")
			person.at("Allow it?", "always\n")
			s.await("two.log", "ran")
			person.at("from now on", "y\nNo tets\x7f\x7fsts, please\n")
			person.says("» says").says(`"y" was not sent`)
			s.write("two.open", "")
			person.exits(0)

			s.holds(s.read("screen"), "Allow it?", 1)
			s.holds(s.read("two.log"), "ran", 2)
			s.holds(s.read("after"), s.read("before"), 1)
			prompts := s.baton("replay", "r1", "--prompts")
			Contains(t, prompts, "The user answered: tab\n", "│   No tests, please\n")
			s.holds(prompts, "» says", 1)
		})
	}
}

func TestACallThatComesUpInMidSentenceIsNotDecidedByIt(t *testing.T) {
	s := newSite(t, "require_approval: true")
	NoError(t, os.Remove(filepath.Join(s.dir, "one.open")))
	person := s.onTerminal("xterm", `baton run --id r1 "Do it"`)
	person.at("Allow it?", "y\n")
	person.at("✓ approved", "no need")
	person.says("say> no need")
	s.write("one.open", "")
	person.at("│ gate two", " to hurry\ny\n")
	s.await("two.log", "ran")
	person.at("» says", "and it's late")
	person.says("say> and it's late")
	s.write("two.open", "")
	person.says(`baton continue r1 "and it's late" && baton run --id r1`).exits(0)
	s.holds(s.baton("watch", "r1"), "» says  no need to hurry", 1)
}

func TestAJobInTheBackgroundLeavesTheTerminalAlone(t *testing.T) {
	s := newSite(t, "")
	person := s.onTerminal("xterm", `set -m; baton run --id r1 "Do it" & read line; echo "$line" > two.open; wait`)
	person.at("gate one", "for the shell\n")
	person.exits(0)
	s.holds(s.read("two.open"), "for the shell", 1)
	s.holds(s.baton("status", "r1"), "completed", 1)
}

func TestARunLeavesAPipeToItsOwner(t *testing.T) {
	s := newSite(t, "")
	s.write("two.open", "")
	s.onTerminal("xterm", `printf 'First\nSecond\n' | while read task; do baton run "$task"; done`).exits(0)
	runs := s.baton("status")
	Equal(t, "runs", strings.Count(runs, " completed "), 2)
}
