package acp

import (
	"sync"

	"example.com/baton/pkg/events"
)

// News is something that a program has said or done: one of the types below, or a [Call].
type News interface{ news() }

type (
	// Text is a piece of its reply, or of its reasoning.
	Text struct {
		Text    string
		Thought bool
	}
	// Context says how many tokens its context holds and can hold, and what has been spent since the last such news.
	Context struct {
		Used, Size int
		Cost       float64
	}
	// Plan is its whole plan, as a Markdown checklist.
	Plan string
	// Permission asks whether a call may run. The program waits for the answer.
	Permission struct {
		Call   Call
		Answer func(allowed bool)
	}
	// Request is a call of one of Baton's tools. The program waits for the answer.
	Request struct {
		Name, Arguments string
		Answer          func(text string, failed bool)
	}
	// Stopped is the end of a prompt. Usage, if the program tells it, is that of the whole prompt.
	Stopped struct {
		Usage events.Usage
		Err   error
	}
)

func (Text) news()       {}
func (Context) news()    {}
func (Plan) news()       {}
func (Call) news()       {}
func (Permission) news() {}
func (Request) news()    {}
func (Stopped) news()    {}

// inbox is a queue without a bound, since the connection closes if its messages are not taken at once.
type inbox struct {
	mu    sync.Mutex
	queue []News
	ready chan struct{}
}

func (in *inbox) put(n News) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.queue = append(in.queue, n)
	in.signal()
}

func (in *inbox) signal() {
	select {
	case in.ready <- struct{}{}:
	default:
	}
}

// Ready tells that there is news. Each receipt must be followed by one [Program.Next].
func (p *Program) Ready() <-chan struct{} { return p.inbox.ready }

// Next returns the oldest news, or nil.
func (p *Program) Next() News {
	in := &p.inbox
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.queue) == 0 {
		return nil
	}
	n := in.queue[0]
	in.queue = in.queue[1:]
	if len(in.queue) > 0 {
		in.signal()
	}
	return n
}
