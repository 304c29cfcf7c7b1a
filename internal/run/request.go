package run

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
)

const (
	// maxDensity is a little over what a tokenizer of one token a byte gives.
	maxDensity = 4
	// framing is what a chat template adds to each message or tool.
	framing = 6
)

// Request returns what the model is sent next. It depends on the log alone, so it can be shown again later.
func (b *Branch) Request() provider.Request {
	t := &b.Turn
	if t.Trigger != nil {
		return b.wrapupRequest()
	}
	r := b.opening(t.Prompt.Tools)
	// The whole turn is rendered for each call, so its lists are made once.
	count := 0
	for i := range t.Steps {
		count += len(t.Steps[i].Calls)
	}
	calls := make([]provider.Call, count)
	r.Messages = slices.Grow(r.Messages, len(t.Steps)+count)
	heard := 0
	for i := range t.Steps {
		step := &t.Steps[i]
		r.Messages = step.appendMessages(appendSaid(r.Messages, t.Messages[heard:step.Heard]), calls[:0:len(step.Calls)])
		heard, calls = step.Heard, calls[len(step.Calls):]
	}
	r.Messages = appendSaid(r.Messages, t.unheard())
	return r
}

// Origin tells a provider without a memory where in the run it is.
func (b *Branch) Origin() provider.Origin {
	return provider.Origin{Agent: b.Agent, Task: b.State.Task, Replies: b.Progress.Replies[b.Agent], Summary: b.Turn.Arrived.Summary}
}

func (b *Branch) opening(specs []events.ToolSpec) provider.Request {
	r := Opening(events.Prompt{System: b.Turn.Prompt.System, User: b.Turn.Prompt.User, Tools: specs})
	r.Origin = b.Origin()
	return r
}

// Opening returns the first request of a turn with that prompt.
func Opening(p events.Prompt) provider.Request {
	r := provider.Request{Messages: []provider.Message{{Role: provider.System, Content: p.System}, {Role: provider.User, Content: p.User}}}
	for _, s := range p.Tools {
		r.Tools = append(r.Tools, provider.Tool(s))
	}
	return r
}

// appendMessages adds a step as the model sees it: its reply, then an answer to every call. Room, which may be nil, takes the reply's calls.
func (s *Step) appendMessages(list []provider.Message, room []provider.Call) []provider.Message {
	if s.Reply.Correction != "" {
		return append(list,
			provider.Message{Role: provider.Assistant, Content: cmp.Or(strings.TrimSpace(excerpt(s.Reply.Content, 200)), "(nothing)")},
			provider.Message{Role: provider.User, Content: "Your reply could not be used: " + s.Reply.Correction + "\nTry again."})
	}
	reply := len(list)
	list = append(list, provider.Message{Role: provider.Assistant, Content: s.Reply.Content, Opaque: s.Reply.Opaque})
	if len(s.Calls) == 0 {
		return list
	}
	list[reply].Calls = room
	for _, c := range s.Calls {
		call, result := provider.Call{ID: cmp.Or(c.Ref, c.ID), Name: c.Name, Arguments: c.Arguments}, Shown(c.Result)
		if c.Proposed != nil {
			call.Arguments = *c.Proposed
			result = "[A person changed the arguments. The call was made with " + abridged(c.Arguments, 500) + "]\n" + result
		}
		list[reply].Calls = append(list[reply].Calls, call)
		list = append(list, provider.Message{Role: provider.ToolResult, CallID: call.ID, Content: result})
	}
	// Advice goes with the last result, since some servers refuse a user message straight after one.
	for _, advice := range s.Advice {
		list[len(list)-1].Content += "\n\n[From the runtime, not part of the result]\n" + advice.Text
	}
	return list
}

// Shown returns a call's result in the words that the model gets.
func Shown(f *events.ToolFinished) string {
	switch {
	case f == nil:
		return "Error: not run"
	case f.Success:
		return cmp.Or(f.Output, "(no output)")
	}
	return strings.TrimSpace("Error: " + f.Error + "\n" + f.Output)
}

// Estimate returns a cautious size of a request, in tokens.
func Estimate(r provider.Request) int {
	n := estimate(r.Messages...)
	for _, tool := range r.Tools {
		n += framing + handoff.EstimateTokens(tool.Name+" "+tool.Description) + handoff.EstimateTokens(string(tool.Parameters))
	}
	return n
}

func estimate(messages ...provider.Message) int {
	n := 0
	for _, m := range messages {
		n += framing + handoff.EstimateTokens(m.Content)
		for _, c := range m.Calls {
			n += framing + handoff.EstimateTokens(c.ID+c.Name) + handoff.EstimateTokens(c.Arguments)
		}
	}
	return n
}

// latestMessages returns what the next request has on top of the one before: the reply, and all that followed it.
func (t *Turn) latestMessages() []provider.Message {
	return appendSaid(t.lastStep().appendMessages(nil, nil), t.unheard())
}

