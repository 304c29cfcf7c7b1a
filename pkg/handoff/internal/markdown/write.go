package markdown

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// exactMark ends a document that the reader would otherwise misread. It turns
// escapes on, and guesses about loose shapes off.
const exactMark = "<!-- baton: exact text, with Markdown escapes -->"

// Write returns the document of a handoff. If [Read] does not give h back from it, it needs [MarkExact].
func Write(h Handoff) string {
	var w writer
	w.header(h.Text)
	w.section("Current State", syntax.EscapeBlock(h.Text["summary"], true))
	w.section("Completed Work", strings.TrimSpace(bullets("- [x] ", h.Lists["completed"])+"\n"+bullets("- [ ] ", h.Lists["pending"])))
	w.section("Key Decisions", table([]string{"Decision", "Rationale", "By", otherKeysTitle}, h.Decisions, func(d Decision) []string {
		return []string{d.Decision, d.Rationale, d.By, d.OtherKeys}
	}))
	w.section("Critical Context", bullets("- ", h.Lists["constraints"]))
	w.section("Next Actions", numbered(h.Lists["next_steps"]))
	w.section("Risks & Warnings", bullets("- ", h.Lists["risks"]))
	w.optional("Errors", bullets("- ", h.Lists["errors"]))
	w.optional("Important Files", fileList(h.Lists["important_files"]))
	w.optional("Handoff Reason", syntax.EscapeBlock(h.Text["reason"], true))
	w.optional("Plan File", syntax.EscapeBlock(h.Text["plan"], true))
	w.optional("Notes", noteSections(h.Notes))
	w.optional("Retired", table([]string{"Item", "Why", "By", otherKeysTitle}, h.Retired, func(r Retirement) []string {
		return []string{r.Item, r.Why, r.By, r.OtherKeys}
	}))
	w.optional("Evidence", jsonFence(h.Objects["evidence"]))
	w.optional("Metadata", jsonFence(h.Objects["metadata"]))
	w.optional(otherKeysTitle, jsonFence(h.Objects[OtherKeys]))
	return w.String()
}

// MarkExact ends a document with the mark that makes [Read] take its text as it is.
func MarkExact(document string) string { return document + "\n" + exactMark + "\n" }

const (
	titlePrefix    = "Agent Handoff:"
	otherKeysTitle = "Other Keys"
)

type writer struct{ strings.Builder }

// header puts the first line of the task in the title, and the rest in a section.
// The reader joins the two with a blank line, unless the title ends in a line break.
func (w *writer) header(text map[string]string) {
	title, rest, _ := strings.Cut(text["task"], "\n")
	if paragraph, ok := strings.CutPrefix(rest, "\n"); ok && paragraph != "" && title != "" {
		rest = paragraph
	} else if title != text["task"] {
		title += "\n"
	}
	w.WriteString(strings.TrimSpace("# "+titlePrefix+" "+syntax.EscapeHeading(title)) + "\n\n")
	var labels []string
	for _, l := range [][2]string{{"From", text["from_agent"]}, {"Date", text["date"]}, {"Phase", text["phase"]}, {"To", text["to_agent"]}} {
		labels = append(labels, "**"+l[0]+":**"+prose.Around(" ", syntax.EscapeCell(l[1]), ""))
	}
	w.WriteString(strings.Join(labels, " | ") + "\n")
	w.optional("Task Continued", syntax.EscapeBlock(rest, true))
}

func (w *writer) section(heading, body string) {
	w.WriteString("\n## " + heading + "\n" + prose.Around("\n", body, "\n"))
}

func (w *writer) optional(heading, body string) {
	if body != "" {
		w.section(heading, body)
	}
}

func bullets(marker string, items []string) string {
	return strings.Join(prose.Map(items, func(item string) string { return listItem(marker, syntax.EscapeBlock(item, false)) }), "\n")
}

func numbered(items []string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = listItem(strconv.Itoa(i+1)+". ", syntax.EscapeBlock(item, false))
	}
	return strings.Join(lines, "\n")
}

// fileList escapes a leading backtick, or the reader would take it for a quote around the path.
func fileList(paths []string) string {
	return strings.Join(prose.Map(paths, func(path string) string {
		if rest, quoted := strings.CutPrefix(path, "`"); quoted {
			return listItem("- ", syntax.Entity('`')+syntax.EscapeBlock(rest, false))
		}
		return listItem("- ", syntax.EscapeBlock(path, false))
	}), "\n")
}

func listItem(marker, escaped string) string {
	lines := strings.Split(cmp.Or(escaped, syntax.EmptyText), "\n")
	indent := strings.Repeat(" ", strings.IndexByte(marker, ' ')+1)
	for i := 1; i < len(lines); i++ {
		lines[i] = prose.Around(indent, lines[i], "")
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
		row := prose.Map(cells(item), syntax.EscapeCell)
		row[0] = cmp.Or(row[0], syntax.EmptyText)
		for i, cell := range row {
			if cell != "" {
				width = max(width, i+1)
			}
		}
		rows = append(rows, row)
	}
	return strings.Join(prose.Map(rows, func(row []string) string { return "| " + strings.Join(row[:width], " | ") + " |" }), "\n")
}

func noteSections(notes []Note) string {
	var parts []string
	for i, n := range notes {
		if i > 0 || n.Title != "" || n.Text == "" {
			parts = append(parts, "###"+prose.Around(" ", syntax.EscapeHeading(n.Title), ""))
		}
		if n.Text != "" {
			parts = append(parts, syntax.EscapeBlock(n.Text, true))
		}
		if n.OtherKeys != "" {
			parts = append(parts, "#### "+otherKeysTitle, jsonFence(n.OtherKeys))
		}
	}
	return strings.Join(parts, "\n\n")
}

func jsonFence(object string) string {
	var indented bytes.Buffer
	if object == "" {
		return ""
	}
	if json.Indent(&indented, []byte(object), "", "  ") != nil {
		indented.WriteString(object) // nested too deeply to indent
	}
	return "```json\n" + indented.String() + "\n```"
}
