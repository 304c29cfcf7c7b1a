package markdown

import (
	"cmp"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// decisionLabels says which part of a decision a column or a label holds.
var decisionLabels = func() map[string]string {
	labels := map[string]string{OtherKeys: OtherKeys}
	for role, names := range map[string]string{
		"decision":  "decision, decisions, decided, what, topic, question, area, decisión, decisão, décision, entscheidung, решение, 决策, 决定, 결정",
		"choice":    "choice, chosen, chose, outcome, answer, resolution, selected",
		"rationale": "rationale, reason, reasons, reasoning, why, because, justification, motivo, razón, por qué, razão, raison, begründung, grund, причина, почему, 理由, 原因, 이유",
		"by":        "by, who, decided by, made by",
		"other":     "impact, alternatives, alternatives considered, options, options considered, rejected, consequences, trade offs, tradeoffs, trade off, date, when, status, id",
	} {
		for name := range set(names) {
			labels[name] = role
		}
	}
	return labels
}()

var (
	boldLead   = prose.MustCompile(`^\*\*([^*\n]+)\*\*`)
	decisionID = prose.MustCompile(`^(?i:decision|adr|d)?[- #]*\d*$`)
	because    = prose.MustCompile(`(?i)[,;]?\s+(?:[-—–]\s+)?(?:because|porque|parce que|weil|потому что|(?:\*\*)?(?:rationale|reason|why)(?::\*\*|\*\*:|:))\s+|，?因为`)
	dash       = prose.MustCompile(`\s[—–]\s|\s--\s`)
)

func (r *reader) decisions(p *section) {
	var rest []string
	blocks := syntax.Blocks(p.body)
	listed := slices.ContainsFunc(blocks, func(b syntax.Block) bool { return b.Listed() || b.Kind == syntax.Heading })
	for i := 0; i < len(blocks); i++ {
		b := blocks[i]
		// A decision takes in the blocks after it that belong to it.
		gather := func(belongs func(syntax.Block) bool) []syntax.Block {
			start := i
			for i+1 < len(blocks) && belongs(blocks[i+1]) {
				i++
			}
			return blocks[start : i+1]
		}
		none, more := r.isPlaceholder(b.Text)
		switch {
		case b.Kind == syntax.Table:
			rest = append(rest, r.decisionTable(b)...)
		case b.Kind == syntax.Heading && (i+1 == len(blocks) || blocks[i+1].Kind != syntax.Table):
			body := gather(func(next syntax.Block) bool {
				return next.Kind != syntax.Heading || next.Level() > b.Level() && roleOf(next) != ""
			})
			rest = append(rest, r.decision(syntax.WithoutNumber(plainTitle(b.Text)), syntax.JoinBlocks(body[1:]))...)
		case none && !more:
		case b.Kind == syntax.Item && r.isNextStep(b.Text) && markOf(b.Text) == unstated:
			r.steps[implied] = append(r.steps[implied], b.Text)
		case !r.exact && struckOut.MatchString(b.Text):
			rest = append(rest, b.Text)
		case !none && (b.Kind == syntax.Item || b.Kind == syntax.Paragraph && (!listed || roleOf(b) == "decision")):
			body := gather(func(next syntax.Block) bool {
				role := roleOf(next)
				return next.Kind != syntax.Heading && role != "decision" && (role != "" || !listed && next.Kind == syntax.Paragraph && !boldLead.MatchString(next.Text))
			})
			rest = append(rest, r.decision("", strings.Join(prose.Map(body, func(b syntax.Block) string { return b.Text }), "\n"))...)
		default:
			rest = append(rest, b.Text)
		}
	}
	r.keepAsNote(p.title, strings.Join(rest, "\n"))
}

// roleOf returns the part of a decision that a block's label names.
func roleOf(b syntax.Block) string {
	if b.Kind == syntax.Heading {
		return decisionLabels[prose.Words(b.Text)]
	}
	name, _, _ := syntax.Label(b.Text)
	return decisionLabels[prose.Words(name)]
}

// decision reads one decision from its subheading, if any, and its text. It returns what is left over.
func (r *reader) decision(title, text string) (rest []string) {
	parts, role := map[string][]string{}, "body"
	for _, l := range syntax.Parse(text) {
		start := syntax.Line{Text: strings.TrimSpace(l.Text)}
		name, value, bold := syntax.Label(start.Text[len(start.Marker()):])
		next := decisionLabels[prose.Words(cmp.Or(l.Title, name))]
		switch {
		case l.Code:
		case next == "decision" && parts[next] != nil && title == "":
			rest = append(rest, r.addDecision(title, parts)...)
			parts, role, l.Text = map[string][]string{}, next, value
		case next == "decision" || next == "choice" || next == "rationale" || next == "by":
			role, l.Text = next, value
		case next != "" || bold && role != "body":
			role = "other"
		}
		parts[role] = append(parts[role], l.Text)
	}
	return append(rest, r.addDecision(title, parts)...)
}

func (r *reader) addDecision(title string, parts map[string][]string) (rest []string) {
	part := func(role string) string { return strings.TrimSpace(strings.Join(parts[role], "\n")) }
	body, other := part("body"), part("other")
	d := Decision{Decision: joinGiven(": ", title, part("decision"), part("choice")), Rationale: part("rationale"), By: part("by")}
	switch {
	case d.Decision == "" && d.Rationale == "":
		d.Decision, d.Rationale = splitReason(body)
	case d.Decision == "":
		d.Decision = plainTitle(body)
	case d.Rationale == "" && body != "":
		d.Rationale = body
	case d.Rationale == "":
		d.Decision, d.Rationale = splitReason(d.Decision)
	default:
		other = joinGiven("\n", body, other)
	}
	if d != (Decision{}) {
		r.Decisions = append(r.Decisions, Decision{Decision: r.text(d.Decision), Rationale: r.text(d.Rationale), By: r.text(d.By)})
	}
	if other == "" {
		return nil
	}
	return []string{"- " + prose.Around("", prose.Shorten(d.Decision, longestGroup), " — ") + other}
}

// splitReason finds the rationale after a bold lead, after "because", or after a dash.
func splitReason(text string) (decision, rationale string) {
	_, text = cutBox(text)
	if m := boldLead.FindStringSubmatch(text); m != nil {
		lead, rest := strings.TrimRight(m[1], ": "), strings.TrimLeft(text[len(m[0]):], " \n:：,.—–-")
		if !decisionID.MatchString(lead) {
			return lead, strings.TrimPrefix(rest, "because ")
		}
	}
	for _, separator := range []*prose.Pattern{because, dash} {
		if at := separator.FindStringIndex(text); at != nil && !decisionID.MatchString(strings.Trim(text[:at[0]], "*:")) {
			return text[:at[0]], text[at[1]:]
		}
	}
	return text, ""
}

// splitAtBecause is [splitReason] for text that may be no more than a sentence.
func splitAtBecause(text string) (decision, rationale string) {
	if at := because.FindStringIndex(text); at != nil {
		return text[:at[0]], text[at[1]:]
	}
	return text, ""
}

// decisionTable reads a table by its column names, and returns the cells that are left over.
func (r *reader) decisionTable(b syntax.Block) (rest []string) {
	header, rows := b.Cells()
	roles := columnRoles(header)
	for _, row := range rows {
		var d Decision
		cells := map[string][]string{}
		for i, cell := range row {
			role := "rationale" // a stray pipe splits the last cell
			if i < len(roles) {
				role = roles[i]
			}
			if cell == "" {
				continue
			}
			if role == OtherKeys {
				if keys, ok := r.readJSON(ItemKeys, r.inline(cell)); ok {
					d.OtherKeys = keys
					continue
				}
			}
			if role == "other" || role == OtherKeys {
				role, cell = "other", prose.Around("", prose.Shorten(header[i], longestGroup), ": ")+cell
			}
			cells[role] = append(cells[role], cell)
		}
		source := strings.Join(slices.Concat(cells["decision"], cells["choice"]), ": ")
		d.Decision, d.Rationale, d.By = r.inline(source), r.inline(strings.Join(cells["rationale"], " | ")), r.inline(strings.Join(cells["by"], ", "))
		if none, more := r.isPlaceholder(source); !none || more || len(prose.Words(d.Rationale)) > len("n a") {
			r.Decisions = append(r.Decisions, d)
		}
		if cells["other"] != nil {
			rest = append(rest, "- "+source+" — "+strings.Join(cells["other"], "; "))
		}
	}
	return rest
}

// columnRoles falls back on position: the first unnamed column decides, and the last explains.
func columnRoles(header []string) []string {
	roles := prose.Map(header, func(name string) string {
		name = prose.Words(before(headingAside, name))
		if name == "" || name == "no" {
			return "other"
		}
		first, _, _ := strings.Cut(name, " ")
		return cmp.Or(decisionLabels[name], decisionLabels[first])
	})
	if first := slices.Index(roles, ""); first >= 0 && !slices.Contains(roles, "decision") {
		roles[first] = "decision"
	}
	for i, role := range slices.Backward(roles) {
		if role == "" {
			if !slices.Contains(roles, "rationale") {
				roles[i] = "rationale"
			}
			break
		}
	}
	return prose.Map(roles, func(role string) string { return cmp.Or(role, "other") })
}
