package progress

import (
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/timeline"
	"example.com/baton/pkg/events"
)

// draftRows is the most that a footer shows of one reply.
const draftRows = 8

// Hear takes a piece of a reply under way. A footer shows the reply's end until its event takes its
// place. Without a footer, the reply is printed as it grows, and its event does not repeat it.
func (v *View) Hear(p events.Piece) {
	v.mu.Lock()
	defer v.mu.Unlock()
	now := time.Now()
	s := v.story(p.Run, now)
	d := s.drafts[p.Branch]
	if p.Kind == events.RestartPiece {
		v.drop(s, p.Branch)
		if d != nil && d.printed {
			v.print(v.margin(p.Run, s, now), line{who: who(p.Agent, p.Branch), ink: term.Yellow, head: "! unfinished reply dropped"})
		}
		return
	}
	if d == nil {
		d = &draft{agent: p.Agent, began: now, due: now.Add(pace)}
		s.drafts[p.Branch] = d
	}
	d.add(p)
	if v.live {
		d.trim()
	}
	if v.live && !v.paused && now.Sub(v.heard) >= shortestFrame {
		v.heard = now
		v.screen.SetFooter(v.footer(now)...)
	}
}

// settle ends the draft of a reply that has been stored.
func (v *View) settle(s *story, run string, step *timeline.Step) {
	delete(s.said, step.Branch)
	if d := s.drafts[step.Branch]; d != nil && d.printed {
		v.printDraft(v.margin(run, s, step.End), step.Branch, d, true)
		if text := strings.TrimSpace(step.Reply.Content); d.length >= len(text) {
			s.said[step.Branch] = text
		}
	}
	v.drop(s, step.Branch)
}

// drop takes a draft off the screen at once, so that it is never seen below its own event.
func (v *View) drop(s *story, branch string) {
	d := s.drafts[branch]
	delete(s.drafts, branch)
	if d != nil && d.onScreen && !v.paused {
		v.screen.SetFooter(v.footer(time.Now())...)
	}
}

// printDrafts prints what is due of each draft.
func (v *View) printDrafts(now time.Time) {
	for id, s := range v.stories {
		for _, branch := range slices.Sorted(maps.Keys(s.drafts)) {
			if d := s.drafts[branch]; !now.Before(d.due) {
				d.due = now.Add(pace)
				v.printDraft(v.margin(id, s, now), branch, d, !d.grew)
			}
		}
	}
}

// printDraft cuts no line short, since nothing else will show the text.
func (v *View) printDraft(margin, branch string, d *draft, all bool) {
	for _, l := range d.take(all) {
		head := v.render(margin, line{who: who(d.agent, branch), ink: l.ink, head: l.head}, 20)
		v.emit(joined("  ", head, term.Clean(l.detail)))
	}
}
