package markdown

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"example.com/baton/pkg/handoff/internal/prose"
)

// ownHeadings are matched whole, so that "Project Metadata" or "Task" stay notes.
var ownHeadings = map[string]string{
	"task continued": "task", "handoff reason": "reason", "reason for handoff": "reason", "plan file": "plan", "notes": "notes",
	"retired": "retired", "evidence": "evidence", "metadata": "metadata", "other keys": OtherKeys,
}

var fieldByIdiom = sync.OnceValue(func() map[string]string {
	fields := map[string]string{}
	for field, phrases := range idioms {
		for phrase := range set(phrases) {
			fields[phrase] = field
		}
	}
	return fields
})

var (
	headingNumber = prose.MustCompile(`^(?:[(（][\d一二三四五六七八九十]+[)）]|[\d一二三四五六七八九十]+、|[①-⑳]) ?`)
	codeSpan      = prose.MustCompile(" `[^`]+`") // its words are a name, and tell nothing
	headingAside  = prose.MustCompile(`[(（\[:：]`)
	headingDash   = prose.MustCompile(` [-—–·]+ |—`)
	headingAnd    = prose.MustCompile(`(?i)[/&,+与與、・]| (?:and|und|y|e|et|и|및) `)
	prohibition   = prose.MustCompile(`(?:^|important |critical )(?:dont|do not|never|what not|non goals|out of scope|things to avoid|locked files|protected|не |no (?:tocar|hacer)|não |ne pas |nicht |non |(?:qué|que) (?:no|não) |что не |fuera de|fora d|hors )|不要|禁止|非目标|いけない|やらない|금지|하지 ?말`)
	startsTail    = union(prepositions, conditions, relatives)
	dangers       = words(`risks riesgos riscos risques risiken rischi риски 风险 風險 リスク`)
	doubts        = union(dangers, words(`questions unknowns`))
	remedies      = words(`solutions solution fixes resolutions resolved fixed solved soluciones soluções lösungen soluzioni решения 解决方案 解決方案 对策 対策`)

	// criteria say when work will be done, and nothing of what is done.
	criteria = prose.MustCompile(`^(?:\d+ )*(?:(?:\S+ )?(?:success|acceptance|exit|completion|done) criteria|accept(?:ance)?$|definition of done|(?:done|ready|complete) when|what done looks like|` +
		`expected (?:results?|outcomes?|behaviou?r)|criterios|critérios|critères|критерии|완료 기준|完了条件|验收标准|验收$|驗收$|完成标准)(?: |$)`)
)

// fieldOf returns the field that a heading names, or "". Qualified means that the heading says more
// than that. Unless generous, only its first part may name the field, and with no words of a topic.
func fieldOf(heading string, generous bool) (field string, qualified bool) {
	if heading == "" || len(heading) > 200 || criteria.MatchString(prose.Words(heading)) || stageHeading(heading) {
		return "", false
	}
	if strings.EqualFold(heading, "Task(s)") {
		return "summary", false // in a common template, it tells how each task stands
	}
	heading = strings.ReplaceAll(headingNumber.ReplaceAllString(codeSpan.ReplaceAllString(heading, " name"), ""), "(s)", "s")
	if field := cmp.Or(ownHeadings[prose.Words(heading)], fieldByIdiom()[prose.Words(heading)]); field != "" {
		return field, false
	}
	main := before(headingAside, heading)
	clauses := headingDash.Split(main, -1)
	for i, clause := range clauses {
		if i > 0 && (!generous || field == "" && markOf(heading) != unstated) {
			break // in "Login — done", the second clause is a mark
		}
		found := fieldOfClause(clause, generous)
		if field == "" || found == "next_steps" && (field == "pending" || field == "summary") {
			field = found
		}
	}
	if field == "summary" && mentions(main, questionWords) && markOf(heading) == done {
		field = "completed" // "What's live (shipped today)"
	}
	_, rest, _ := strings.Cut(heading, ":")
	if field == "" && generous && !isFigure(strings.TrimSpace(rest)) && !headingAnd.MatchString(clauses[0]) {
		field = fieldByPlainWord(cutTail(unnumberedWords(clauses[0])))
	}
	if field == "" && !slices.ContainsFunc(wordsOf(main), isTopic) {
		field = fieldOfClause(rest, false) // "Important: do not change"
	}
	return field, field != "" && (main != strings.TrimSuffix(heading, ":") || !isPlainName(heading))
}

