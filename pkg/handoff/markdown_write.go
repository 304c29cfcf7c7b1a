package handoff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// exactMark ends a document that the reader would otherwise misread. It turns
// escapes on, and guesses about loose shapes off.
const exactMark = "<!-- baton: exact text, with Markdown escapes -->"

// Markdown writes s as a handoff document. [Parse] reads any valid state back
// from it unchanged. Everything is in the visible text, so edits take effect.
func (s State) Markdown() string {
	var w markdownWriter
	w.header(&s)
	w.section("Current State", escapeBlock(s.Summary, true))
	w.section("Completed Work", strings.TrimSpace(bullets("- [x] ", s.Completed)+"\n"+bullets("- [ ] ", s.Pending)))
	w.section("Key Decisions", table([]string{"Decision", "Rationale", "By", otherKeys}, s.Decisions, func(d Decision) []string {
		return []string{d.Decision, d.Rationale, d.By, string(d.unknown)}
	}))
	w.section("Critical Context", bullets("- ", s.Constraints))
	w.section("Next Actions", numbered(s.NextSteps))
	w.section("Risks & Warnings", bullets("- ", s.Risks))
	w.optional("Errors", bullets("- ", s.Errors))
	w.optional("Important Files", fileList(s.ImportantFiles))
	w.optional("Handoff Reason", escapeBlock(s.Reason, true))
	w.optional("Plan File", escapeBlock(s.Plan, true))
	w.optional("Notes", noteSections(s.Notes))
	w.optional("Retired", table([]string{"Item", "Why", "By", otherKeys}, s.Retired, func(r Retirement) []string {
		return []string{r.Item, r.Why, r.By, string(r.unknown)}
	}))
	w.optional("Evidence", jsonFence([]byte(encode(&s.Evidence))))
	w.optional("Metadata", jsonFence(s.Metadata.appendJSON(nil)))
	w.optional(otherKeys, jsonFence(s.Extra.appendJSON(nil)))

	if read, _ := readMarkdown(w.String()); !bytes.Equal(read.AppendJSON(nil), s.AppendJSON(nil)) {
		w.WriteString("\n" + exactMark + "\n")
	}
	return w.String()
}

const (
	titlePrefix = "Agent Handoff:"
	otherKeys   = "Other Keys"
)

type markdownWriter struct{ strings.Builder }

// header puts the first line of the task in the title. A blank line is taken
// to follow it, unless the title ends in a line break of its own.
func (w *markdownWriter) header(s *State) {
	title, rest, _ := strings.Cut(s.Task, "\n")
	if paragraph, ok := strings.CutPrefix(rest, "\n"); ok && paragraph != "" && title != "" {
		rest = paragraph
	} else if title != s.Task {
		title += "\n"
	}
	w.WriteString(strings.TrimSpace("# "+titlePrefix+" "+escapeHeading(title)) + "\n\n")
	var labels []string
	for _, l := range [][2]string{{"From", s.From}, {"Date", s.Date}, {"Phase", s.Phase}, {"To", s.To}} {
		labels = append(labels, "**"+l[0]+":**"+around(" ", escapeCell(l[1]), ""))
	}
	w.WriteString(strings.Join(labels, " | ") + "\n")
	w.optional("Task Continued", escapeBlock(rest, true))
}

func (w *markdownWriter) section(heading, body string) {
	w.WriteString("\n## " + heading + "\n" + around("\n", body, "\n"))
}

func (w *markdownWriter) optional(heading, body string) {
	if body != "" {
		w.section(heading, body)
	}
}

func bullets(marker string, items []string) string {
	return strings.Join(describeAll(items, func(item string) string { return listItem(marker, escapeBlock(item, false)) }), "\n")
}

func numbered(items []string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = listItem(strconv.Itoa(i+1)+". ", escapeBlock(item, false))
	}
	return strings.Join(lines, "\n")
}

// fileList hides a leading backtick, which a person would use to quote the path.
func fileList(paths []string) string {
	return strings.Join(describeAll(paths, func(path string) string {
		if rest, quoted := strings.CutPrefix(path, "`"); quoted {
			return listItem("- ", entity('`')+escapeBlock(rest, false))
		}
		return listItem("- ", escapeBlock(path, false))
	}), "\n")
}

func listItem(marker, escaped string) string {
	lines := strings.Split(cmp.Or(escaped, emptyText), "\n")
	indent := strings.Repeat(" ", strings.IndexByte(marker, ' ')+1)
	for i := 1; i < len(lines); i++ {
		lines[i] = around(indent, lines[i], "")
	}
	return marker + strings.Join(lines, "\n")
}

// table leaves out the columns after the second that nothing fills.
func table[T any](header []string, items []T, cells func(T) []string) string {
	if len(items) == 0 {
		return ""
	}
	rows, width := [][]string{header, slices.Repeat([]string{"---"}, len(header))}, 2
	for _, item := range items {
		row := describeAll(cells(item), escapeCell)
		row[0] = cmp.Or(row[0], emptyText)
		for i, cell := range row {
			if cell != "" {
				width = max(width, i+1)
			}
		}
		rows = append(rows, row)
	}
	return strings.Join(describeAll(rows, func(row []string) string { return "| " + strings.Join(row[:width], " | ") + " |" }), "\n")
}

func noteSections(notes []Note) string {
	var parts []string
	for i, n := range notes {
		if i > 0 || n.Title != "" || n.Text == "" {
			parts = append(parts, "###"+around(" ", escapeHeading(n.Title), ""))
		}
		if n.Text != "" {
			parts = append(parts, escapeBlock(n.Text, true))
		}
		if n.unknown != "" {
			parts = append(parts, "#### "+otherKeys, jsonFence([]byte(n.unknown)))
		}
	}
	return strings.Join(parts, "\n\n")
}

func jsonFence(object []byte) string {
	var indented bytes.Buffer
	if string(object) == "{}" {
		return ""
	}
	if json.Indent(&indented, object, "", "  ") != nil {
		indented.Write(object) // nested too deeply to indent
	}
	return "```json\n" + indented.String() + "\n```"
}
