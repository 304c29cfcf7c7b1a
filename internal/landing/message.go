package landing

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/baton/internal/changes"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

const (
	runTrailer   = "Baton-Run: "
	eventTrailer = "Baton-Event: "

	width = 72
	// longestText bounds each task and decision, in characters. The log has them whole.
	longestText = 2000
)

// message describes the work that led to some ends of a run. What was decided by an end that has landed is not said again.
func message(run string, landed changes.End, ends []changes.End) string {
	var tasks []string
	var state handoff.State
	for _, end := range ends {
		if task := plain(cmp.Or(end.State.Task, end.Title)); strings.Trim(task, "# \t\n") != "" && !slices.Contains(tasks, task) {
			tasks = append(tasks, task)
		}
		if end.State.Task != "" {
			state = end.State
		}
	}
	if len(tasks) == 0 {
		tasks = []string{"Land run " + run}
	}
	subject, rest := splitSubject(tasks[0])
	paragraphs := []string{subject, wrap("", "", rest)}
	for _, task := range tasks[1:] {
		request, _ := splitSubject(task)
		paragraphs = append(paragraphs, "Then: "+request)
	}
	var decisions []string
	for _, d := range state.Decisions {
		if slices.Contains(landed.State.Decisions, d) {
			continue
		}
		decisions = append(decisions, wrap("- ", "  ", plain(d.Decision)))
		if why := plain(d.Rationale); why != "" {
			decisions = append(decisions, wrap("  Why: ", "  ", why))
		}
	}
	if len(decisions) > 0 {
		paragraphs = append(paragraphs, "Decisions:\n"+strings.Join(decisions, "\n"))
	}
	paragraphs = append(paragraphs, fmt.Sprintf("%s%s\n%s%s\n", runTrailer, run, eventTrailer, ends[len(ends)-1].EventID))
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
}

func plain(text string) string {
	return events.Shorten(strings.TrimSpace(withoutControls(text)), longestText)
}

var escapeSequence = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)

// withoutControls drops what a terminal would act on.
func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\uFEFF') {
			return -1
		}
		return r
	}, escapeSequence.ReplaceAllString(text, ""))
}

// splitSubject takes the first line or sentence of a task. If that has to be cut, the rest is the whole task.
func splitSubject(task string) (subject, rest string) {
	task = strings.TrimLeft(task, "# \t\n") // of a Markdown heading
	subject, rest, _ = strings.Cut(task, "\n")
	if utf8.RuneCountInString(subject) > width {
		subject, rest, _ = strings.Cut(task, ". ")
	}
	subject = strings.Join(strings.Fields(subject), " ")
	if utf8.RuneCountInString(subject) > width {
		subject, _, _ = strings.Cut(wrap("", "", subject), "\n")
		return events.Shorten(subject+"…", width), task
	}
	return subject, strings.TrimSpace(rest)
}

// wrap breaks long lines between words, and keeps the others as they are.
func wrap(first, indent, text string) string {
	var lines []string
	for line := range strings.SplitSeq(first+strings.ReplaceAll(text, "\n", "\n"+indent), "\n") {
		for runes := []rune(line); len(runes) > width; runes = []rune(line) {
			cut := strings.LastIndex(string(runes[:width+1]), " ")
			if cut <= len(first) {
				break
			}
			lines, line = append(lines, line[:cut]), indent+strings.TrimLeft(line[cut:], " ")
		}
		lines = append(lines, strings.TrimRight(line, " \t"))
	}
	return strings.Join(lines, "\n")
}
