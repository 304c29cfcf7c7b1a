package markdown

import (
	"cmp"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

var (
	planTitle = prose.MustCompile(`(?:^| )(?:plan|roadmap|plano|план|계획)(?: |$)|计划|計画|計畫`)
	logTitle  = prose.MustCompile(`(?:^| )(?:hand ?(?:off|over)|sessions?|notes|log|summary|report)(?: |$)`)
	phaseWork = prose.MustCompile(`^(?:deliverables|checklist|work|to ?do|tareas|tarefas|tâches|aufgaben|задачи|план работ|任务|タスク|작업)$`)
	// "Phase 1 results" tells how a phase went, and is no phase.
	stageReport = prose.MustCompile(`\d ?(?:results?|outcomes?|progress|status|summary|notes|report|findings|resultados?|résultats?|ergebnisse?|итоги|результаты|[结結]果|[进進][度展捗]|总结|總結|결과)$`)
	// This is a plan in any document, even a handoff.
	buildPlan = prose.MustCompile(`^(?:\d+ )*(?:build|implementation|execution) plan$`)
	// "Deployment steps" describe the product, and "Implementation steps" the work on it.
	planParts = prose.MustCompile(`(?:^(?:\d+ )*|(?:^| )(?:implementation|development|build|execution|delivery|work|project) )(?:steps|tasks|phases|milestones|order|sequence|plan|roadmap|mvp)$|^plan for (?:this session|today)$|(?:orden|plan|fases|pasos) de implementación$|(?:этапы|план) реализации$`)
)

func namesPlanParts(title string) bool {
	return planParts.MatchString(prose.Words(before(headingAside, title)))
}

// isTask is true of a subheading such as "Task 2", "2.1 Cut" or "Tasks".
func isTask(title string) bool {
	return stageHeading(title) || namesPlanParts(title) || phaseWork.MatchString(prose.Words(title)) || strings.IndexFunc(plainTitle(title), prose.IsDigit) == 0
}

// planSigns counts one for a numbered phase, and two for a heading such as "Implementation steps".
func planSigns(title string) int {
	switch title = prose.Words(before(headingAside, title)); {
	case phaseHeading.MatchString(title):
		return 1
	case planParts.MatchString(title) && strings.Contains(withoutNumbering(title), " "):
		return 2
	}
	return 0
}

// isPlan goes by the title, or else by the signs among the headings.
func isPlan(title string, signs int) bool {
	_, isHandoff := taskOfTitle(title)
	title = prose.Words(title)
	return !isHandoff && (planTitle.MatchString(title) || signs > 1 && !logTitle.MatchString(title))
}

var stageNumber = prose.MustCompile(`^(?:x |\d+ )?(?:phase|stage|milestone|sprint|fase|etapa|étape|этап|фаза|阶段)s? (?:\d+ (?:to |through )?)?(\d+)(?: |$)`)

// lastDoneStage returns the line of the last stage that is said to be done: on its heading, by all its
// checkboxes, or elsewhere, as in a table of progress or in "Phases 1–3 are complete".
func lastDoneStage(lines []syntax.Line, blocks []syntax.Block) (last int) {
	headings, reported := map[string]int{}, []string{}
	for _, l := range lines {
		if l.Level > 0 && stageHeading(l.Title) && markOf(l.Title) == done {
			last = l.Number
		}
		if l.Code || !strings.ContainsAny(l.Text[:min(len(l.Text), 30)], "0123456789") {
			continue
		}
		sentence, _, _ := strings.Cut(firstLine(l.Text[len(l.Marker()):]), ". ")
		switch m := stageNumber.FindStringSubmatch(prose.Words(sentence)); {
		case m == nil:
		case l.Level > 0:
			headings[m[1]] = l.Number
		case reportsDone(sentence):
			reported = append(reported, m[1])
		}
	}
	for _, stage := range sectionsUnder(blocks, stageHeading) {
		if boxesUnder(syntax.JoinBlocks(stage)) == done {
			last = max(last, stage[0].Number())
		}
	}
	for _, number := range reported {
		last = max(last, headings[number])
	}
	return last
}

var saidDone = prose.MustCompile(`(?:is|are) (?:all |now )?(?:done|completed?|finished|shipped|merged)(?: |$)`)

func reportsDone(sentence string) bool {
	box, _ := cutBox(sentence)
	ticked := strings.ContainsAny(sentence, syntax.DoneMarks) || saidDone.MatchString(prose.Words(sentence)) && !mentions(sentence, conditions)
	return markOf(sentence) == done || ticked && box != open && markOf(sentence) == unstated
}

func isOpenWork(field string) bool { return field == "pending" || field == "next_steps" }

func isWork(field string) bool {
	return field == "completed" || isOpenWork(field)
}

// fieldByMark returns the list of work to which a heading itself belongs, if that is not where its words or its parent would put it.
func (o *outliner) fieldByMark(l syntax.Line, named string) string {
	title, parent := l.Title, o.top()
	within := cmp.Or(named, parent.field)
	mayHoldWork := within == "" || within == "summary" || within == "risks" || isWork(within)
	onlyStatusWords := named == "" && len(clausesOf(plainTitle(title))) == 1 && tagOf(plainTitle(title)) != unstated // "Done and to do"
	if o.exact || parent.inert || named == "summary" || !mayHoldWork || onlyStatusWords {
		return ""
	}
	mark := markOf(title)
	switch {
	case mark == done && o.ornaments[l.Level] > 2 && markOf(plainTitle(title)) == unstated && !stageHeading(title):
		return "" // among headings that all have an emoji, a tick is one more
	case mark == done && within != "completed" && (within != "risks" || resolved(item{text: title})):
		return "completed"
	case mark == open && explains(title):
		return "" // "Tech stack (planned)"
	case mark == open && !decorated(title) && (within == "" || within == "summary" || within == "completed"):
		if (o.plan || stageHeading(title)) && !mentions(title, waiting) {
			return "next_steps"
		}
		return "pending"
	case l.Number <= o.lastDone:
		return "" // it or later work is said to be done
	case mark == unstated && named == "" && o.plan && o.tasks[l.Number] && (within == "" || within == "pending" && !isForSomeday(parent.path)):
		return "next_steps"
	case mark != unstated || within != "":
		return ""
	case stageReport.MatchString(strings.ToLower(strings.TrimSpace(before(headingAside, title)))):
		return ""
	case stageHeading(title) && (o.plan || o.title == "" && parent.level < 0), (o.plan || looksAhead(o.title)) && namesPlanParts(title):
		return "next_steps"
	case o.lastDone == 0 && buildPlan.MatchString(prose.Words(before(headingAside, title))):
		return "next_steps"
	}
	return ""
}

func hasOrnament(title string) bool {
	mark, _ := cutMark(title)
	return mark == unstated && strings.IndexFunc(title, syntax.IsDecoration) == 0
}

// decorated is true of a heading whose only mark is an emoji that people also put there as an ornament.
func decorated(title string) bool {
	title = strings.TrimLeft(syntax.WithoutNumber(title), "* ")
	_, rest := cutMark(title)
	return (crossMarked(title) || strings.HasPrefix(title, "🔄")) && markOf(rest) != open && !stageHeading(title)
}
