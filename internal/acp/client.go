package acp

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// The SDK closes a connection at 1,024 waiting notifications, or a line of 10 MiB.
const (
	mostUpdates   = 256
	longestUpdate = 9 << 20
	longestLine   = 256 << 20
)

// pace passes a program's messages on no faster than they are handled. It drops stray lines, and updates that are too long.
func (p *Program) pace(from io.Reader, to io.Writer) {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		var message struct{ Method string }
		if json.Unmarshal(lines.Bytes(), &message) != nil {
			continue
		}
		if message.Method == sdk.ClientMethodSessionUpdate {
			if len(lines.Bytes()) > longestUpdate {
				continue
			}
			select {
			case p.backlog <- struct{}{}:
			case <-p.life.Done():
				return
			}
		}
		if _, err := io.WriteString(to, lines.Text()+"\n"); err != nil {
			return
		}
	}
}

// handle serves the program's messages. Files and terminals are not offered: it uses its own, in the sandbox.
func (p *Program) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	switch method {
	case sdk.ClientMethodSessionUpdate:
		<-p.backlog
		var n sdk.SessionNotification
		if p.listening.Load() && json.Unmarshal(params, &n) == nil {
			p.update(n.Update)
		}
		return nil, nil
	case sdk.ClientMethodSessionRequestPermission:
		var request sdk.RequestPermissionRequest
		if err := json.Unmarshal(params, &request); err != nil {
			return nil, sdk.NewInvalidParams(err.Error())
		}
		return sdk.RequestPermissionResponse{Outcome: outcome(request.Options, p.permitted(ctx, request.ToolCall))}, nil
	}
	return nil, sdk.NewMethodNotFound(method)
}

func (p *Program) update(u sdk.SessionUpdate) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		p.inbox.put(Text{Text: u.AgentMessageChunk.Content.Text.Text})
	case u.AgentThoughtChunk != nil && u.AgentThoughtChunk.Content.Text != nil:
		p.inbox.put(Text{Text: u.AgentThoughtChunk.Content.Text.Text, Thought: true})
	case u.ToolCall != nil:
		p.changed(u.ToolCall)
	case u.ToolCallUpdate != nil:
		p.changed(u.ToolCallUpdate)
	case u.Plan != nil:
		p.inbox.put(checklist(u.Plan.Entries))
	case u.UsageUpdate != nil:
		p.used(u.UsageUpdate)
	}
}

func checklist(entries []sdk.PlanEntry) Plan {
	var lines []string
	for _, e := range entries {
		box := "- [ ] "
		if e.Status == sdk.PlanEntryStatusCompleted {
			box = "- [x] "
		}
		lines = append(lines, box+strings.Join(strings.Fields(e.Content), " "))
	}
	return Plan(strings.Join(lines, "\n"))
}

func (p *Program) used(u *sdk.SessionUsageUpdate) {
	news := Context{Used: max(0, int(u.Used)), Size: int(u.Size)}
	if u.Cost != nil && u.Cost.Amount > 0 {
		if u.Cost.Amount < p.cost { // it was killed before it saved its sum, and counts anew
			p.cost = 0
		}
		news.Cost, p.cost = u.Cost.Amount-p.cost, u.Cost.Amount
	}
	var limit struct {
		Status   string
		ResetsAt int64
	}
	if u.Meta.Get("_claude/rateLimit", &limit) == nil && limit.Status == "rejected" {
		p.resets = time.Unix(limit.ResetsAt, 0)
	}
	p.inbox.put(news)
}

// permitted waits for the answer to a request for permission. Baton's own tools have their own approvals.
func (p *Program) permitted(ctx context.Context, asked sdk.ToolCallUpdate) bool {
	p.mu.Lock()
	c := p.merged(asked)
	call, skipped := c.summary(p.config.Dir), p.skips(c)
	p.mu.Unlock()
	if skipped {
		return true
	}
	answer := make(chan bool, 1)
	p.inbox.put(Permission{Call: call, Answer: func(allowed bool) { answer <- allowed }})
	select {
	case allowed := <-answer:
		return allowed
	case <-ctx.Done():
	case <-p.life.Done():
	}
	return false
}

// outcome picks an option by its kind, since ids differ. An answer holds for one call: Baton keeps its own permits.
func outcome(options []sdk.PermissionOption, allowed bool) sdk.RequestPermissionOutcome {
	kinds := []sdk.PermissionOptionKind{sdk.PermissionOptionKindRejectOnce}
	if allowed {
		kinds = []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways}
	}
	for _, kind := range kinds {
		if i := slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
			return sdk.NewRequestPermissionOutcomeSelected(options[i].OptionId)
		}
	}
	return sdk.NewRequestPermissionOutcomeCancelled()
}
