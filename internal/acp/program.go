// Package acp drives a program that speaks the Agent Client Protocol, such as a coding assistant.
//
// A [Program] is one process with one session. All that it says, does and asks arrives as [News], in
// order, and so do its calls of Baton's tools, which an MCP server of its own serves. The package decides nothing.
package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"example.com/baton/pkg/events"
)

// Config says how to start a program.
type Config struct {
	// Run runs the process on these streams until it exits, or ctx ends.
	Run func(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (exitCode int, err error)
	Dir string // absolute
	// Server is the name under which the program gets Tools.
	Server string
	Tools  []events.ToolSpec
	// Resume is a session to go on with, if the program can, and Cost what that has been counted to cost.
	Resume string
	Cost   float64
	// Modes are those to work in, the best first. A program that has none of them stays in its own.
	Modes []string
}

// A Program is a running process with an open session.
type Program struct {
	// Title is its name and version, if it tells them.
	Title   string
	Session string

	config Config
	conn   *sdk.Connection
	tools  *toolServer
	inbox  inbox
	// listening is unset while the session opens, when a program may replay its history.
	listening atomic.Bool
	backlog   chan struct{}
	// heralds has a token for each call of Baton's tools that the program has told of, and not yet made.
	heralds chan struct{}

	mu     sync.Mutex
	calls  map[sdk.ToolCallId]*toolCall
	cost   float64   // of the session so far
	resets time.Time // of a limit that the program says is spent

	life    context.Context
	kill    context.CancelFunc
	stdin   io.Closer
	exited  chan struct{}
	exit    error // set before exited is closed
	running sync.WaitGroup
}

// Start starts a program and opens its session. ctx bounds only that: the program runs until [Program.Close].
func Start(ctx context.Context, config Config) (*Program, error) {
	p := &Program{config: config, calls: map[sdk.ToolCallId]*toolCall{}, exited: make(chan struct{}), backlog: make(chan struct{}, mostUpdates)}
	p.inbox.ready, p.heralds = make(chan struct{}, 1), make(chan struct{}, mostUpdates)
	p.life, p.kill = context.WithCancel(context.WithoutCancel(ctx))
	if err := p.launch(); err != nil {
		p.kill()
		return nil, err
	}
	if err := p.open(ctx); err != nil {
		err = p.explain(err)
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Program) launch() error {
	stdin, toProgram, err := os.Pipe() // a file, so that the process's end does not wait for a copy
	if err != nil {
		return err
	}
	fromProgram, stdout := io.Pipe()
	messages, paced := io.Pipe()
	p.stdin, p.conn = toProgram, sdk.NewConnection(p.handle, toProgram, messages)
	p.conn.SetLogger(slog.New(slog.DiscardHandler))
	context.AfterFunc(p.life, func() { _, _ = fromProgram.Close(), messages.Close() })
	p.running.Go(func() {
		p.pace(fromProgram, paced)
		_ = paced.Close()
	})
	p.running.Go(func() {
		var stderr tail
		code, err := p.config.Run(p.life, stdin, stdout, &stderr)
		p.exit = stderr.after(cmp.Or(err, fmt.Errorf("the program exited with status %d", code)))
		close(p.exited)
		_, _ = stdin.Close(), stdout.Close()
	})
	return nil
}

func (p *Program) open(ctx context.Context) error {
	hello, err := sdk.SendRequest[sdk.InitializeResponse](p.conn, ctx, sdk.AgentMethodInitialize,
		sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "baton", Version: "1"}})
	if err != nil {
		return err
	}
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("the program speaks version %d of the Agent Client Protocol, and Baton version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	if info := hello.AgentInfo; info != nil {
		p.Title = info.Name + " " + info.Version
	}
	if p.tools, err = p.serveTools(); err != nil {
		return err
	}
	server, err := p.tools.entry(p.config.Server, hello.AgentCapabilities.McpCapabilities.Http)
	if err != nil {
		return err
	}
	modes, err := p.openSession(ctx, hello.AgentCapabilities, []sdk.McpServer{server})
	if err != nil {
		return err
	}
	return p.setMode(ctx, modes)
}

