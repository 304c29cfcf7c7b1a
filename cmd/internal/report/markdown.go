package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"example.com/baton/cmd/internal/progress"
	"example.com/baton/internal/providertype"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// cellLength is how much of a text a table shows. The JSON has all of it.
const cellLength = 160

// Markdown writes the report for people. Text from tasks, models and tools stays text.
func (r Report) Markdown() string {
	var p page
	p.heading(1, "Run report: "+run.Title(r.Task))
	p.table([]string{"Run", "Team", "Status", "Provider", "Model", "Tokens", "Cost", "Time"}, [][]string{{
		r.ID, r.Team, string(r.Status), cmp.Or(r.Provider, "none"), cmp.Or(r.Model, "none"),
		strconv.Itoa(r.Usage.Tokens()) + progress.Cached(r.Usage), strconv.FormatFloat(r.Usage.Cost, 'f', 4, 64), fmt.Sprintf("%.1f s", r.Seconds),
	}})
	switch {
	case r.Provider == providertype.Script || r.Provider == providertype.Echo:
		p.paragraph("No model ran: the replies came from the " + r.Provider + " provider.")
	case r.Provider == "" && r.Status == events.Completed:
		p.paragraph("No model ran in Baton: Echo answered, or your own code did.")
	}
	for _, s := range [][2]string{{"Task", r.Task}, {"Output", r.Output}, {"Result", progress.JSON(r.Result)}, {"Error", r.Error}} {
		if s[1] != "" {
			p.heading(2, s[0])
			p.block(s[1])
		}
	}
	r.writeConversation(&p)
	r.writeHandoffs(&p)
	var decisions [][]string
	for _, d := range r.Decisions {
		decisions = append(decisions, []string{d.Decision, d.Rationale, d.By})
	}
	if len(decisions) > 0 {
		p.heading(2, "Decisions")
		p.table([]string{"Decision", "Rationale", "By"}, decisions)
	}
	p.section("Constraints", r.Constraints)
	p.section("Risks", r.Risks)
	p.section("Next steps", r.NextSteps)
	p.section("Files created or changed", r.Files)
	r.writeCommands(&p)
	r.writeTurns(&p)
	return p.String()
}

func (r Report) writeHandoffs(p *page) {
	if len(r.Handoffs) == 0 {
		return
	}
	var rows [][]string
	for i, h := range r.Handoffs {
		why, held := cmp.Or(h.Reason, h.Summary), "not yet taken"
		if h.Trigger != "" {
			why = string(h.Trigger) + " trigger: " + why
		}
		if h.View != nil {
			held = fmt.Sprintf("%d of %d", h.View.Facts, h.Facts)
		}
		rows = append(rows, []string{strconv.Itoa(i + 1), h.From + " → " + onBranch(h.To, h.Branch), strconv.Itoa(h.Tokens), held, events.Shorten(why, cellLength)})
	}
	p.heading(2, "Handoff flow")
	p.table([]string{"No.", "Handoff", "Tokens", "Facts in the receiver's view", "Why"}, rows)
	p.paragraph("Tokens is the estimated size of the whole state.")
}

func (r Report) writeCommands(p *page) {
	if len(r.Commands) > 0 {
		p.heading(2, "Commands")
	}
	for i, c := range r.Commands {
		p.heading(3, fmt.Sprintf("Command %d, by %s", i+1, c.Agent))
		p.block(c.Command.Command)
		p.items([]string{"Folder: " + c.Cwd, "Exit code: " + strconv.Itoa(c.ExitCode)})
		for _, stream := range [][2]string{{"stdout", c.Stdout}, {"stderr", c.Stderr}} {
			if stream[1] == "" {
				p.paragraph(stream[0] + ": empty")
				continue
			}
			p.paragraph(stream[0] + ":")
			p.block(stream[1])
		}
	}
}

func (r Report) writeTurns(p *page) {
	if len(r.Turns) > 0 {
		p.heading(2, "Tool execution")
	}
	for i, t := range r.Turns {
		p.heading(3, fmt.Sprintf("Turn %d: %s, %s", i+1, onBranch(t.Agent, t.Branch), cmp.Or(t.Outcome, "not ended")))
		var rows [][]string
		for _, c := range t.Calls {
			success, result := "", "no result yet"
			if c.result != nil {
				success, result = strconv.FormatBool(c.result.Success), c.result.Result
			}
			if c.result != nil && c.result.Error != nil {
				result = *c.result.Error
			}
			arguments := cmp.Or(c.Metadata.RawArguments, string(c.Arguments))
			rows = append(rows, []string{c.CallID, c.Name, events.Shorten(arguments, cellLength), success, events.Shorten(result, cellLength)})
		}
		if len(rows) > 0 {
			p.table([]string{"call_id", "tool_name", "arguments", "success", "result or error"}, rows)
		}
		for _, cause := range t.ModelErrors {
			p.paragraph("A model call failed: " + events.Shorten(cause, cellLength))
		}
		if strings.TrimSpace(t.Output) != "" {
			p.block(t.Output)
		}
	}
}

func onBranch(agent, branch string) string {
	if branch == events.MainBranch {
		return agent
	}
	return agent + " (branch " + branch + ")"
}
