package handoff

import (
	"strconv"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

// wording is what a field is called: as a heading, and at the start of a sentence.
var wording = map[string]struct{ heading, prose string }{
	"constraints":     {"Constraints", "These constraints must hold"},
	"decisions":       {"Decisions", "It has been decided"},
	"completed":       {"Completed", "This is done"},
	"pending":         {"Pending", "This is still open"},
	"next_steps":      {"Next steps", "The next steps are"},
	"important_files": {"Important files", "The files that matter are"},
	"errors":          {"Errors", "This went wrong"},
	"risks":           {"Risks", "Watch out for this"},
	"notes":           {"Notes", "Also worth knowing"},
	"evidence":        {"Evidence", "The runtime observed"},
	"metadata":        {"Metadata", "Further details"},
}

// style is how a protocol lays out a view.
type style struct {
	heading          func(heading) string
	open             func(field string) string
	separator, close string
}

var (
	sectionStyle = style{
		heading: func(h heading) string {
			return "Task: " + h.task + "\n" + prose.Around("From: ", h.from, "\n") + prose.Around("To: ", h.to, "\n") +
				prose.Around("Phase: ", h.phase, "\n") + prose.Around("Reason: ", h.reason, "\n") + prose.Around("Plan: ", h.plan, "\n") +
				prose.Around("\n## Current state\n", h.summary, "\n")
		},
		open:      func(field string) string { return "\n## " + wording[field].heading + "\n- " },
		separator: "\n- ", close: "\n",
	}
	proseStyle = style{
		heading: func(h heading) string {
			return "The task" + prose.Around(" that ", h.from, " hands over") + prose.Around(" for ", h.to, "") + " is: " + h.task + "\n" +
				prose.Around("The work is in the phase ", h.phase, ".\n") + prose.Around("It follows the plan ", h.plan, ".\n") +
				prose.Around("It changes hands for this reason: ", h.reason, "\n") + prose.Around("\nWhere things stand: ", h.summary, "\n")
		},
		open:      func(field string) string { return "\n" + wording[field].prose + ": " },
		separator: "; ", close: "\n",
	}
	terseStyle = style{
		heading: func(h heading) string {
			return "task: " + h.task + "\n" + prose.Around("from: ", h.from, "\n") + prose.Around("phase: ", h.phase, "\n") +
				prose.Around("reason: ", h.reason, "\n") + prose.Around("plan: ", h.plan, "\n") + prose.Around("state: ", h.summary, "\n")
		},
		open:      func(field string) string { return field + ": " },
		separator: " | ", close: "\n",
	}
	emergencyStyle = style{
		heading: func(h heading) string {
			return `Continue task "` + h.task + `"` + prose.Around(` from step "`, h.step, `"`) + prose.Around(" of plan ", h.plan, "") + ".\n"
		},
		open:      func(string) string { return "Constraints:\n- " },
		separator: "\n- ", close: "\n",
	}
)

func (d *draft) style() style {
	switch {
	case d.level == Emergency:
		return emergencyStyle
	case d.protocol == Natural:
		return proseStyle
	case d.protocol == Compressed:
		return terseStyle
	}
	return sectionStyle
}

// text renders the draft, with or without what comes on top of the budget.
func (d *draft) text(withOffBudget bool) string {
	style := d.style()
	var out strings.Builder
	if !d.stubbed {
		out.WriteString(style.heading(d.head))
	}
	for _, sec := range d.sections {
		if sec.offBudget && !withOffBudget || d.level == Emergency && sec.field == "next_steps" {
			continue
		}
		opened := false
		for _, text := range sec.shown {
			if text == "" {
				continue
			}
			if opened {
				out.WriteString(style.separator)
			} else {
				out.WriteString(style.open(sec.field))
			}
			out.WriteString(text)
			opened = true
		}
		if opened {
			out.WriteString(style.close)
		}
	}
	if d.stubbed {
		return d.stub + prose.Around("\n", out.String(), "")
	}
	out.WriteString(d.leftOut())
	return out.String()
}

// leftOut words what the view lacks: field by field, or as one number when room is scarce.
func (d *draft) leftOut() string {
	var parts []string
	total := 0
	for _, sec := range d.sections {
		if left := len(sec.items) - sec.count(); left > 0 {
			total += left
			name := strings.ReplaceAll(sec.field, "_", " ")
			if noun, countable := strings.CutSuffix(name, "s"); countable {
				parts = append(parts, plural(left, noun))
			} else {
				parts = append(parts, plural(left, name+" item"))
			}
		}
	}
	if total == 0 {
		return ""
	}
	if d.level == Emergency {
		parts = []string{plural(total, "fact")}
	}
	text := "\nLeft out: " + strings.Join(parts, ", ") + "."
	if d.forPrompt {
		text += " The recall tool finds them."
	}
	return text + "\n"
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