func (p *Program) openSession(ctx context.Context, can sdk.AgentCapabilities, servers []sdk.McpServer) (*sdk.SessionModeState, error) {
	if id := p.config.Resume; id != "" && (can.LoadSession || can.SessionCapabilities.Resume != nil) {
		method := sdk.AgentMethodSessionLoad
		if can.SessionCapabilities.Resume != nil {
			method = sdk.AgentMethodSessionResume // the same, without a replay
		}
		old, err := sdk.SendRequest[sdk.LoadSessionResponse](p.conn, ctx, method,
			sdk.LoadSessionRequest{SessionId: sdk.SessionId(id), Cwd: p.config.Dir, McpServers: servers})
		if err == nil { // otherwise it was never saved, or on another machine
			p.Session, p.cost = id, p.config.Cost
			return old.Modes, nil
		}
	}
	fresh, err := sdk.SendRequest[sdk.NewSessionResponse](p.conn, ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: p.config.Dir, McpServers: servers})
	p.Session = string(fresh.SessionId)
	return fresh.Modes, err
}

func (p *Program) setMode(ctx context.Context, has *sdk.SessionModeState) error {
	for _, id := range p.config.Modes {
		if has != nil && slices.ContainsFunc(has.AvailableModes, func(m sdk.SessionMode) bool { return string(m.Id) == id }) {
			return p.conn.SendRequestNoResult(ctx, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: p.id(), ModeId: sdk.SessionModeId(id)})
		}
	}
	return nil
}

func (p *Program) id() sdk.SessionId { return sdk.SessionId(p.Session) }

// Prompt sets the program to work. It ends in one [Stopped], before which there must be no other prompt.
func (p *Program) Prompt(text string) {
	p.listening.Store(true)
	p.running.Go(func() {
		reply, err := sdk.SendRequest[sdk.PromptResponse](p.conn, p.life, sdk.AgentMethodSessionPrompt,
			sdk.PromptRequest{SessionId: p.id(), Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}})
		if err == nil && reply.StopReason == sdk.StopReasonRefusal {
			err = errRefusal
		}
		p.inbox.put(Stopped{Usage: usageOf(reply.Usage), Err: p.explain(err)})
	})
}

func usageOf(u *sdk.Usage) events.Usage {
	if u == nil {
		return events.Usage{}
	}
	count := func(n *int64) int { return max(0, int(*cmp.Or(n, new(int64)))) }
	// Programs differ on whether the input includes what is cached, but not on the total.
	return events.Usage{
		PromptTokens: count(new(max(u.InputTokens, u.TotalTokens-u.OutputTokens))), CompletionTokens: count(&u.OutputTokens),
		CachedTokens: count(u.CachedReadTokens), CacheWriteTokens: count(u.CachedWriteTokens),
	}
}

// Cancel asks the program to end its prompt now.
func (p *Program) Cancel() {
	p.running.Go(func() { // a program that has stopped reading must not hold its caller up
		_ = p.conn.SendNotification(p.life, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: p.id()})
	})
}

// Gone reports whether the program can no longer be spoken to.
func (p *Program) Gone() bool {
	select {
	case <-p.conn.Done():
		return true
	default:
		return false
	}
}

// Close kills the program with all its processes, and waits for their end.
func (p *Program) Close() {
	p.kill()
	_ = p.stdin.Close()
	if p.tools != nil {
		p.tools.close()
	}
	p.running.Wait()
}

// Finish lets an idle program save its session and exit, for a moment, and then closes it.
func (p *Program) Finish() {
	_ = p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(time.Second):
	}
	p.Close()
}

var errRefusal = errors.New("its model refused to go on")
