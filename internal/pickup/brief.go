package pickup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"example.com/baton/internal/saved"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// longestOpening, in bytes, stays under the 10,000 characters past which Claude Code and Codex cut a hook's output.
const longestOpening = 9500

// promptStart lets a later reader of the transcript tell Baton's prompt from the person's words.
const promptStart = "Carry on the work that Baton saved from an earlier session."

const startAnew = "call Baton's handoff tool with fresh before you note anything."

// Briefing words an entry and what has changed in the workspace since, within a budget of tokens. Constraints come on top of it.
func (d Desk) Briefing(ctx context.Context, e saved.Entry, tokens int) string {
	lead := origin(e)
	if finished(e) || stale(e, time.Now()) {
		lead += " It is finished or old: for a new task none of it applies, so " + startAnew
	}
	return Fit(tokens, e.State, lead, d.bearings(ctx, e))
}

// Prompt tells an assistant to carry an entry's work on.
func (d Desk) Prompt(ctx context.Context, e saved.Entry) string {
	return d.bounded(ctx, e, promptStart+" Look at the files that it changed before you edit them, and do not redo what is done. "+
		"Without Baton's tools, `baton show` with the handoff's name prints all of it.")
}

// Reminder is for a session whose context was summarised.
func (d Desk) Reminder(ctx context.Context, e saved.Entry) string {
	return d.bounded(ctx, e, "Baton has saved work for this workspace. Its recall tool finds the rest.")
}

// Opening is what a new session is told before the person has asked for anything.
// Of work that is finished or stale, or when the person wants a clean slate, it gives only the title.
func (d Desk) Opening(ctx context.Context, e saved.Entry, cleanSlate bool) string {
	state := "has earlier work"
	switch {
	case finished(e):
		state = "has finished work"
	case stale(e, time.Now()):
		state = "has old work"
	case !cleanSlate:
		return d.bounded(ctx, e, "Baton has saved work for this workspace, from an earlier session. What the user asks now comes first. "+
			"If they want this work carried on, keep to what follows, and do not redo what is done. "+
			"If they ask for something else, none of it applies: leave it out of your answer, and "+startAnew)
	}
	return fmt.Sprintf("Baton %s saved for this workspace: %q, of %s. It is not your task. Only if the user asks to go on with it, call Baton's resume tool. "+
		"Otherwise "+startAnew, state, events.Shorten(e.Title, 80), e.Updated.Format(time.DateOnly))
}

// bounded is a briefing of at most longestOpening bytes.
func (d Desk) bounded(ctx context.Context, e saved.Entry, lead string) string {
	lead, bearings := lead+"\n"+origin(e), d.bearings(ctx, e)
	state, whole := e.State, len(e.State.Constraints)
	// They may take most of the room, but the task has to be there too.
	for size, i := 0, 0; i < len(state.Constraints); i++ {
		size += len(state.Constraints[i]) + len("\n- ")
		if size > longestOpening*3/4 {
			state.Constraints = state.Constraints[:i]
			lead += fmt.Sprintf("\nOnly %d of its %d constraints fit here. Call Baton's resume tool for all of them before you carry it on.", i, whole)
		}
	}
	for tokens := longestOpening * 2 / 5; ; {
		text := Paragraphs(lead, Fit(tokens, state, "", bearings))
		if len(text) <= longestOpening || tokens <= handoff.Emergency.Tokens() {
			return shortened(text, longestOpening)
		}
		const bytesAToken = 4
		tokens = max(tokens-max((len(text)-longestOpening)/bytesAToken, tokens/10), handoff.Emergency.Tokens())
	}
}

func origin(e saved.Entry) string {
	return fmt.Sprintf("Handoff %q, saved %s.", e.Name, e.Updated.Format(time.RFC3339))
}

