package run

import (
	"fmt"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// nextForProgram is Next for an agent that is a command or a function, which start runs.
func (r Rules) nextForProgram(b *Branch, start Action) Action {
	t := &b.Turn
	var c *Call
	if step := t.lastStep(); step != nil && step.byProgram() {
		c = step.Calls[0]
	} else if left := t.nextCall(); left != nil { // a model asked for it, before the team file was changed
		if left.Started {
			return cutOff(left)
		}
		return refuse(left, notRun+"%s is no longer a model", b.Agent)
	}
	var update handoff.Update
	if c != nil && c.Result != nil && c.Result.Update != nil {
		// The fold has merged its facts. Retiring an item twice would be an error.
		update = *c.Result.Update
		update.Retire = nil
	}
	switch {
	case c != nil && c.Result == nil && c.Name == FunctionCall:
		return start
	case c != nil && c.Result == nil && len(t.Steps) > t.Retried:
		return cutOff(c)
	case c != nil && c.Result != nil && c.Result.Success && (len(t.Steps) > t.Retried || r.usable(b, update)):
		return r.EndWith(b, update, t.heard())
	case (len(t.Steps) == t.Retried || c == nil) && t.Request != nil:
		return r.announce(b, End{State: b.State})
	case len(t.Steps) == t.Retried || c == nil:
		return start
	}
	cause := fmt.Sprintf("%s failed: %s", b.Agent, Shown(c.Result))
	if r.Agent.OnError == "" {
		return fail(b, "%s", cause)
	}
	if t.Trigger == nil {
		return Record{events.Trigger{Kind: events.ErrorsTrigger, Detail: c.Result.Error}}
	}
	state, _ := b.State.Merge(handoff.Update{Reason: b.Agent + " failed", Summary: cause, Errors: t.Failures}, b.Agent, b.Progress.Fixed)
	if t.Request != nil && t.Request.To != "" {
		return End{State: state, To: r.requestedTarget(b), Cause: events.RequestTrigger}
	}
	return End{State: state, To: r.Agent.OnError, Cause: events.ErrorsTrigger}
}

// byProgram reports whether the step is a program's or a function's run, and not a model's reply.
func (s *Step) byProgram() bool { return len(s.Calls) > len(s.Reply.Calls) }

// usable reports whether a program's output from before a retry can carry the work on. If not, the program runs again.
func (r Rules) usable(b *Branch, output handoff.Update) bool {
	_, err := r.route(b, output)
	return err == nil && !output.Failed
}
