//go:build linux

package chaos

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
)

// process is a child that can be killed and started again. Only the test's own goroutine uses it.
type process struct {
	spec
	t testing.TB
	// onReady, if set, gets the fields of the line with which each start reports.
	onReady func(fields []string)

	cmd    *exec.Cmd
	ready  chan struct{}
	exited chan struct{}
}

func (p *process) logPath() string { return filepath.Join(p.Folder, p.Name+".log") }

// start does not wait for the child: it may need a bus that is away.
func (p *process) start() {
	p.t.Helper()
	log := Must(os.OpenFile(p.logPath(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))(p.t)
	defer log.Close()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), childVariable+"="+string(Must(json.Marshal(p.spec))(p.t)))
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // also when the test itself is killed
	stdout := Must(cmd.StdoutPipe())(p.t)
	NoError(p.t, cmd.Start())
	ready, exited := make(chan struct{}), make(chan struct{})
	p.cmd, p.ready, p.exited = cmd, ready, exited
	go func() {
		defer close(exited)
		if line, err := bufio.NewReader(stdout).ReadString('\n'); err == nil {
			if p.onReady != nil {
				p.onReady(strings.Fields(line))
			}
			close(ready)
		}
		_ = cmd.Wait() // it is always killed
	}()
}

func (p *process) awaitReady() {
	p.t.Helper()
	select {
	case <-p.ready:
	case <-p.exited:
		p.t.Fatalf("%s ended as it started:\n%s", p.Name, p.lastWords())
	case <-time.After(patience):
		p.t.Fatalf("%s was not ready within %v:\n%s", p.Name, patience, p.lastWords())
	}
}

func (p *process) dead() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) } // it may be dead already

func (p *process) kill() {
	if p.dead() && p.cmd.ProcessState.Exited() {
		p.t.Errorf("%s ended by itself:\n%s", p.Name, p.lastWords())
	}
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) lastWords() string {
	log, _ := os.ReadFile(p.logPath())
	return string(log[max(0, len(log)-2000):])
}
