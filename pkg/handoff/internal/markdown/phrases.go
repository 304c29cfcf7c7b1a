package markdown

import (
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

var (
	// In a question, these say that something is there to use.
	standing     = words(`works working worked live stable ships changed`)
	asking       = union(questionWords, conditions, words(`how why where`))
	tried        = words(`tried intenté intentamos intentó probamos tentei tentamos tentado essayé versucht provato пробовал* falló falhou échoué fehlgeschlagen`)
	worked       = words(`funcionó funcionou fonctionné funzionato сработало получилось`)
	awaiting     = words(`awaiting needing requiring`)
	shaky        = words(`fragile flaky risky broken uncertain unsure`)
	advisedOrder = prose.MustCompile(`^(?:suggested|recommended|proposed) (?:(?:execution|build|work|fix) )?(?:order|sequence)$`)
	heldUp       = prose.MustCompile(`^(?:waiting|blocked) on `)
	// "What this is", "What the project is about"
	identity = prose.MustCompile(`^(?:what (?:is )?(?:this|it|the)(?: (?:project|repo|app|product|site|tool))?(?: is)?|what (?:we are|were) building|qué es (?:esto|el proyecto)|o que é (?:isto|o projeto))(?: about)?$`)
)

// fieldOfQuestion reads a heading such as "What we did" or "What still needs work".
func fieldOfQuestion(all, head []string) string {
	has := func(l lexicon) bool { return slices.ContainsFunc(all, l.has) }
	text := strings.Join(all, " ")
	finished := (has(doneWords) || has(madeWords)) && !strings.Contains(text, " to be ")
	switch {
	case identity.MatchString(text):
		return "summary"
	case has(negations) && (strings.HasSuffix(text, " work") || strings.HasSuffix(text, " worked")), has(negations) && has(worked), has(tried):
		return "errors"
	case has(negations) && strings.HasSuffix(text, " working"), !has(negations) && has(shaky):
		return "risks"
	case has(negations) && slices.Contains(all, "yet"):
		return "pending"
	case has(negations) && (slices.Contains(all, "todo") || strings.HasSuffix(text, " not to use") || strings.HasSuffix(text, " not to touch") || strings.HasSuffix(text, " not to change")):
		return "constraints"
	case has(nextWords) && !finished && !has(negations) && !slices.Contains(all, "know"), !has(openWords) && strings.HasSuffix(text, " do") && strings.Contains(text, " should "):
		return "next_steps"
	case has(conditions) && !has(routineWords): // "What to do if it fails"
		return ""
	case slices.Contains(all, "todo") && !slices.Contains(all, "left") && !slices.Contains(all, "remains"):
		return "next_steps"
	case has(negations) && finished, !has(negations) && (has(openWords) || strings.Contains(text, "what needs ") || strings.Contains(text, " still needs ")):
		return "pending"
	case (finished || has(standing)) && !has(negations) && !slices.Contains(all, "to") && !slices.ContainsFunc(head, func(word string) bool { return isTopic(word) && !standing.has(word) }):
		return "completed"
	}
	return ""
}

// fieldByPlainWord reads a heading that is mostly in the writer's own words by the one word
// that leaves no doubt: "Gotchas captured this run", "Four screens shipped", "Pages to build".
func fieldByPlainWord(head, tail []string) string {
	has := func(l lexicon) bool { return slices.ContainsFunc(head, l.has) }
	if strings.Contains(strings.Join(head, " "), " not yet ") && !asking.has(head[0]) { // "Findings not yet acted on"
		return "pending"
	}
	if len(head) == 0 || has(negations) || imperatives.has(head[0]) || asking.has(head[0]) {
		return ""
	}
	for _, word := range head {
		if field, plain := fieldOfNoun(word); plain && field != "important_files" && !has(doneWords) && !has(openWords) {
			return field
		}
	}
	core := slices.DeleteFunc(slices.Clone(head), fillers.has)
	switch rest := strings.Join(tail, " "); {
	case len(core) == 0:
	case nextWords.has(core[0]) && has(workWords), advisedOrder.MatchString(strings.Join(head, " ")):
		return "next_steps"
	case len(tail) > 1 && tail[0] == "to" && makingVerbs.has(tail[1]) && !has(doneWords), strings.HasPrefix(rest, "that need"), heldUp.MatchString(core[0] + " " + rest):
		return "pending"
	case len(core) > 1 && !has(openWords) && !has(auxiliaries) && !slices.Contains(head, "be") && (doneWords.has(core[len(core)-1]) || core[len(core)-1] == "added"):
		return "completed"
	}
	return ""
}

// fieldOfPhrase reads a noun phrase by its telling words.
func fieldOfPhrase(head, tail []string, generous bool) string {
	core := slices.DeleteFunc(slices.Clone(head), isFiller)
	if slices.Equal(head, []string{"ready"}) && slices.ContainsFunc(tail, nextWords.has) { // "Ready for tomorrow"
		return "next_steps"
	}
	if len(core) == 0 || slices.Equal(tail, []string{"by"}) { // "Done by" leads to a name
		return ""
	}
	has := func(l lexicon) bool { return slices.ContainsFunc(core, l.has) }
	topics := len(slices.DeleteFunc(slices.Clone(core), func(word string) bool { return !isTopic(word) }))
	// English and Korean end a phrase with its noun, and the other languages may start with it.
	telling := core[len(core)-1]
	if isTopic(telling) && leadingNouns.has(core[0]) {
		telling = core[0]
	}
	if len(core) == 1 && core[0] == "areas" && len(tail) > 1 && (slices.Contains(tail, "improvement") || slices.Contains(tail, "improve")) {
		return "pending"
	}
	if len(tail) == 3 && tail[1] == "future" && (workWords.has(tail[2]) || tail[2] == "development") { // "Thoughts on future work"
		return "pending"
	}
	if isTopic(telling) || topics > 2 || topics > 0 && !generous || imperatives.has(core[0]) && isTopic(core[0]) && !slices.Contains([]string{"build", "test"}, core[0]) {
		return ""
	}
	noun, plain := "", false
	for _, word := range core {
		if field, isPlain := fieldOfNoun(word); field != "" && (noun == "" || word == telling) {
			noun, plain = field, isPlain
		}
	}
	aboutWork := has(workWords) || noun == "risks" || noun == "errors" || noun == "pending"
	bare := topics == 0 && noun == "" && !has(workWords)
	finished := has(doneWords) || has(madeWords) && has(workWords)
	narrowed := slices.ContainsFunc(tail, isTopic)
	switch {
	case noun == "decisions" && (has(openWords) || len(tail) > 0 && awaiting.has(tail[0])): // they are still to be made
		return "pending"
	case noun == "important_files" && (plain || topics == 0), noun == "decisions" && (plain || topics == 0):
		return noun
	case noun == "summary" && slices.ContainsFunc(head, aspects.has): // "Architecture overview"
		return ""
	case has(negations): // "Not yet implemented"
		if finished || has(madeWords) {
			return "pending"
		}
		return ""
	case (aboutWork || bare) && (has(nextWords) || aboutWork && noun == "" && !finished && slices.ContainsFunc(tail, nextWords.has)): // "Next tasks", "Priorities for tomorrow"
		if bare && narrowed {
			return ""
		}
		return "next_steps"
	case noun == "risks" && (plain || topics == 0 && telling == "limits" || slices.Contains(core, "potential") || slices.Contains(core, "possible")) && !finished: // "Open risks", "Potential issues"
		return noun
	case has(openWords) && (aboutWork && (topics == 0 || !slices.Contains(core, "todo")) || bare || telling == "needed"): // "Remaining work", "Deferred", "Keys needed"
		return "pending"
	case aboutWork && len(tail) > 1 && tail[0] == "to" && (tail[1] == "be" || imperatives.has(tail[1])): // "Bugs to fix"
		return "pending"
	case finished && len(tail) > 0 && tail[0] == "to": // "Changes made to the API"
		return ""
	case finished && (bare && !narrowed || aboutWork && (topics == 0 || isTopic(core[0]) && !workWords.has(telling))): // "Bugs fixed", but not "Completed orders"
		return "completed"
	case noun != "" && slices.Contains(core, "encountered"): // "Problems encountered"
		return "errors"
	case noun != "" && !workWords.has(telling) && (plain || topics == 0 && !narrowed && (!has(workWords) || slices.Contains(core, "work")) || slices.Contains(head, "known")): // "Storage decisions", "Known login bugs", but not "Pricing rules"
		return noun
	case slices.Contains(head, "immediate") && has(workWords), topics == 0 && telling == "priorities": // "Immediate actions"
		return "next_steps"
	}
	return ""
}

func fieldOfNoun(word string) (field string, plain bool) {
	for _, n := range naming {
		if n.plain.has(word) || n.everyday.has(word) {
			return n.field, n.plain.has(word)
		}
	}
	return "", false
}

// isTopic is true of a word that tells nothing of a field, and so says what the section is about.
func isTopic(word string) bool { return !tellingWords.has(word) && !isNumber(word) }

var tellingWords = func() lexicon {
	all := []lexicon{fillers, aspects, workWords, doneWords, madeWords, openWords, nextWords, negations, prepositions, questionWords, auxiliaries, words(`encountered`)}
	for _, n := range naming {
		all = append(all, n.plain, n.everyday)
	}
	return union(all...)
}()

func isFiller(word string) bool { return fillers.has(word) || aspects.has(word) }

func isNumber(word string) bool { return strings.TrimLeftFunc(word, prose.IsDigit) == "" }
