package markdown

import (
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

var (
	ruleHints = words(`rule rules principles policy protocol agreement agreements preferences habits remember reminders important critical
		convention lesson regla reglas regra regras règles regeln regole правила важно 규칙`)
	workHints = union(doneWords, words(`fixes changes updates improvements enhancements refactor cleanup solution session cambios mejoras изменения`))
	openHints = words(`remaining outstanding pending unfinished deferred future planned proposed upcoming recommendations suggestions gaps followup followups todos
		pendiente* pendente* restant* оставш* рекомендации recomendaciones recomendações`)
	fileHints = words(`files file paths locations docs documents documentation archivos fichiers dateien файлы`)
	// Under one of these, a tick praises a thing or reports a check.
	praise = union(conditions, words(`benefits advantages pros strengths strong why highlights goals requirements criteria metrics results comparison
		test tests testing verification validation verified quality checklist compliance support supported do dos best good correct expected`))
	againstWork = union(openWords, nextWords, negations, praise)

	forbidding  = prose.MustCompile(`^(?:dont|do not|never|must not|nunca|ne jamais|niemals|никогда|нельзя) |^(?:不要|禁止)`)
	stressedBan = prose.MustCompile(`\b(?:NEVER|DO NOT|MUST NOT|NUNCA)\b|\*\*(?:Never|Do not|Don't)\b`)
	obliging    = prose.MustCompile(`(?:^| )(?:dont|do not|never|must|always|only|should|avoid|prefer|nunca|siempre|sempre|debe|jamais|toujours|niemals|immer|никогда|всегда|нельзя|금지|반드시|필수)(?: |$)|` +
		`^(?:no|use|keep)(?: |$)`)
)

// fieldByHint returns the field at which a title only hints, if its list bears that out. So
// "Pricing rules" holds constraints if it says what must be done, and not if it lists prices.
func (r *reader) fieldByHint(title string, items []item) string {
	share := func(bearsOut func(text string) bool) float64 {
		n := 0
		for _, it := range items {
			if bearsOut(it.text) {
				n++
			}
		}
		return float64(n) / float64(len(items))
	}
	switch {
	case len(items) < 2:
	case mentions(title, ruleHints) && share(obliges) >= 0.4:
		return "constraints"
	case mentions(title, fileHints) && share(namesPath) > 0.7:
		return "important_files"
	case mentions(title, openHints) && !mentions(title, conditions) && share(isOrder) >= 0.5:
		return "pending"
	case mentions(title, workHints) && !r.plan && !mentions(title, againstWork) && share(tellsOfWork) >= 0.5:
		return "completed"
	}
	return ""
}

// ticksTrack reports whether the ticks in a list say that work is done. Beside crosses they may
// only say yes, and after a line such as "Our sails are:" they stand for bullets.
func (r *reader) ticksTrack(heading, label string, items []item) bool {
	crossed := slices.ContainsFunc(items, func(it item) bool { return crossMarked(it.text) })
	return len(items) > 1 && !crossed && !r.plan && !mentions(heading+" "+label, praise) && (label == "" || mentions(label, workHints))
}

func obliges(text string) bool { return obliging.MatchString(prose.Words(firstLine(text))) }

func namesPath(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	return len(pathsIn(line)) == 1
}

func tellsOfWork(text string) bool {
	mark, rest := cutMark(text)
	sure, maybe := reportsWork(rest)
	return mark == done || sure || maybe
}

// forbids is true of an item that opens with a prohibition, or has one in bold or in capitals.
func forbids(text string) bool {
	line := firstLine(text)
	return forbidding.MatchString(prose.Words(line)) || stressedBan.MatchString(line)
}
