package markdown

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// session is one of several handoffs in a file: lines[start:end], from its heading on.
type session struct {
	start, end int
	when       time.Time // zero if it has no date
	number     int
}

var (
	sessionHeading = prose.MustCompile(`^(?:(?:sessione?|sesión|sessão|sitzung|сессия|세션|entry|update|day) (?:\d|[a-z]+ \d)|\d{4} \d\d \d\d)`)
	sessionNumber  = prose.MustCompile(`(?i)(?:\b(?:sessione?|sesión|sessão|sitzung|handoff|entry|update|day)|сессия|세션|^#+)\W{0,3}(\d{1,4})(?:[^\w-]|$)`)
	logName        = prose.MustCompile(`(?:^| )(?:session|work|dev|progress) ?(?:log|diary|journal)$`)
	numericDate    = prose.MustCompile(`(\d{4})[-/.](\d\d?)[-/.](\d\d?)`)
	wordedDate     = prose.MustCompile(`(?i)(?:(\d\d?)(?:st|nd|rd|th)? )?\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?(?: (\d\d?)(?:st|nd|rd|th)?)?,? (\d{4})`)
	clockTime      = prose.MustCompile(`(?i)(\d\d?):(\d\d)(?::\d\d)? ?([ap]m)?`)
)

// newestSession returns the lines without the older sessions, and those apart.
func newestSession(lines []syntax.Line) (current []syntax.Line, older [][]syntax.Line) {
	sessions := findSessions(lines, func(title string) bool { _, named := taskOfTitle(title); return named }, true)
	if sessions == nil {
		sessions = findSessions(lines, func(title string) bool { return sessionHeading.MatchString(prose.Words(title)) }, false)
	}
	if sessions == nil {
		sessions = findSessions(lines, repeatedWithDates(lines), false)
	}
	if sessions == nil && isLog(lines) {
		sessions = findSessions(lines, taskNumber.MatchString, false)
	}
	if sessions == nil {
		return lines, nil
	}
	// Without dates or numbers to go by, the last session is the newest.
	dated := !slices.ContainsFunc(sessions, func(s session) bool { return s.when.IsZero() })
	later := func(a, b session) int {
		if dated {
			return cmp.Or(a.when.Compare(b.when), a.number-b.number)
		}
		return a.number - b.number
	}
	newestFirst := later(sessions[0], sessions[len(sessions)-1]) > 0
	newest := sessions[0]
	for _, s := range sessions {
		if order := later(s, newest); order > 0 || order == 0 && !newestFirst {
			newest = s
		}
	}
	at := 0
	for _, s := range sessions {
		if s != newest {
			current, at = append(current, lines[at:s.start]...), s.end
			older = append(older, lines[s.start:s.end])
		}
	}
	return append(current, lines[at:]...), older
}

// isLog is true of a document called a log, in which a numbered heading is an entry.
func isLog(lines []syntax.Line) bool {
	i := slices.IndexFunc(lines, func(l syntax.Line) bool { return l.Level > 0 })
	return i >= 0 && logName.MatchString(prose.Words(lines[i].Title))
}

// repeatedWithDates returns a test for the headings that differ from another only by their dates, such as "Status on 2026-03-02".
func repeatedWithDates(lines []syntax.Line) func(title string) bool {
	undated := func(title string) string { return numericDate.ReplaceAllString(title, "") }
	count := map[string]int{}
	for _, l := range lines {
		if l.Level > 0 && numericDate.MatchString(l.Title) {
			count[undated(l.Title)]++
		}
	}
	return func(title string) bool { return numericDate.MatchString(title) && count[undated(title)] > 1 }
}

// findSessions returns two or more sessions at the top of the outline, or nil.
// A titled one lasts until the next; any other, until a heading of its rank, unless that is one that recurs.
func findSessions(lines []syntax.Line, starts func(title string) bool, titled bool) []session {
	deepest := 3
	if titled || slices.ContainsFunc(lines, func(l syntax.Line) bool { return strings.HasPrefix(l.Title, titlePrefix) }) {
		deepest = 2 // the writer gives level 3 to the titles of notes
	}
	count := map[string]int{}
	for _, l := range lines {
		count[l.Title]++
	}
	for level := 1; level <= deepest; level++ {
		var sessions []session
		for i, l := range lines {
			if l.Level == 0 || l.Level > level {
				continue
			}
			// Further down, "Day 2" is a part of a plan.
			begins := l.Level == level && starts(l.Title) && (level < 3 || !strings.HasPrefix(prose.Words(l.Title), "day "))
			if begins {
				field, _ := fieldOf(l.Title, false)
				begins = field == "" || field == "summary" && !titled // "Handoff summary" is a section
			}
			if n := len(sessions); n > 0 && (begins || !titled && (l.Level < level || count[l.Title] == 1)) {
				sessions[n-1].end = min(sessions[n-1].end, i)
			}
			if begins {
				sessions = append(sessions, session{start: i, end: len(lines)})
			}
		}
		sessions = slices.DeleteFunc(sessions, func(s session) bool {
			own := lines[s.start:s.end]
			return !slices.ContainsFunc(own, saysWhatIsNext) && !slices.ContainsFunc(outline(own, false).sections, func(p *section) bool { return p.field != "" })
		})
		if len(sessions) < 2 {
			continue
		}
		for i, s := range sessions {
			intro := syntax.EndOf(lines[:min(s.end, s.start+8)], s.start+1, func(j int) bool { return lines[j].Level == 0 && lines[j].Marker() == "" })
			text := syntax.JoinLines(lines[s.start:intro])
			sessions[i].when = dateIn(text)
			if m := sessionNumber.FindStringSubmatch(text); m != nil {
				sessions[i].number = number(m[1])
			}
		}
		return sessions
	}
	return nil
}

// saysWhatIsNext is true of an item such as "- Next: the sail", which a later session outdates.
func saysWhatIsNext(l syntax.Line) bool {
	name, _, _ := syntax.Label(strings.ReplaceAll(l.Text[len(l.Marker()):], "**", ""))
	field, _ := fieldOf(name, false)
	return !l.Code && field == "next_steps" && mentions(name, nextWords)
}

// dateIn returns the first date in text, with its time of day if one follows.
func dateIn(text string) time.Time {
	var year, month, day int
	if m := numericDate.FindStringSubmatch(text); m != nil {
		year, month, day = number(m[1]), number(m[2]), number(m[3])
	} else if m := wordedDate.FindStringSubmatch(text); m != nil {
		year, month, day = number(m[4]), 1+strings.Index("janfebmaraprmayjunjulaugsepoctnovdec", strings.ToLower(m[2]))/3, number(cmp.Or(m[3], m[1]))
	} else {
		return time.Time{}
	}
	hour, minute := 0, 0
	for i, daytime := range []string{"morning", "afternoon", "evening", "night"} {
		if prose.HasWord(strings.ToLower(text), daytime) {
			hour = 10 + 4*i
		}
	}
	if m := clockTime.FindStringSubmatch(text); m != nil {
		hour, minute = number(m[1]), number(m[2])
		if strings.EqualFold(m[3], "pm") {
			hour = hour%12 + 12
		} else if m[3] != "" {
			hour %= 12
		}
	}
	return time.Date(year, time.Month(month), day, hour, minute, 0, 0, time.UTC)
}
