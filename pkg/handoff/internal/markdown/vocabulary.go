package markdown

// idioms are the headings whose words do not tell their field one by one.
var idioms = map[string]string{
	"summary": `tl dr, tldr, start here, where we are, where things stand, where we left off, where i left off, where we stopped, where i stopped, where you are, whats live,
		working state, dónde estamos, onde estamos, onde paramos, où on en est, на чём остановились, на чем остановились,
		où nous en sommes, wo wir stehen, dove siamo, a che punto siamo, punto della situazione, état des lieux, visão geral, vue densemble`,
	"completed": `what happened, what already exists, whats new, implemented surface, last action, work so far, progress so far,
		recent changes, latest changes, recent work, recent updates, key updates, summary of changes, changes made, changes this session, changelog, change log, work log, worklog,
		action taken, actions taken, steps taken, qué cambié, qué cambió, qué se cambió, ce qui a changé, was sich geändert hat, cosa è cambiato, cosa funziona, что изменилось,
		qué está funcionando, qué funciona, o que mudou, o que funciona, ce qui fonctionne, was funktioniert, что работает, 변경 사항, 작업 내용`,
	"pending": `gaps, roadmap, future roadmap, ideas, wishlist, not started, open questions, unanswered questions, decisions needed, open decisions, pending decisions, decisions pending,
		decisions to make, qué falta, o que falta, offene fragen, открытые вопросы, for later, plan for later, preguntas abiertas, perguntas abertas, questions ouvertes, domande aperte,
		hoja de ruta, feuille de route, дорожная карта, ideias, idées, ideen, idee, идеи, para más adelante, pour plus tard, für später, на потом, cosa manca, ce qui manque, was fehlt`,
	"decisions": `decision, choices, decisión, decisão, décision, entscheidung, decisione`,
	"constraints": `critical context, important context, key context, technical context, user context, constraint, learned, protected areas, what not to do, never,
		do not, dont, donts, dos and donts, dont touch, do not touch, do not change, do not modify, locked files, non goals, out of scope, must know, things to know, things to remember, things to avoid, working agreement, working agreements, не трогать,
		how to work here, how we work, how to work with me, ways of working, no tocar, qué no hacer, fuera de alcance, não mexer, o que não fazer, fora do escopo, fora de escopo,
		ne pas toucher, hors périmètre, nicht ändern, nicht anfassen, non toccare, что не делать`,
	"next_steps": `next up, up next, action items, action plan, action required, task list, implementation order, do first, do this first, do these first, order of work, order of operations, how to resume, how to continue, to resume,
		when resuming, resume sequence, resume point, first action, resume instructions, resume here, pick up here, where to start, where to pick up, where to resume, your task, your tasks, your job, plan daction,
		lo que sigue, qué sigue, plan de acción, plano de ação, первые шаги, что дальше, план действий, 다음 세션 가이드,
		orden de implementación, ordem de implementação, ordre dimplémentation, ordine di implementazione, umsetzungsreihenfolge, порядок реализации, plan para después, plano para depois,
		cómo continuar, cómo retomar, como continuar, como retomar, comment reprendre, come riprendere, как продолжить, с чего начать, piano dazione, aktionsplan, wie es weitergeht`,
	"risks": `risk, current issue, known issue, current problem, blocker, blocked, warning, caution, caveat, gotcha, limitation, unresolved issues, risk boundaries, watch out, whats broken, what is broken,
		bekannte einschränkungen, известные ограничения, limites connues, puntos de atención, pontos de atenção, points dattention, points de vigilance, atención, atenção, achtung, attenzione, внимание`,
	"errors": `error log, failed approaches, failed attempts, dead ends, what failed, what was ruled out, ruled out, what was tried, what we tried, what i tried,
		intentos fallidos, tentativas falhas, tentatives échouées, gescheiterte versuche, fehlversuche, tentativi falliti, неудачные попытки`,
	"important_files": `paths, references, artifacts, required reading, file map, document map, read first, read these first, read this first, reading order, what to read first,
		referencias, referências, références, referenzen, riferimenti`,
}

