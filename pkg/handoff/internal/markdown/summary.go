package markdown

import (
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// summary keeps its text together. Checkboxes, task tables and a line such as "Next: …" in it also count as work.
func (r *reader) summary(p *section) {
	if !r.exact && !r.own {
		r.keepLead(p)
	}
	if !r.exact && !r.own && !p.inline {
		r.takeMarked(p)
	}
	for i, l := range p.body {
		if l.Level > 0 { // as a heading, it would end the section once written out again
			p.body[i].Text = prose.Around("**", plainTitle(l.Title), "**")
		}
	}
	text := r.text(syntax.JoinLines(p.body))
	if text == "" {
		return
	}
	if len(r.summaries) > 0 {
		text = p.title + ":\n" + text
	}
	r.summaries = append(r.summaries, text)
	if r.exact {
		return
	}
	for _, b := range syntax.Blocks(p.body) {
		if box, _ := cutBox(b.Text); b.Kind == syntax.Item && box != unstated {
			r.place("completed", item{text: b.Text})
		} else if !introduces(b) && r.isNextStep(b.Text) {
			r.place("next_steps", item{text: b.Text, rank: narrowed})
		} else if b.Kind == syntax.Table && isTaskTable(b) {
			for _, row := range rowItems(b) {
				if row.status != unstated {
					r.place("completed", row)
				}
			}
		}
	}
}

// takeMarked moves to the lists of work the items of a summary that start with a status emoji, or that report work as most of their list does.
func (r *reader) takeMarked(p *section) {
	taken := map[int]bool{}
	for blocks := syntax.Blocks(p.body); len(blocks) > 0; {
		var lead, list []syntax.Block
		lead, list, blocks = nextList(blocks)
		label, left := labelOf(lead), len(list)
		reports := len(slices.DeleteFunc(slices.Clone(list), func(b syntax.Block) bool { return !tellsOfWork(b.Text) }))
		for _, b := range list {
			mark, _ := cutMark(b.Text)
			moves := mark != unstated && !crossMarked(b.Text) || !r.plan && reports > 1 && 2*reports > len(list) && tellsOfWork(b.Text)
			if b.Kind != syntax.Item || !moves || r.place("completed", item{text: b.Text, group: label}) == "" {
				continue
			}
			left--
			for _, l := range b.Lines {
				taken[l.Number] = true
			}
		}
		if left == 0 && lead != nil && strings.Contains(lead[0].Text, label) {
			taken[lead[0].Number()] = true
		}
	}
	p.body = slices.DeleteFunc(p.body, func(l syntax.Line) bool { return taken[l.Number] })
}

// keepLead ends a summary where a bold line opens another subject. An overview ends with its
// opening prose, since lists, tables and labelled lines after that describe the project, and not its state.
func (r *reader) keepLead(p *section) {
	blocks := syntax.Blocks(p.body)
	for _, b := range blocks[min(1, len(blocks)):] {
		name, _, bold := syntax.Label(b.Lines[0].Text)
		plainProse := b.Kind == syntax.Paragraph && !b.Lines[0].Code && !bold && !introduces(b)
		opensSubject := name != "" && bold && introduces(b)
		if plainProse || !opensSubject && !p.isBackground() {
			continue
		}
		at := slices.IndexFunc(p.body, func(l syntax.Line) bool { return l.Number == b.Number() })
		rest, _ := r.unplaced(p, p.body[at:])
		r.keepAsNote(p.title, rest)
		p.body = p.body[:at]
		return
	}
}

var purpose = prose.MustCompile(`^(?:\d+ )*(?:(?:project |the )?(?:goal|objective|purpose)|(?:\S+ ){0,2}in (?:one|a) (?:paragraph|sentence|line|nutshell)|objetivo|objectif|ziel|obiettivo|цель(?: проекта)?|` +
	`(?:项目|專案)?(?:目标|目標|目的|一句话)|ゴール|(?:프로젝트 )?(?:목표|목적))$`)

// summariseByGoal moves the opening prose under "Goal" to the summary, unless it has become the task.
func (r *reader) summariseByGoal() {
	for i, note := range r.Notes {
		lead, rest, _ := strings.Cut(note.Text, "\n\n")
		if !purpose.MatchString(prose.Words(before(headingAside, note.Title))) || lead == r.Text["task"] {
			continue
		}
		if blocks := syntax.Blocks(syntax.Parse(lead)); len(blocks) != 1 || blocks[0].Kind != syntax.Paragraph || blocks[0].Lines[0].Code || introduces(blocks[0]) {
			continue
		}
		r.Text["summary"], r.Notes[i].Text = note.Title+": "+lead, rest // the title says that it is an aim, and not the state
		r.leftovers = slices.DeleteFunc(r.leftovers, func(l Leftover) bool { return l.Text == lead })
		r.remark("no summary: it is taken from %q", note.Title)
		if rest == "" {
			r.Notes = slices.Delete(r.Notes, i, i+1)
		}
		return
	}
}