// nextEstimate returns the [Estimate] of the next request. The latest reply
// records that of the request before, so a long turn is not measured again at each call.
func (b *Branch) nextEstimate() int {
	t := &b.Turn
	if len(t.Steps)+len(t.Messages) == 0 && t.Trigger == nil {
		return t.opening
	}
	last := t.lastStep()
	if len(t.Steps) == t.Retried || t.Trigger != nil || last.Reply.Estimate == 0 {
		return Estimate(b.Request())
	}
	return last.Reply.Estimate + estimate(t.latestMessages()...)
}

// NextSize returns how many tokens the next request is expected to take: what
// the provider counted last time, and an estimate of what has come since.
func (b *Branch) NextSize() int {
	last := b.Turn.lastStep()
	if last == nil || b.Turn.Trigger != nil || last.Reply.Usage.PromptTokens == 0 {
		return int(float64(b.nextEstimate()) * b.density())
	}
	messages := b.Turn.latestMessages()
	reply := max(last.Reply.Usage.CompletionTokens, int(float64(estimate(messages[0]))*b.density()))
	// A server that drops messages silently counts only what is left, so its count has a floor.
	before := max(last.Reply.Usage.PromptTokens, last.Reply.Estimate*2/3)
	return before + reply + int(float64(estimate(messages[1:]...))*b.density())
}

func (b *Branch) density() float64 { return max(1, b.Progress.Density[b.Agent]) }

func (b *Branch) raiseDensity(to float64) {
	to = min(maxDensity, math.Ceil(to*20)/20)
	if to > b.density() {
		b.Progress.Density = with(b.Progress.Density, b.Agent, to)
	}
}

// overflowed learns from a request that did not fit. Either the window is
// smaller than was thought, or the model counts more tokens than were estimated.
func (b *Branch) overflowed(told int) {
	const smallestWindow = 4096 // that is assumed without being told
	t := &b.Turn
	t.Overflow = true
	if t.Prompt == nil {
		return
	}
	prompt := *t.Prompt
	switch window := cmp.Or(told, max(smallestWindow, b.NextSize()*9/10)); {
	case window < prompt.Window:
		prompt.Window, t.Prompt = window, &prompt
		b.Progress.Windows = with(b.Progress.Windows, b.Agent, window)
	case b.density() < maxDensity:
		b.raiseDensity(2 * b.density())
	default:
		t.Cramped = true
		return
	}
	b.Progress.Trail = nil // the same state in a smaller prompt is no cycle
}

// budget returns a share of a window, in estimated tokens.
func (b *Branch) budget(window int, share float64) int {
	return int(share * float64(window) / b.density())
}

// OutputBudget returns how many tokens of a call's result the model is shown.
// The results of one reply must fit a fresh context, with room to go on.
func (r Rules) OutputBudget(b *Branch) int {
	const least, most = 100, 8000
	t := &b.Turn
	if t.Prompt == nil {
		return most / 4
	}
	room := b.budget(t.Prompt.Window, share(r.Team.Triggers.Context)) - t.opening
	return min(most, max(least, room*2/3/max(1, len(t.lastStep().Calls))))
}

// cannotFit returns the cause if not even a fresh context fits the window.
func (b *Branch) cannotFit() string {
	t := &b.Turn
	if t.Prompt == nil || len(t.Steps) > 0 {
		return ""
	}
	// The estimate errs high, so only a clear excess is refused without asking the provider.
	if t.opening*3/4 > t.Prompt.Window || t.Cramped {
		return fmt.Sprintf("the constraints cannot fit the context window of %s: with its role and tools they need about %d tokens, and the window has %d",
			b.Agent, t.opening, t.Prompt.Window)
	}
	return ""
}

// Replied returns the event data for a model's reply to the request.
func (r Rules) Replied(b *Branch, request provider.Request, reply provider.Reply) events.ModelReplied {
	d := events.ModelReplied{
		Model: reply.Model, Content: reply.Content, Opaque: reply.Opaque, Estimate: b.nextEstimate(), Correction: reply.Unusable, Heard: len(b.Turn.Messages),
		Usage: events.Usage{
			PromptTokens: reply.PromptTokens, CompletionTokens: reply.CompletionTokens,
			CachedTokens: reply.CachedTokens, CacheWriteTokens: reply.CacheWriteTokens,
		},
	}
	if d.Correction != "" {
		return d
	}
	for i, c := range reply.Calls {
		call := events.Call{ID: b.NextCallID(i + 1), Name: c.Name, Arguments: c.Arguments}
		// A model may use an id again, and some servers refuse a request that has one twice.
		inRequest := slices.ContainsFunc(request.Messages, func(m provider.Message) bool { return m.CallID == c.ID })
		inReply := slices.ContainsFunc(d.Calls, func(earlier events.Call) bool { return earlier.Ref == c.ID })
		if !inRequest && !inReply {
			call.Ref = c.ID
		}
		d.Calls = append(d.Calls, call)
	}
	if len(d.Calls) > 0 || b.Turn.Trigger != nil {
		return d
	}
	if strings.TrimSpace(d.Content) == "" {
		d.Correction = "it was empty"
	} else if _, err := r.route(b, handoff.Update{Summary: d.Content}); err != nil {
		d.Correction = err.Error() + "; give that in a tool call"
	}
	return d
}