// naming are the nouns that name a field. A plain one says so whatever it is about, as in "Production
// blockers". An everyday one may be part of a feature's name, as in "Pricing rules" or "Order status".
//
//nolint:misspell // not all of it is English
var naming = []struct {
	field           string
	plain, everyday lexicon
}{
	{"important_files", fileWords, words(`scripts docs documents скрипты`)},
	{"decisions", words(`decisions decisiones decisões décisions entscheidungen designentscheidungen decisioni 결정*`), words(`choices решения`)},
	{"constraints", words(`constraints invariants guardrails conventions guidelines lessons learnings takeaways nonnegotiables restricción restricciones convenciones lecciones aprendizajes lições aprendizados leçons lezioni richtlinien уроки restrição restrições convenções
		contraintes einschränkungen konventionen vincoli convenzioni ограничения соглашения 제약* 원칙`),
		words(`rules principles standards preferences reglas regras règles regeln regole правила 규칙`)},
	{"risks", words(`risks blockers gotchas caveats pitfalls traps footguns landmines watchouts limitations concerns hazards uncertainties riesgos advertencias bloqueos limitaciones riscos
		impedimentos impediments trampas armadilhas cuidados stolperfallen stolpersteine limitazioni avvertenze insidie ловушки грабли предупреждения bloqueios limitações risques pièges blocages risiken warnungen fallstricke rischi риски блокер* 주의* 위험*`),
		words(`issues problems bugs warnings cautions quirks limits límites limites limiti grenzen avisos problemas problèmes probleme problemi проблемы баги 이슈 문제*`)},
	{"errors", words(`mistakes deadends`), words(`errors failures errores erros erreurs fehler errori ошибк* 오류`)},
	{"completed", words(`accomplishments logros conquistas réalisations достижения 성과`), words(`achievements`)},
	{"pending", words(`backlog unknowns techdebt looseends pendências 백로그`), words(`gaps followups todos`)},
	{"summary", words(``), words(`state status summary overview situation progress snapshot recap estado resumen situación resumo situação état résumé statut
		stand projektstand projektstatus fortschritt progreso progresso avancement situazione sintesi прогресс резюме сводка zusammenfassung überblick stato riepilogo состояние статус итог* 상태 요약 현황 개요`)},
}

