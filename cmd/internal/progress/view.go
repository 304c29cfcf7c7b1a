package progress

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/timeline"
	"example.com/baton/pkg/events"
)

const (
	longestDetail = 200          // characters
	gutter        = "        │ " // before a reply under way
	frame         = 100 * time.Millisecond
	shortestFrame = 10 * time.Millisecond // while a reply's text comes in
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// View shows events as they come. It is safe for concurrent use.
type View struct {
	screen *term.Screen
	style  term.Style
	live   bool // there is a footer
	many   bool // lines name their run
	closed chan struct{}

	mu      sync.Mutex
	stories map[string]*story
	names   int // the width of the column of agents
	paused  bool
	heard   time.Time       // when a reply's new text was last drawn at once
	held    strings.Builder // the lines that came during a pause
}

// OfRun returns a view of one run. Close it when the run is over.
func OfRun(w io.Writer) *View { return newView(w, false) }

// OfAll returns a view of any number of runs. Close it when done.
func OfAll(w io.Writer) *View { return newView(w, true) }

func newView(w io.Writer, many bool) *View {
	v := &View{screen: term.ScreenOf(w), style: term.StyleOf(w), live: term.CanRedraw(w), many: many,
		closed: make(chan struct{}), stories: map[string]*story{}, names: 10}
	go v.animate()
	return v
}

// Close erases the footer.
func (v *View) Close() {
	close(v.closed)
	v.Pause()
}

// Pause keeps the screen still, for a question, until resume is called. No line is lost.
func (v *View) Pause() (resume func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.paused = true
	v.screen.SetFooter()
	return func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.paused = false
		v.flush()
	}
}

// Show takes a run's next event.
func (v *View) Show(e events.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	isNew := v.stories[e.Run] == nil
	s := v.story(e.Run, e.Time)
	change := s.timeline.Apply(e)
	steps, idle := change.Steps, !s.timeline.Open() && len(s.drafts) == 0
	if v.many && (idle || change.End != "") {
		delete(v.stories, e.Run)
	}
	if len(steps) == 0 {
		return
	}
	step := steps[0]
	switch {
	case step.Kind == timeline.Reply:
		s.usage = s.usage.Plus(step.Reply.Usage)
		v.settle(s, e.Run, step)
	case step.Kind == timeline.FollowUp: // it may come days later
		s.began = e.Time
	case step.Kind == timeline.RunEnd && isNew && !step.Run.Created.IsZero():
		s.began = step.Run.Created
	}
	if l := v.lineOf(s, steps); l.head != "" {
		v.print(v.margin(e.Run, s, e.Time), l)
	}
}

// lineOf leaves out the text of a reply that was printed as it was written.
func (v *View) lineOf(s *story, steps []*timeline.Step) line {
	step, l := steps[0], s.describe(steps)
	said := s.said[step.Branch]
	repeats := said != "" && said == strings.TrimSpace(l.detail)
	switch {
	case repeats && step.Kind == timeline.Reply:
		return line{}
	case repeats:
		l.detail = ""
	case l.head == "" && !v.live:
		return announce(step)
	}
	return l
}

// story returns the story of a run, and begins it now if need be.
func (v *View) story(run string, now time.Time) *story {
	if v.stories[run] == nil {
		v.stories[run] = newStory(run, now)
	}
	return v.stories[run]
}

func (v *View) margin(run string, s *story, at time.Time) string {
	if v.many {
		return at.Local().Format(time.TimeOnly) + "  " + run
	}
	return fmt.Sprintf("%6s", Duration(at.Sub(s.began)))
}

func (v *View) print(margin string, l line) { v.emit(v.render(margin, l, 20)) }

func (v *View) emit(row string) {
	v.held.WriteString(row + "\n")
	if !v.paused {
		v.flush()
	}
}

func (v *View) flush() {
	_, _ = io.WriteString(v.screen, v.held.String())
	v.held.Reset()
}

// render lays a line out. On a terminal it takes one row, unless that leaves the detail under least columns.
func (v *View) render(margin string, l line, least int) string {
	name, head := term.Fit(term.Line(l.who), 24), term.Fit(term.Line(l.head), 48)
	v.names = max(v.names, term.Width(name))
	cells := []struct {
		ink  term.Ink
		text string
	}{
		{term.Dim, term.Clean(margin) + "  "},
		{term.Bold, term.Pad(name, v.names+2)},
		{l.ink, head},
		{term.Plain, strings.TrimRight("  "+term.Line(events.Shorten(l.detail, longestDetail)), " ")},
	}
	room, _ := term.Size(v.screen)
	room = cmp.Or(room, 1000) - 1
	var out strings.Builder
	for _, cell := range cells {
		room = max(room, least)
		if room > 0 {
			out.WriteString(v.style.Paint(cell.ink, term.Fit(cell.text, room)))
		}
		room -= term.Width(cell.text)
	}
	return out.String()
}

func (v *View) animate() {
	tick := time.NewTicker(frame)
	defer tick.Stop()
	for {
		select {
		case now := <-tick.C:
			v.mu.Lock()
			switch {
			case v.paused:
			case v.live:
				v.screen.SetFooter(v.footer(now)...)
			default:
				v.printDrafts(now)
			}
			v.mu.Unlock()
		case <-v.closed:
			return
		}
	}
}

// footer has a line for each open branch, as far as a third of the screen holds them, and one for the totals.
// The replies under way share another third, or get a row each.
func (v *View) footer(now time.Time) (lines []string) {
	columns, rows := term.Size(v.screen)
	var usage events.Usage
	var totals string
	unseen, drafts := 0, 0
	for _, s := range v.stories {
		drafts += len(s.drafts)
	}
	shown, share := 0, min(draftRows, rows/3/max(1, drafts))
	for _, id := range slices.Sorted(maps.Keys(v.stories)) {
		s := v.stories[id]
		usage = usage.Plus(s.usage)
		totals = joined(" · ", id, Usage(usage), Duration(now.Sub(s.began)))
		for branch, w := range s.atWork {
			if shown > rows/3 {
				unseen++
				continue
			}
			shown++
			d := s.drafts[branch]
			l, margin := line{who(w.agent, branch), term.Yellow, "…", w.doing}, fmt.Sprintf("%6s", Duration(now.Sub(w.since)))
			if w.held {
				l.ink, l.head = term.Cyan, string(spinner[now.UnixNano()/int64(frame)%int64(len(spinner))])
			}
			if v.many {
				margin = "  " + margin + "  " + id
			}
			var tail []string
			if d != nil {
				l.detail, d.onScreen = d.doing(), true
				tail = d.tail(v.style, max(1, share), columns-1-term.Width(gutter))
			}
			lines = append(lines, v.render(margin, l, 0))
			for _, row := range tail {
				lines = append(lines, v.style.Paint(term.Dim, gutter)+row)
			}
		}
	}
	if v.many {
		totals = "watching · " + Count(len(v.stories), "open run") + " seen · " + Usage(usage)
	}
	if unseen > 0 {
		totals += fmt.Sprintf(" · %d more at work", unseen)
	}
	return append(lines, v.style.Paint(term.Dim, term.Fit(term.Line(totals), columns-1)))
}