// isPlainName reports whether nothing is lost with a heading once its field is known.
func isPlainName(heading string) bool {
	phrase := withoutNumbering(prose.Words(heading))
	all := wordsOf(phrase)
	saysMore := func(word string) bool { return isTopic(word) || isNumber(word) }
	return plainNames[phrase] || len(all) <= 2 && (idiomIn(all) != "" || !slices.ContainsFunc(all, saysMore))
}

// plainNames are the longer headings that say no more than their field.
var plainNames = set("what was done, what was accomplished, what to do next, immediate next steps, recommended next steps, key decisions made, work in progress")

// fieldOfClause reads "A and B". The first to name a field decides, unless the two disagree about whether work is done.
func fieldOfClause(clause string, generous bool) string {
	parts := headingAnd.Split(clause, -1)
	fields := prose.Map(parts, func(part string) string { return fieldOfPart(part, generous) })
	toDo := slices.Contains(fields, "pending") || slices.Contains(fields, "next_steps")
	first := cmp.Or(fields...)
	switch last := wordsOf(parts[len(parts)-1]); {
	case fields[0] == "" && (!generous || first == "summary" || outOfScope.MatchString(prose.Words(parts[len(parts)-1]))), toDo && slices.Contains(fields, "completed"):
		return ""
	case first == "pending" && slices.Contains(fields, "next_steps"):
		return "next_steps"
	case first == "risks" && toDo && !mentions(clause, doubts): // a known bug is open work too, but open work is no risk
		return "pending"
	case first == "important_files" && fields[0] == "" && !mentions(clause, fileWords): // "Checks and docs"
		return ""
	case first == "risks" && len(parts) > 1 && len(last) > 0 && remedies.has(last[0]):
		if mentions(parts[0], dangers) {
			return first // a risk has not happened yet
		}
		if len(last) > 1 || slices.Contains(wordsOf(parts[0]), "common") {
			return ""
		}
		return "errors"
	}
	return first
}

func fieldOfPart(part string, generous bool) string {
	phrase := withoutNumbering(prose.Words(part))
	if strings.ContainsFunc(phrase, prose.Unspaced) {
		return fieldOfEastern(phrase)
	}
	if strings.ContainsFunc(phrase, isHangul) { // it has spaces, so its words may tell where its ending does not
		if field := fieldOfEastern(phrase); field != "" {
			return field
		}
	}
	all := unnumberedWords(part)
	if len(all) == 0 {
		return ""
	}
	head, tail := cutTail(all)
	if field := cmp.Or(fieldByIdiom()[phrase], idiomIn(all)); field != "" {
		return field
	}
	if field := idiomIn(head); field != "" && field != "summary" && len(head) > 1 { // "Open questions for the client"
		return field
	}
	if conditions.has(all[0]) || all[0] == "common" && len(all) == 2 && troubles.has(all[1]) { // "When a task is done", "Common problems"
		return ""
	}
	if slices.ContainsFunc(all[:min(2, len(all))], questionWords.has) && (questionWords.has(all[0]) || !isTopic(all[0])) {
		return fieldOfQuestion(all, head)
	}
	return cmp.Or(fieldSummarised(all), fieldOfPhrase(head, tail, generous))
}

func unnumberedWords(text string) []string {
	all := slices.DeleteFunc(wordsOf(text), isNumber)
	for len(all) > 1 && isNumbering(all[0]) {
		all = all[1:]
	}
	return all
}

// cutTail cuts before a preposition or a pronoun, since what follows only narrows a heading: "Decisions for the API".
func cutTail(all []string) (head, tail []string) {
	end := min(1, len(all))
	for end < len(all) && !startsTail.has(all[end]) {
		end++
	}
	return all[:end], all[end:]
}

// fieldSummarised reads "Summary of the work done" and "Risks summary" as the lists that they are.
func fieldSummarised(all []string) string {
	last := len(all) - 1
	switch {
	case last > 1 && all[0] == "summary" && all[1] == "of":
		return fieldOfPhrase(all[2:], nil, false)
	case last > 0 && containers.has(all[last]):
		if field := fieldOfPhrase(all[:last], nil, false); field != "summary" || all[last] == "summary" {
			return field
		}
	}
	return ""
}

// idiomIn finds an idiom that has only fillers around it, or a time after it.
func idiomIn(all []string) string {
	for start := range all {
		for end := len(all); end > start; end-- {
			if field := fieldByIdiom()[strings.Join(all[start:end], " ")]; field != "" {
				return field
			}
			if word := all[end-1]; !isFiller(word) && !prepositions.has(word) && !nextWords.has(word) {
				break
			}
		}
		if !fillers.has(all[start]) && !prepositions.has(all[start]) {
			break
		}
	}
	return ""
}
