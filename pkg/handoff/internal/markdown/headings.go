package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

// headingPhrases names each field as people do, once fillers and qualifiers are off.
//
//nolint:misspell // not all of it is English
var headingPhrases = map[string]string{
	"summary": `state, status, summary, state summary, status summary, work summary, tasks, overview, situation, tl dr, tldr, start here, where we are, where things stand,
		where we left off, where i left off, whats live, progress, estado, estado actual, estado atual, resumen, resumo, état, état actuel, résumé,
		stand, aktueller stand, zusammenfassung, stato, stato attuale, состояние, текущее состояние, статус, 상태, 요약`,
	"completed": `completed, done, finished, accomplished, accomplishments, achievements, built, shipped, delivered, implemented, changes, summary of changes,
		completed work, work completed, work done, completed tasks, tasks completed, tasks finished, completed items, completed steps, finished work,
		what was done, what was accomplished, what was shipped, what was built, what was completed, what was implemented, what has been done,
		whats been done, whats done, what is done, whats complete, whats working, what works, what happened, what changed, what i did, what we did,
		implemented surface, last action, hecho, completado, trabajo completado, qué está funcionando, qué se hizo, feito, concluído, o que mudou,
		o que foi feito, fait, terminé, erledigt, abgeschlossen, completato, сделано, что сделано, выполнено, 완료, 완료된 작업, 완료 작업`,
	"pending": `pending, remaining, outstanding, unresolved, unfinished, incomplete, deferred, backlog, todo, todos, to do, gaps, in progress,
		work in progress, not done, not started, whats not done, whats left, what remains, whats missing, left to do, remaining work, work remaining,
		remaining tasks, remaining items, pending tasks, pending work, pending items, deferred items, outstanding work, outstanding items,
		unfinished work, open items, open issues, open tasks, open work, open questions, qué falta, pendiente, pendientes, pendente, pendências,
		o que falta, à faire, reste à faire, offen, offene punkte, da fare, не доделано, не сделано, осталось, 미완료, 미완료 작업, 남은 작업`,
	"decisions": `decision, decisions, architecture decision, design decision, choices, design choices, decisiones, decisões, décisions, entscheidungen,
		decisioni, решения, ключевые решения, принятые решения, 결정, 결정 사항`,
	"constraints": `context, constraint, constraints, rules, operating rules, ground rules, hard rules, invariants, guardrails, learnings, learned,
		lessons learned, protected areas, what not to do, do not, dont, dont touch, do not touch, do not change, locked files, non goals, must know,
		restricciones, contexto, contexto crítico, restrições, contraintes, contexte, einschränkungen, kontext, vincoli, ограничения, контекст,
		не трогать, 제약, 제약 사항`,
	"next_steps": `next, next up, up next, whats next, what next, what to do next, what needs to happen next, next session, action items, task list, order,
		how to resume, how to continue, to resume, resume instructions, próximo paso, próximos pasos, siguientes pasos, siguiente paso, próximo passo,
		próximos passos, prochaines étapes, nächste schritte, nächster schritt, prossimi passi, первые шаги, следующие шаги, что дальше,
		다음 단계, 다음 작업, 다음 세션 가이드`,
	"risks": `risk, issues, problems, bugs, blocker, warning, caution, concerns, limitations, unresolved issues, risk boundaries, watch out, riesgos,
		advertencias, riscos, riscos abertos, risques, risiken, warnungen, rischi, риски, 주의사항, 주의 사항, 위험`,
	"errors": `errors, errors encountered, error log, failures, failed approaches, failed attempts, dead ends, what failed, what didnt work,
		what did not work, what was ruled out, ruled out, errores, erros, erreurs, fehler, errori, ошибки, 오류`,
	"important_files": `files, paths, references, artifacts, required reading, files modified, files changed, files created, files touched, files involved,
		archivos, archivos clave, archivos importantes, arquivos, arquivos importantes, fichiers, fichiers clés, dateien, wichtige dateien,
		файлы, ключевые файлы, 파일`,
}

// ownHeadings are matched whole, so that "Project Metadata" or "Task" stay notes.
var ownHeadings = map[string]string{
	"task continued": "task", "handoff reason": "reason", "reason for handoff": "reason", "plan file": "plan", "notes": "notes",
	"retired": "retired", "evidence": "evidence", "metadata": "metadata", "other keys": OtherKeys,
}

// lastWords name a field whatever comes before them, as in "Production Blockers".
var lastWords = map[string]string{
	"decisions": "decisions", "constraints": "constraints", "files": "important_files",
	"risks": "risks", "blockers": "risks", "warnings": "risks", "gotchas": "risks", "caveats": "risks", "pitfalls": "risks",
}

