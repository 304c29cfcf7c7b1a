package markdown

import (
	"slices"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

var (
	// "2. Sew", "2.1 Sew", "B2: Sew"
	taskNumber = prose.MustCompile(`^[A-Z]?\d{1,2}(?:\.\d{1,2})*[.):]? `)
	// Beside "3. Steps", the other numbers are those of chapters.
	stepsChapter = prose.MustCompile(`^(?:(?:proposed|planned) )?(?:changes|implementation|to ?do)$|(?:^| )(?:steps|tasks|phases|milestones|roadmap|order|(?:implementation|build|execution) plan)$`)
)

// numberedTasks returns the sections of a plan that are its steps, though only a number says so. Those that stand
// side by side are judged together. A plan that names its phases or steps has none.
func numberedTasks(blocks []syntax.Block) [][]syntax.Block {
	if len(sectionsUnder(blocks, stageHeading)) > 1 {
		return nil
	}
	return tasksAmong(blocks, false)
}

func tasksAmong(blocks []syntax.Block, underSteps bool) (tasks [][]syntax.Block) {
	sections := slices.DeleteFunc(sectionsUnder(blocks, func(string) bool { return true }), func(s []syntax.Block) bool { return holdsNoTask(s[0].Text) })
	numbered, working, chapters := 0, 0, false
	for _, s := range sections {
		chapters = chapters || hasTaskNumber(s) && stepsChapter.MatchString(withoutNumbering(prose.Words(before(headingAside, s[0].Text))))
		if hasTaskNumber(s) {
			numbered++
			if asksForWork(s) {
				working++
			}
		}
	}
	areTasks := numbered > 1 && !chapters && (underSteps || 2*working > numbered)
	for _, s := range sections {
		if areTasks && hasTaskNumber(s) {
			tasks = append(tasks, s)
		} else {
			tasks = append(tasks, tasksAmong(s[1:], s[0].Level() > 1 && stepsHeading.MatchString(prose.Words(before(headingAside, s[0].Text))))...)
		}
	}
	return tasks
}

func hasTaskNumber(section []syntax.Block) bool {
	return taskNumber.MatchString(plainTitle(section[0].Text))
}

// holdsNoTask is true of a heading such as "Risks", "Usage" or "Success criteria".
func holdsNoTask(title string) bool {
	field, _ := fieldOf(title, false)
	phrase := prose.Words(title)
	return field != "" && !isWork(field) && field != "important_files" || explains(title) || criteria.MatchString(phrase) || notSteps.MatchString(phrase) ||
		guide.MatchString(phrase) || goalHeadings[withoutNumbering(phrase)] || purpose.MatchString(phrase)
}

// asksForWork is true of a section whose heading is an order, or whose items are mostly orders or checkboxes.
func asksForWork(section []syntax.Block) bool {
	items, asking := 0, 0
	for _, b := range section {
		if b.Kind == syntax.Item {
			items++
			if boxed(b) || isOrder(b.Text) {
				asking++
			}
		}
	}
	return isOrder(taskNumber.ReplaceAllString(plainTitle(section[0].Text), "")) || items > 0 && 2*asking >= items
}
