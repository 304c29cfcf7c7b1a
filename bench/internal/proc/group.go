// Package proc runs the processes of a trial, and reads from Linux's /proc what they and all others use.
package proc

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// grace is how long a process has to end once it is asked to.
const grace = 30 * time.Second

// Group is the processes of one trial.
type Group struct {
	ctx  context.Context
	fail context.CancelCauseFunc
	dir  string

	mu      sync.Mutex
	started []*Process
}

// NewGroup returns a group that works in dir, and a context that ends when one of its processes fails.
func NewGroup(ctx context.Context, dir string) (*Group, context.Context) {
	ctx, fail := context.WithCancelCause(ctx)
	return &Group{ctx: ctx, fail: fail, dir: dir}, ctx
}

// Command returns a command with a bare environment, so that it inherits no key, bus or tracing setting.
// It is interrupted when the group's context ends.
func (g *Group) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(g.ctx, program, args...)
	cmd.Dir, cmd.Env = g.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + g.dir, "LANG=C"}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, grace
	return cmd
}

// Process is a command that was started.
type Process struct {
	cmd   *exec.Cmd
	log   string // the file of its standard error
	ended chan struct{}
	err   error
}

// Start starts a command of the group. Its standard error goes to a file, whose end is quoted if it fails.
func (g *Group) Start(cmd *exec.Cmd) (*Process, error) {
	name := filepath.Base(cmd.Path)
	log, err := os.CreateTemp(g.dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, log: log.Name(), ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		if err := cmd.Wait(); err != nil {
			said := p.Said()
			p.err = fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(said[max(0, len(said)-2000):]))
			g.fail(p.err)
		}
	}()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.started = append(g.started, p)
	return p, nil
}

// Output runs a command of the group to its end, and returns what it printed.
func (g *Group) Output(cmd *exec.Cmd) ([]byte, error) {
	var out bytes.Buffer
	cmd.Stdout = &out
	p, err := g.Start(cmd)
	if err == nil {
		err = p.Wait()
	}
	return out.Bytes(), err
}

// Wait returns once the process has ended.
func (p *Process) Wait() error {
	<-p.ended
	return p.err
}

// Said returns what the process has written to its standard error.
func (p *Process) Said() []byte {
	said, _ := os.ReadFile(p.log)
	return said
}

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

func (g *Group) running() []*Process {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.started), func(p *Process) bool { return !p.Running() })
}

// Stop ends the processes that still run, the latest first.
func (g *Group) Stop() {
	for _, p := range slices.Backward(g.running()) {
		_ = p.cmd.Cancel() // it may have just ended
		kill := time.AfterFunc(grace, func() { _ = p.cmd.Process.Kill() })
		<-p.ended
		kill.Stop()
	}
	g.fail(nil)
}