// bearings tells of the workspace as it is now, and of other recent work that was set aside in it.
func (d Desk) bearings(ctx context.Context, e saved.Entry) string {
	const mostFiles = 15
	var lines []string
	// A shell can change a file, and leave no edit in the transcript.
	unnamed := slices.DeleteFunc(slices.Sorted(maps.Keys(e.Uncommitted)), func(name string) bool { return slices.Contains(e.State.ImportantFiles, name) })
	if len(unnamed) > mostFiles {
		unnamed = append(unnamed[:mostFiles], fmt.Sprintf("and %d more", len(unnamed)-mostFiles))
	}
	if len(unnamed) > 0 {
		lines = append(lines, "Also uncommitted when it was saved: "+strings.Join(unnamed, ", "))
	}
	all, _ := d.store.List(ctx, d.dir) // only for a hint
	all = slices.DeleteFunc(all, func(other saved.Entry) bool {
		return !strings.HasPrefix(other.Name, e.Name+"@") || other.Title == e.Title || stale(other, time.Now())
	})
	if len(all) > 0 {
		lines = append(lines, fmt.Sprintf("Other recent work was set aside, the latest as %q. Baton's list tool shows it, and resume takes its name.", all[0].Name))
	}
	return Paragraphs(workspace.Describe(workspace.VerifyAll(ctx, d.dir, e.State, e.Uncommitted)), strings.Join(lines, "\n"))
}

// Fit puts a state, and what must be said about it, into a budget of tokens. Constraints come first, and on top of it.
func Fit(budget int, s handoff.State, origin, warnings string) string {
	origin, warnings = Clipped(origin, budget/3), Clipped(warnings, budget/3)
	const gaps = 8 // between the paragraphs
	room := budget - handoff.EstimateTokens(origin) - handoff.EstimateTokens(warnings) - gaps

	constraints := section("Constraints", s.Constraints)
	s.Constraints = nil
	// Where no model has sorted them into fields, the person's words are the constraints, so they get room before any other note.
	var requests []string
	s.Notes = slices.DeleteFunc(slices.Clone(s.Notes), func(n handoff.Note) bool {
		if n.Title == requestTitle && n.Text != s.Task {
			requests = append(requests, n.Text)
		}
		return n.Title == requestTitle || n.Title == replyTitle && n.Text == s.Summary
	})
	view := func(tokens int) handoff.View {
		return s.View(handoff.ViewOptions{Tokens: tokens, AllConstraints: true})
	}
	said := fitRequests(requests, max(room/2, room-view(room).Tokens))
	return Paragraphs(origin, constraints, said, view(room-handoff.EstimateTokens(said)).Text, warnings)
}

// fitRequests shortens the longest requests, and failing that leaves out the oldest. Those that state a rule keep up to half of the places.
func fitRequests(requests []string, budget int) string {
	const shortest, bullet, forHeading = 60, 3, 30 // in tokens
	var sizes []int
	for _, request := range requests {
		sizes = append(sizes, handoff.EstimateTokens(request))
	}
	cost := func(each int) (sum int) {
		for _, size := range sizes {
			sum += min(size, each) + bullet
		}
		return forHeading + sum
	}
	heading := "What the user said besides the task, in order"
	kept, rules := slices.Clone(requests), map[string]bool{}
	for len(kept) > 0 && cost(shortest) > budget {
		i := max(0, slices.IndexFunc(kept[:(len(kept)+1)/2], func(request string) bool {
			rules[request] = rules[request] || rule.MatchString(request)
			return !rules[request]
		}))
		kept, sizes = slices.Delete(kept, i, i+1), slices.Delete(sizes, i, i+1)
		heading = fmt.Sprintf("%d of the user's %d further messages, in order; the recall tool finds the others", len(kept), len(requests))
	}
	each := sort.Search(budget, func(each int) bool { return cost(each+1) > budget })
	var items []string
	for _, request := range kept {
		items = append(items, Clipped(request, each))
	}
	return section(heading, items)
}

func section(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "## " + heading + "\n- " + strings.Join(items, "\n- ")
}

// Clipped cuts the middle out of a text that is over the budget.
func Clipped(text string, tokens int) string {
	const mark = " … "
	if handoff.EstimateTokens(text) <= tokens {
		return text
	}
	head, tail, _ := handoff.Clip(text, tokens-handoff.EstimateTokens(mark))
	return head + mark + tail
}

// Paragraphs joins those of the texts that are not blank.
func Paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if strings.TrimSpace(text) != "" {
			kept = append(kept, strings.TrimSpace(text))
		}
	}
	return strings.Join(kept, "\n\n")
}
