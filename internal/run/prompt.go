package run

import (
	"fmt"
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
}

// Prompt renders the start of every request of b's turn.
func (r Rules) Prompt(b *Branch, s Surroundings) events.Prompt {
	if learnt := b.Progress.Windows[b.Agent]; learnt > 0 {
		s.Window = min(s.Window, learnt)
	}
	p := events.Prompt{System: r.system(b), Tools: append(r.Specs(b), s.Tools...), Window: s.Window, Drift: s.Drift}
	whole := b.budget(s.Window, share(r.Team.Triggers.Context))
	var extra string
	if goal := b.Progress.Scope.Goal; goal != "" {
		extra += "\n\nYours is one of several parallel parts of this larger task:" + excerpt(goal, whole/20)
	}
	if len(s.Memories) > 0 {
		extra += "\n\nWhat you chose to remember from earlier runs:" + excerpt("- "+strings.Join(s.Memories, "\n- "), whole/10)
	}
	if s.Drift != "" {
		extra += "\n" + excerpt(s.Drift, whole/10)
	}
	// The view gets half of the room that is left, and the turn's own work the other half.
	const least = 100
	room := whole - Estimate(Opening(p)) - handoff.EstimateTokens(extra) - handoff.EstimateTokens(strings.Join(b.State.Constraints, "\n- "))
	options := handoff.ViewOptions{Protocol: r.Team.Protocol, Tokens: max(least, room/2), AllConstraints: true}
	if b.Turn.Cause != "" {
		options.Protocol = handoff.HybridState
	}
	view := b.State.View(options)
	p.User, p.Facts, p.Shown = strings.TrimRight(view.Text, "\n")+extra, view.Facts, view.Shown
	return p
}

func (r Rules) system(b *Branch) string {
	var s strings.Builder
	fmt.Fprintf(&s, "You are %s, an agent of the team %s.\nYour role: %s\n\n", b.Agent, r.Team.Name, strings.TrimSpace(r.Agent.Role))
	s.WriteString("The next agent sees only the recorded state, which keeps all that it has: give just your new facts, and a rationale with each decision. Obey every constraint.")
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
