package run

import (
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// Surroundings is what a prompt needs that the log does not hold.
type Surroundings struct {
	Window   int
	Tools    []events.ToolSpec
	Memories []string
	Drift    string
	// Instructions are the repository's rules, the most general first.
	Instructions []Instructions
	// ToolNotes are what the servers of the agent's tools say of them.
	ToolNotes []string
	// Bearings are lines on the place of work, the most needed first.
	Bearings []string
}

// Prompt renders the start of every request of b's turn. What seldom changes
// comes first, in the system message, so that a provider's cache outlasts the turn.
func (r Rules) Prompt(b *Branch, s Surroundings) events.Prompt {
	if learnt := b.Progress.Windows[b.Agent]; learnt > 0 {
		s.Window = min(s.Window, learnt)
	}
	// A small model leans to the tools that it read last, so those that end its turn stand there.
	own := r.Specs(b, s.Window)
	slices.Reverse(own)
	p := events.Prompt{System: r.system(b), Tools: slices.Concat(s.Tools, own), Window: s.Window, Drift: s.Drift}
	p.Threshold = share(r.Team.Triggers.Context)
	// Tools and constraints are always shown whole.
	room := b.budget(s.Window, p.Threshold) - Estimate(Opening(events.Prompt{Tools: p.Tools})) - handoff.EstimateTokens(strings.Join(b.State.Constraints, "\n- "))
	left := func() int { return room - handoff.EstimateTokens(p.System) - handoff.EstimateTokens(p.User) }
	if len(s.Instructions) > 0 {
		p.System += "\n\n" + instructionsText(s.Instructions, left()/3)
		p.Instructions = pathsOf(s.Instructions)
	}
	if len(s.ToolNotes) > 0 {
		p.System += "\n\n# About your tools" + excerpt(strings.Join(s.ToolNotes, "\n\n"), left()/8)
	}
	p.User = b.conversationText(left() / 3)
	p.User += b.background(s, left()) + "\n\n" + r.opener(b)

	// The view gets half of the room that is left, and the turn's own work the other half.
	const least = 100
	options := handoff.ViewOptions{Protocol: r.Team.Protocol, Tokens: max(least, left()/2), AllConstraints: true}
	if b.Turn.Cause != "" {
		options.Protocol = handoff.HybridState
	}
	view := b.viewedState().View(options)
	p.User = strings.TrimRight(view.Text, "\n") + p.User
	p.Facts, p.Shown = view.Facts, view.Shown
	return p
}

// background is what follows the view of the state. Each part gets a share of the room.
func (b *Branch) background(s Surroundings, room int) string {
	const least = 40
	part := max(least, room/10)
	var text string
	if len(b.Progress.Turns) > 0 {
		text += bullets("\n\n## Earlier turns, oldest first", pastLines(b.Progress.Turns, part))
	}
	if goal := b.Progress.Scope.Goal; goal != "" {
		text += "\n\nYours is one of several parallel parts of this larger task:" + excerpt(goal, part/2)
	}
	if len(s.Memories) > 0 {
		text += "\n\nWhat you chose to remember from earlier runs:" + excerpt("- "+strings.Join(s.Memories, "\n- "), part)
	}
	text += bullets("\n\n## Where you work", within(s.Bearings, part))
	// A summary may claim work that was never done, and the next model believes it.
	if e := b.State.Evidence; len(s.Bearings) > 0 && b.Progress.Hops > 1 && len(e.Written)+len(e.Commands) == 0 {
		text += "\n- The runtime has seen no file written and no command run so far. Check any claim of such work."
	}
	if s.Drift != "" {
		text += "\n" + excerpt(s.Drift, part)
	}
	return text
}

// opener ends the prompt with what to do now, since a model acts on what it read last.
// Without its role there, a small model does the whole task at once.
func (r Rules) opener(b *Branch) string {
	const roleTokens = 60
	text := "It is your turn, " + b.Agent + "."
	if b.Turn.Cause != "" && b.State.From == b.Agent {
		text = "You wrote this ledger yourself before your context was cleared. Go on from it, and do not repeat what is done or already found."
	}
	text += " Do only your part of the task." + excerpt(r.Agent.Role, roleTokens)
	if r.WorksOnFiles() {
		text += "\nNothing is read, written or tested except by a tool call."
	}
	return text
}

// within returns the first lines, as many as fit.
func within(lines []string, room int) []string {
	for i, line := range lines {
		room -= handoff.EstimateTokens(line)
		if room < 0 {
			return lines[:i]
		}
	}
	return lines
}

const (
	ledger = `# How the team works
The work is kept in a ledger, which the first message shows. Obey every constraint in it.`
	writeItDown = `
Later agents see only the ledger, never your messages or tool results. So write down each rule and fact that they will need, with exact names and values.
The ledger keeps what it has: give only what is new, and leave other fields out.`
)

func (r Rules) system(b *Branch) string {
	var s strings.Builder
	fmt.Fprintf(&s, "You are %s, an agent of the team %s.", b.Agent, r.Team.Name)
	if role := strings.TrimSpace(r.Agent.Role); role != "" {
		s.WriteString("\nYour role: " + role)
	}
	s.WriteString("\n\n" + ledger)
	if len(r.Agent.Handoffs) > 0 || len(r.Agent.FanOut) > 0 || !b.IsMain() {
		s.WriteString(writeItDown)
	}
	if len(r.Agent.Tools) > 0 {
		s.WriteString("\nDo the work with your tools first, and report only what they showed.")
	}
	if r.Asks {
		s.WriteString("\nIf you need something that only the user knows, call ask. A question in plain text or in a handoff gets no answer.")
	}
	var targets []string
	for _, name := range r.Agent.Handoffs {
		next, _ := r.Team.Agent(name)
		targets = append(targets, strings.TrimSuffix(name+": "+Title(next.Role), ": "))
	}
	s.WriteString(bullets("\nWhen your part is done, call handoff to one of:", targets))
	if r.mayFinish(b) {
		s.WriteString("\nWhen your task is done, call finish.")
	}
	if len(r.Agent.Requires) > 0 {
		s.WriteString("\nYour handoff must have: " + strings.Join(r.Agent.Requires, ", ") + ".")
	}
	if r.Agent.Output != nil {
		s.WriteString("\nThat call must have a result, in the shape that it describes. A program reads it, so plain text will not do.")
	}
	s.WriteString(bullets("\nPaths:", r.pathRules(b)))
	return s.String()
}

func (r Rules) pathRules(b *Branch) []string {
	ownership := r.Ownership(b)
	rules := PathRules(ownership, b.Progress.Scope, b.Agent)
	var lines []string
	if owns := r.Owns(b); len(owns) > 0 {
		lines = append(lines, "You own "+strings.Join(owns, ", "))
	}
	for _, o := range append(rules.Siblings, rules.Others...) {
		lines = append(lines, fmt.Sprintf("Only %s writes %s", o.Name, strings.Join(o.Patterns, ", ")))
	}
	for _, z := range ownership.Zones {
		words := "one writer at a time"
		switch {
		case z.Words != "":
			words = z.Words + " (" + words + ")"
		case z.Rule == team.AppendOnly:
			words = "only append to it"
		case z.Rule == team.CoordinatorOnly:
			words = "only " + ownership.Coordinator + " writes it"
		}
		lines = append(lines, z.Path+": "+words)
	}
	return lines
}