// unspacedWords are looked for inside a Chinese or Japanese heading, in this order.
var unspacedWords = [][2]string{
	{"pending", "未完成 未完了 还没 待办 待完成 残作業"}, {"completed", "已完成 已经完成 完了"}, {"next_steps", "下一步 后续步骤 次のステップ 次にやること"},
	{"decisions", "决策 决定 決定 決策"}, {"constraints", "不要做 必须先知道 约束 制約"}, {"risks", "风险 已知问题 注意事项 リスク 注意点"},
	{"important_files", "关键文件 重要文件 相关文件 ファイル"}, {"summary", "现状 当前状态 現状 現在の状態"},
}

var (
	fieldByPhrase = func() map[string]string {
		fields := map[string]string{}
		for field, phrases := range headingPhrases {
			for phrase := range set(phrases) {
				fields[phrase] = field
			}
		}
		return fields
	}()
	fillers = set(`the, key, current, currently, important, critical, essential, main, major, recommended, suggested, immediate, concrete, explicit,
		general, locked, known, potential, technical, user, other, recent, relevant, already, yet, still, made, log, logged, session, handoff,
		executive, verified, project, branch, repository, repo, git, implementation, 핵심, 현재, 주요`)
	// Inside another section, "Changes to the API" is more likely one of its items.
	everyday = set("changes, errors, issues, bugs, problems, order, state, status, progress, rules")

	numbering    = regexp.MustCompile(`^(?:\d+ |[ivx]+ |[a-h] )+`)
	qualifier    = regexp.MustCompile(` (?:for|this|in|from|to|so far|since|before|as of|today|next session|de|del|no|em|der|\d+)(?: |$)`)
	nextPhrase   = regexp.MustCompile(`^next (?:\S+ ){0,2}(?:steps?|actions?|tasks?|priorities)$`)
	headingAside = regexp.MustCompile(`[(（\[:：]`)
	headingDash  = regexp.MustCompile(` [-—–]+ |—`)
	headingAnd   = regexp.MustCompile(`(?i)[/&,+]| (?:and|und|y|e|et|и) `)
	prohibition  = regexp.MustCompile(`^(?:dont|do not|never|what not|non goals|locked files|protected|не )|不要`)
)

// fieldOf returns the field that a heading names, or "". Qualified means that the
// heading says more than that. Unless generous, only its first part may name the field.
func fieldOf(heading string, generous bool) (field string, qualified bool) {
	if len(heading) > 200 {
		return "", false
	}
	heading = strings.ReplaceAll(heading, "(s)", "s")
	if field := cmp.Or(ownHeadings[prose.Words(heading)], fieldByPhrase[prose.Words(heading)]); field != "" {
		return field, false
	}
	main := before(headingAside, heading)
	qualified = prose.Words(main) != prose.Words(heading)
	for c, clause := range headingDash.Split(main, -1) {
		for p, part := range headingAnd.Split(clause, -1) {
			found, exact := fieldOfPart(prose.Words(part), generous)
			if field == "" && (generous || c+p == 0) {
				field = found
			} else if field == "pending" && found == "next_steps" && c > 0 {
				field, exact = found, false // "Not done — next steps" is an order of work
			}
			qualified = qualified || !exact || found != field
		}
	}
	return field, qualified
}

// fieldOfPart tries the words as they are, and then without a trailing qualifier.
func fieldOfPart(phrase string, generous bool) (field string, exact bool) {
	phrase = phrase[len(numbering.FindString(phrase)):]
	field, exact = fieldOfPhrase(phrase)
	if field == "" {
		if cut := qualifier.FindStringIndex(phrase); cut != nil && (generous || !everyday[phrase[:cut[0]]]) {
			field, _ = fieldOfPhrase(phrase[:cut[0]])
		}
	}
	return field, exact
}

func fieldOfPhrase(phrase string) (field string, exact bool) {
	core := slices.DeleteFunc(strings.Fields(phrase), func(word string) bool { return fillers[word] })
	for _, candidate := range []string{phrase, strings.Join(core, " ")} {
		if field := fieldByPhrase[candidate]; field != "" {
			return field, true
		} else if nextPhrase.MatchString(candidate) {
			return "next_steps", strings.Count(candidate, " ") == 1
		}
	}
	if n := len(core); n > 0 && n <= 2 && lastWords[core[n-1]] != "" {
		return lastWords[core[n-1]], n == 1
	}
	if len(phrase) <= 40 && strings.ContainsFunc(phrase, prose.Unspaced) {
		for _, entry := range unspacedWords {
			for word := range strings.FieldsSeq(entry[1]) {
				if strings.Contains(phrase, word) {
					return entry[0], phrase == word
				}
			}
		}
	}
	return "", false
}