//nolint:misspell // not all of it is English
var (
	fileWords = words(`files archivos ficheros arquivos fichiers dateien файл* 파일*`)
	doneWords = words(`done complete completed finished accomplished achieved shipped delivered implemented built fixed resolved solved merged handled addressed closed did
		hecho hecha hechos hizo hicimos completad* terminad* resuelt* realizad* implementad* feito feita feitos fizemos concluíd* resolvid* corrigid* corregid* fait faits faites
		terminé* complété* résolu* réalisé* corrigé* erledigt* abgeschlossen* umgesetzt* behoben* gelöst* gemacht fertig fatto fatti completat* risolt*
		сделан* сделал* выполнен выполнено выполнены выполненн* завершен завершено завершена завершены завершенн* завершён* реализован* исправлен исправлено исправлены
		исправленн* entregad* entregue* livré* implémenté* implementiert* implementato implementata implementati implementate corretti решен решена решены решенн* решённ* готово 완료* 해결된 해결한 已完成 完成 已修复 已修復 已实现 已實現 已解决 完了 対応済み 実装済み`)
	// These tell of finished work only beside a word for work, as in "Tests added".
	madeWords = words(`added applied created performed made tested verified landed verificad* probad* testad* vérifié* testé* getestet* geprüft* verificato verificati testato testati проверен*`)
	openWords = words(`pending remaining remains outstanding unresolved unfinished incomplete deferred skipped postponed notstarted todo inprogress wip ongoing open planned proposed future
		upcoming left missing needed potential possible nicetohave musthave musthaves followup partial partially partly halfdone blocked onhold undecided unanswered нерешён* отложен* pospuest* adiad* aperti aperte ouvert* verbleibend* mancant*
		pendiente* falta faltan futur* pendente* restant* reste offen offene* ausstehend* geplant* rimanent* осталось оставш* планируется планы запланирован* будущ*
		незаверш* нерешен* открыт* 미완료 미결 남은 예정 보류 향후 나중에 未完成 进行中 進行中 待办 待辦 未着手 未完了`)
	nextWords = words(`next tomorrow tomorrows próxim* proxim* siguiente* prochain* suivant* nächste* naechste* prossim* следующ* дальнейш* ближайш* 다음`)
	negations = words(`not never isnt arent wasnt didnt doesnt hasnt havent cant couldnt no sin não sem pas non nicht не`)
	// A word for work in general, of which a heading says whether it is done.
	workWords = words(`work task tasks subtasks item items thing things step steps action actions priority priorities feature features fix fixes bugfixes change changes
		improvement improvements enhancement enhancements optimizations updates goals milestones phase phases plan plans ideas list checklist direction directions
		tests testing validation verification documentation tools commits functionality move moves focus iteration iterations areas
		job jobs thread threads loops points queue sprint milestone refactors corrections
		trabajo tarea* paso pasos mejora* cambios acciones trabalho tarefa* passo passos melhorias mudanças travail travaux tâche* étape* améliorations
		arbeit* aufgabe* schritt* punkte änderungen lavoro lavori passi attività modifiche работ* задач* шаг* действи* изменени* улучшени* 작업* 우선순위 단계 항목 과제 계획 일 것`)
	// A word that narrows a heading, and does not change what it is about.
	fillers = words(`the a an all our my your some this that these current currently latest last recent recently new final overall general main major minor key core top
		important critical essential high low medium immediate concrete explicit exact recommended suggested optional quick short brief known active other more further
		already yet still right now far so fully successfully today todays tonight everything session sessions handoff week day night term shortterm longterm executive
		project repository repo branch git codebase implementation development dev operating operational
		working coding guiding ground hard standing golden locked confirmed verified relevant common log logged noted found discovered identified
		modified changed touched involved edited updated ready
		el la los las o os as le les der die das il i gli lo del clave importante* principal* actual* atual atuais actuel* aktuell* attual* clé clés chave wichtig*
		ejecutivo executivo relevantes relevante pertinents rilevanti chiave conosciut* aprendid* apprises apprese sugerid* inmediat* imediat* immédiat* обнаруженн* изменённые измененные
		geändert* modificad* modifié* modificati generales recomendad* recommandé* empfohlen* рекоменд* conocid* conhecid* connu* bekannt* noti crític* técnic* techniques technisch* abiertos abertos proyecto projeto projet projekt progetto sesión sessão sitzung sessione
		ya já déjà bereits già hoy hoje heute oggi ключев* основн* важн* текущ* известн* принят* технич* проекта сессии сессия уже сегодня ещё еще 핵심 현재 주요 사항 알려진 프로젝트 이번 세션*`)
	// These narrow a list, but "Architecture overview" is no summary of the work.
	aspects      = words(`code source technical tech design architecture architectural process user`)
	prepositions = words(`for in on at of from to with by since before after during about as awaiting needing requiring de en para no na em do da dos das pour du des dans
		für im von zur di per для в на по из`)
	relatives = words(`that which you we i worth`)
	// These end a heading and only say that it is a list: "Key files reference".
	containers    = words(`summary reference index inventory reminder reminders`)
	questionWords = words(`what whats qué que quoi qui was cosa что`)
	conditions    = words(`when whenever if once until unless cuando quando quand wenn falls когда если`)
	stepWords     = words(`step* action* task* start paso* passo* étape* schritt* шаг*`)
	troubles      = words(`issues problems errors questions`)
	auxiliaries   = words(`is are was were has have had been got we weve i ive you se ha han foi foram está ce a été wurde wurden ist è stato мы было`)

	// With these a heading or an item gives an order, so its other words name no field.
	imperatives = words(`add fix update create write build implement remove delete check verify test run review move make handle resolve address investigate refactor
		migrate deploy set configure install clean upload download generate show display track edit read find decide finish document mark
		commit push merge submit confirm ask try wire replace rename apply define choose pick prepare publish rerun retry restart enable extend integrate improve validate ensure
		adopt convert extract introduce measure optimize optimise reduce rewrite simplify split switch upgrade consolidate automate expose initialize
		añadir agregar crear implementar corregir actualizar eliminar revisar probar configurar verificar definir adicionar criar corrigir atualizar remover testar
		ajouter créer implémenter corriger supprimer vérifier aggiungere creare implementare correggere aggiornare verificare
		добавить создать реализовать исправить обновить удалить проверить настроить написать`)
	// After "to", these name work that is left, where "to run" or "to read" only advises.
	makingVerbs = words(`be add fix build create implement write finish complete address resolve decide acquire rotate`)
	// An item that starts with one of these reports work.
	pastVerbs = words(`added implemented created removed wrote rewrote refactored replaced renamed migrated switched moved deleted made ran bumped upgraded downgraded
		reverted converted extracted introduced wired swapped ported redesigned reworked rebuilt corrected patched pushed committed deployed
		añadido añadimos añadió agregado agregamos agregó creamos creó implementamos implementó corregimos corrigió eliminamos eliminó adicionado adicionada adicionamos criamos
		ajouté ajoutée créé supprimé corrigé implémenté aggiunto aggiunta creato rimosso hinzugefügt
		добавил* добавлен добавлена добавлено добавлены создал* создан создана создано созданы сделал* реализовал* реализован реализована реализовано реализованы
		исправил* исправлен исправлена исправлено исправлены обновил* обновлен обновлена обновлено обновлены удалил* удален удалена удалено удалены убрал*
		изменил* изменен изменена изменено изменены улучшил* настроил* настроен переписал* перенесли заменил*`)
	// These may be adjectives, as in "Fixed width", so they need company.
	pastOrAdjectives = words(`fixed updated changed built improved enhanced optimized optimised integrated configured completed finished resolved merged cleaned tested
		verified installed enabled disabled extended expanded simplified reduced increased documented developed designed established published exposed adjusted modified`)
)

// leadingNouns tell from the start of a phrase, as in "Decisiones de diseño".
//
//nolint:misspell // not English
var leadingNouns = words(`archivos ficheros arquivos fichiers файл* decisiones decisões décisions decisioni restricciones restrições contraintes vincoli ограничения
	restricción restrição convenciones convenções limitaciones limitações impedimentos riesgos riscos risques rischi риски tareas tarefas tâches задачи pasos passos étapes шаги`)
