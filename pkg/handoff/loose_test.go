package handoff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/baton/pkg/handoff/internal/prose"
)

// fieldsWith returns the fields of s, other than notes, that hold word.
func fieldsWith(s State, word string) string {
	var fields []string
	for _, list := range append(s.facts(), factList{"summary", []string{s.Summary}}) {
		if list.field != "notes" && strings.Contains(strings.Join(list.items, "\n"), word) {
			fields = append(fields, list.field)
		}
	}
	return strings.Join(fields, " ")
}

func wantKiteIn(t *testing.T, field, document string) {
	t.Helper()
	s := parsed(t, document)
	if got := fieldsWith(s, "kite"); got != field || !strings.Contains(string(s.AppendJSON(nil)), "kite") {
		t.Errorf("the kite is in %q, want %q:\n%s", got, field, document)
	}
}

//nolint:misspell // not all of it is English
func TestHeadingsByTheirTellingWords(t *testing.T) {
	for field, headings := range map[string]string{
		"completed": `Bugs fixed today | Summary of finished work | Accomplishments summary | What we got done | Already finished | Main accomplishments | Checkout fixes applied | Issues (resolved) | Checkout ✅ |
			Checkout — DONE | Tareas completadas | Travail terminé | Erledigte Aufgaben | Выполненные задачи | 완료된 작업 | 已完成的工作 | 完了した作業`,
		"pending": `Remaining checkout work | What still needs doing | Not yet implemented | What's not started | Features to be added | Future ideas | Open bugs | Technical debt |
			Completed (partially) | Open questions for the tailor | Thoughts on future work | 남은 것 | Checkout (in progress) | Trabajo pendiente | Offene Aufgaben | Tâches restantes | Оставшиеся задачи | 남은 과제 | 待办事项`,
		"next_steps": `Suggested next checkout steps | Priorities for the next session | Tomorrow's plan | What you should do | Status — next steps | Next steps if it rains | Ready for tomorrow | Nächste Arbeitsschritte |
			Próximas tareas | Étapes suivantes | Nächste Aufgaben | Prossimi passi | Следующие задачи | 다음 할 일 | 下一步计划 | 次のアクション`,
		"decisions":       `Storage decisions so far | Design choices | Decisiones de diseño | Wichtige Entscheidungen | Принятые решения | 技术决策`,
		"constraints":     `Naming conventions | Coding standards | Never | Standing rules | Important: do not change | Reglas importantes | Ограничения проекта`,
		"risks":           `Known checkout bugs | Deployment pitfalls | Current limitations | Bekannte Einschränkungen | Problemas conocidos | Известные проблемы | 已知问题`,
		"errors":          `What did not work | What I tried on the frame | Problems and solutions | Errors encountered today`,
		"important_files": `Files I touched | Main source files | Archivos modificados | Основные файлы`,
		"summary":         `Overall project status | Estado del proyecto | 当前进度`,
		"": `Built-in reports | Changes | Proposed wording | Changes to the schema | To-do list widget | Completed orders page | Fixed costs | Definition of done |
			What will be built | Pricing rules | Order status | Validation errors | Next.js setup | Fix login issues | Open source licences | Architecture overview |
			When the work is done | Common problems | If tests are added | Phase 2: Reports | Mark as done | 🔄 Rollback | Tasks | Pending orders screen | Done and to do | ~~Next steps~~ | 完了条件 | 待办应用的界面`,
	} {
		for heading := range strings.SplitSeq(headings, "|") {
			item := "a kite"
			if field == "important_files" {
				item = "kite"
			}
			wantKiteIn(t, field, "# Shop\n## "+strings.TrimSpace(heading)+"\n- "+item+"\n")
		}
	}
}

func TestAnItemsOwnMarkBeatsItsHeading(t *testing.T) {
	for _, c := range [][3]string{
		{"Next steps", "1. ~~Sew the kite~~ ✅ **DONE**", "completed"},
		{"Next steps", "1. ✅ Sew the kite", "completed"},
		{"Next steps", "1. Sew the kite (done 2026-03-02)", "completed"},
		{"Next steps", "1. **Sew the kite** — DONE. It took a day", "completed"},
		{"Next steps", "1. ~~Sew the kite~~", ""},
		{"Next steps", "- [ ] ~~Sew the kite~~", ""},
		{"Next steps", "1. Sew the kite (cancelled)", ""},
		{"Next steps", "### Sewing ✅\n- the kite", "completed"},
		{"Next steps", "### ~~Sewing~~\n- the kite", ""},
		{"Next steps", "### The kite\n**Status:** done", "completed"},
		{"Next steps", "### Acceptance criteria\n- [ ] The kite flies", ""},
		{"Next steps", "1. Sew the kite once the frame is done", "next_steps"},
		{"Next steps", "1. Set the kite to `done`", "next_steps"},
		{"Next steps", "1. After the review (done) sew the kite", "next_steps"},
		{"Next steps", "1. The kite: frame ✅, sail ⏳", "next_steps"},
		{"Done", "- The kite (in progress)", "pending"},
		{"Done", "- TODO: the kite", "pending"},
		{"Done", "- The kite — not tested", "pending"},
		{"Done", "- Started sewing the kite", ""},
		{"Done", "- ✅ The kite is partially sewn", ""},
		{"Done", "- The kite\n  - [x] frame\n  - [ ] sail", ""},
		{"Done", "### Sewing\nAll of it.\n- [ ] The kite", "pending"},
		{"Done", "### Sewing\nAll of it.\n\n**Known limitation:** the kite sags", "risks"},
		{"Next steps", "1. **Complete i18n** - for the kite", "next_steps"},
		{"Done", "- The kite is **never blocked** by rain", "completed"},
		{"Status", "All is well.\n### How to fold it\n1. Halve the kite", ""},
		{"Status on 2026-03-01", "### Next\n- The kite\n## Status on 2026-03-02\n### Next\n- The box", ""},
		{"Done", "- A to-do list for the kite", "completed"},
		{"Known issues", "- The kite tears (fixed)", "completed"},
		{"Known issues", "- ✅ The kite was looked at", ""},
		{"Rules", "- ~~No kite over 2 m~~", ""},
		{"Decisions", "- ~~A red kite~~", ""},
		{"Workshop", "- [x] The kite", "completed"},
		{"Workshop", "- [ ] The kite", "pending"},
		{"Workshop", "- ✅ A light kite", ""},
		{"Workshop", "- ✅ The kite\n- ⏳ The box", "completed"},
		{"Workshop", "- Added a kite", "completed"},
		{"Workshop", "- Fixed kite width", ""},
		{"Workshop", "- **Cause:** removed the kite", ""},
		{"Workshop", "Never fly the kite indoors.", "constraints"},
		{"Workshop", "- **Caveat:** the kite fades", "risks"},
		{"Workshop", "- `src/kite.go` - the model", "important_files"},
		{"Workshop", "| Part | Status |\n|-|-|\n| kite | ✅ Done |", "completed"},
		{"Workshop", "| Part | Status |\n|-|-|\n| kite | ✅ Passing |", ""},
		{"Workshop", "1. The kite\n   - [x] frame\n   - [ ] sail", "pending"},
		{"Workshop", "1. The kite\n   - [x] frame\n   - [x] sail", "completed"},
		{"Workshop", "- The kite list — committed, and read at start", ""},
		{"Workshop", "**Cause:** two slips:\n- Removed the kite\n- Moved the box", ""},
		{"Workshop", "1. `kite.md` - sign it each day", ""},
		{"Dead ends", "- Never glue the kite", "constraints"},
		{"Dead ends", "### The kite\nN/A.", ""},
		{"Known issues", "- None serious. The kite is fine", ""},
		{"Done", "- The kite tests (3 skipped)", "completed"},
		{"Next steps", "### Skipped for now\n- The kite", "pending"},
		{"Done", "- The box\n### How it flies\n- The kite rises", ""},
		{"Done", "- The box\n### Example usage\n- Launch the kite", ""},
		{"Next steps", "- The box\n### Notes on silk\n- The kite fades", ""},
		{"Status overview", "We sell boxes.\n\n- The kite is late", "summary"},
		{"Summary", "### Done\n- The box\n### Selling points\n- A light kite", ""},
		{"Checks before every sale", "- [ ] The kite is dry", ""},
		{"Workshop", "- Designed to lift a kite\n- Optimized for wind", ""},
		{"Workshop", "**Finished:** May 2, 2026\n**Shop:** the kite shop", ""},
		{"Done", "- The box\n- Next: the kite", "next_steps"},
		{"Done", "- **Order:** the kite", "completed"},
		{"Decisions", "- Silk\n- Next: the kite", "next_steps"},
		{"Context", "- The kite is for a fair", ""},
		{"Technical context", "- The kite tears in rain", "constraints"},
		{"Workshop", "<context>\nThe kite tears in rain\n</context>", "constraints"},
		{"Next steps", "- The box\n### Workshop tour\n- The kite hangs there", ""},
		{"Next steps", "1. Fold the box\n\nAcceptance:\n- The kite fits in it", ""},
		{"Lessons", "### Spare parts needed\n- A kite line", ""},
		{"Done", "### Frame files\n- `kite.go`", "important_files"},
		{"What to do if it tears", "- Patch the kite", ""},
		{"Status", "All is well.\n\n**Folding:**\n1. Halve the kite", ""},
		{"Sewing (done)", "All of it.\n### Patterns to copy\n- The old kite", ""},
		{"Diary", "### 2026-03-02\n### Next\n- The box\n### 2026-03-01\n### Next\n- The kite", ""},
		{"Diary", "### 2026-03-02\n### Next\n- The kite\n### 2026-03-01\n### Next\n- The box", "next_steps"},
		{"History", "- [ ] The kite", ""},
		{"Context", "### Our customers\n- They like a kite", ""},
		{"Critical context", "### Wind\n- No kite in a storm", "constraints"},
		{"Rules", "### Frame files\n- `kite.go`", "important_files"},
		{"Overview", "We sell a kite.\n\n**Stack:** Go", "summary"},
		{"Overview", "We sell boxes.\n\nAnd a kite.", "summary"},
		{"Overview", "We sell boxes.\n\n**Host:** the kite server", ""},
		{"Overview", "We sell boxes.\n\nMade of:\n- kite silk", ""},
		{"Status", "We sell boxes.\n\n- The kite is late", "summary"},
		{"🧵 Thread", "## 🎨 Paint\n## 📦 Boxes\n## ✅ Strong points\n- A light kite", ""},
		{"🧵 Thread", "## 🎨 Paint\n## 📦 Boxes\n## ✅ Sewing (done)\n- A light kite", "completed"},
		{"Diary", "### Session 1\n- Next: the kite\n### Session 2\n- Next: the box", ""},
		{"Diary", "### Session 1\n- Next: the box\n### Session 2\n- Next: the kite", "next_steps"},
		{"Next steps", "### Day 1\n**Next:** the kite\n### Day 2\n**Next:** the box", "next_steps"},
		{"Success criteria", "- [x] The kite flies", ""},
		{"Previous session", "- [ ] The kite", ""},
	} {
		wantKiteIn(t, c[2], "# Shop\n## "+c[0]+"\n"+c[1]+"\n")
	}
}

func TestInAPlanWhatHasNoMarkIsToDo(t *testing.T) {
	for section, field := range map[string]string{
		"## Phase 2: Reports\n- Sales by kite":                        "next_steps",
		"## Phase 2: Reports\n### 2.1 Sales\n- By kite":               "next_steps",
		"## Phase 2: Reports\n### Built-in reports\n- Sales by kite":  "",
		"## Phase 1: The kite\n### Scope\n- [x] Cut\n## Phase 2: Sew": "",
		"## Phase 1\nOf the kite.\n### Task 1: Cut\nA frame.":         "",
		"## Phase 1: Frame ✅\n- Cut the kite":                         "completed",
		"## Phase 1: Frame ✅\n- [ ] Cut the kite":                     "pending",
		"## Phase 1: Frame — DONE (2026-03-02)\n- Cut the kite":       "completed",
		"## Phase 1\nOf the kite.\n### Phase 1a ✅\n- Cut":             "",
		"## Build-up\n1. ✅ The kite":                                  "completed",
		"## Phase 1: Frame `[x]`\n- Cut the kite":                     "completed",
		"## Outcome\n- Added a kite":                                  "",
	} {
		wantKiteIn(t, field, "# Shop plan\n"+section+"\n")
	}
}

func TestTheFirstNextStep(t *testing.T) {
	for document, want := range map[string]string{
		"## How to resume\n1. Unlock the shed\n## Next steps\n- Sew":                                                  "Sew",
		"**Next session:** paint\n## Next steps\n- Sew":                                                               "Sew",
		"## Status\n- The frame is cut\n- Next: sew":                                                                  "sew",
		"## What has to be done tomorrow\n- Sew":                                                                      "Sew",
		"## Small jobs for tomorrow\n- Fix the sail\n- Check the line":                                                "Fix the sail",
		"## Small facts for tomorrow\n- The shed is cold":                                                             "",
		"## Remaining work\n- Sew\n- Paint":                                                                           "",
		"- Add a tail\n- Check the line\n- Fix the sail":                                                              "Add a tail",
		"## Launching\n1. Check the wind\n2. Run\n3. Add line":                                                        "",
		"## Phase 1: Cut\nThe frame.\n## Phase 2: Sew\nThe sail.":                                                     "Cut",
		"## Implementation steps\n1. Cut":                                                                             "Cut",
		"# Shop plan\n## Launch steps\n1. Wind\n2. Line":                                                              "",
		"## Phase 1: Cut\nA.\n## Phase 2: Sew\nB.\n## Phase 3: Fly\nC.\n## Diary\nPhases 1–2 are done.":               "Fly",
		"## Phase 1: Cut\nA.\n## Phase 2: Sew\nB.\n## Board\n| Part | How |\n|-|-|\n| Phase 1 | ✅ |\n| Phase 2 | ⏳ |": "Sew",
	} {
		first := ""
		if steps := parsed(t, "# Shop\n"+document).NextSteps; len(steps) > 0 {
			first = steps[0]
		}
		if !strings.Contains(first, want) || want == "" && first != "" {
			t.Errorf("got %q, want %q:\n%s", first, want, document)
		}
	}
}

func TestPhasesInAHandoffAreNoPlan(t *testing.T) {
	wantKiteIn(t, "", "# Session notes\n## Phase 1: Cut\n- The kite\n## Phase 2: Sew\n- The box\n")
}

func TestATitleNamesNoField(t *testing.T) {
	wantKiteIn(t, "", "# Workshop diary and lessons learned\n## Monday\n- A kite\n")
	wantKiteIn(t, "pending", "# TODO\n## Monday\n- A kite\n")
	wantKiteIn(t, "", "# Shop\n**Left by:** the kite maker\n")
}

func TestNamedNextStepsComeFirst(t *testing.T) {
	s := parsed(t, "# Shop\n## Phase 2 (planned)\n- Paint\n## Workshop\n- Next: sweep\n## Next steps\n- Sew\n")
	if want := []string{"Sew", "Paint", "sweep"}; !slices.EqualFunc(s.NextSteps, want, strings.Contains) {
		t.Errorf("got %q", s.NextSteps)
	}
}

func TestStepsComeBeforeTheSubjectOfTheNextWork(t *testing.T) {
	s := parsed(t, "# Shop\n## Next: the spring range\n- Box kites\n## Next steps: the sail\n- Sew\n")
	if want := []string{"Sew", "Box kites"}; !slices.Equal(s.NextSteps, want) {
		t.Errorf("got %q", s.NextSteps)
	}
}

func TestARemarkNamesEveryFieldThatGotAnItem(t *testing.T) {
	doc, err := Parse([]byte("# Shop\n## Next steps\n- Cut (done)\n- ~~Glue~~\n- Sew\n"))
	if want := `"Next steps" -> next_steps, completed, notes`; err != nil || !slices.Contains(doc.Remarks, want) {
		t.Errorf("got %q, %v", doc.Remarks, err)
	}
}

func TestBatonsOwnItemsStayInTheirFields(t *testing.T) {
	s := State{Task: "Shop", From: "a", To: "b", Errors: []string{"Never dried"}, Risks: []string{"None serious"},
		Pending: []string{"Sew"},
		Notes:   []Note{{Title: "Session 1", Text: "- Next: cut"}, {Title: "Session 2", Text: "- Next: sew"}}}
	wantText(t, s.Markdown(), nil, []string{"baton: exact"})
	wantState(t, parsed(t, s.Markdown()), s)
}

// Such a document may have been written before the reader knew these words.
func TestBatonsOwnNotesStayNotes(t *testing.T) {
	document := "# Agent Handoff: Shop\n\n## Notes\n\n### Future ideas\n\n- [ ] A kite\n\n---\n\n*Signed*\n"
	doc, err := ParseSorted([]byte(document), func(blocks []Block) map[int]string {
		t.Errorf("offered %v", blocks)
		return nil
	})
	if want := "Future ideas: - [ ] A kite\n\n---\n\n*Signed*"; err != nil || !slices.Equal(prose.Map(doc.State.Notes, Note.describe), []string{want}) {
		t.Errorf("got %q, %v", doc.State.Notes, err)
	}
}

func TestASorterOnlyMovesWhatTheRulesLeft(t *testing.T) {
	const document = "# Shop\n## Workshop\nThe roof leaks.\n\n- Order silk\n- The box is half done\n- Bamboo, because it bends\n- Lunch at noon\n- ~~Old glue~~\n" +
		"### Shelves\n| Part | Where |\n|-|-|\n| Line | top |\n| Tail | floor |\n## Next steps\n1. Sew\n"
	fields := map[string]string{"roof": "risks", "silk": "next_steps", "box": "completed", "Bamboo": "decisions", "Lunch": "task", "Tail": "summary"}
	var offered []string
	doc, err := ParseSorted([]byte(document), func(blocks []Block) map[int]string {
		given := map[int]string{0: "risks", 16: "completed", 99: "risks"}
		for _, b := range blocks {
			offered = append(offered, b.Heading)
			for word, field := range fields {
				if strings.Contains(b.Text, word) {
					given[b.Number] = field
				}
			}
		}
		return given
	})
	if want := []string{"Workshop", "Workshop > Shelves"}; err != nil || len(offered) != 7 || !slices.Equal(prose.Distinct(offered), want) {
		t.Fatalf("offered %q, %v", offered, err)
	}
	labelled{Summary: []string{"Shelves: Part: Tail"}, Risks: []string{"Workshop: The roof leaks."}, NextSteps: []string{"Sew", "Order silk"},
		Decisions: []Decision{{Decision: "Bamboo", Rationale: "it bends"}}}.check(t, doc.State)
	wantText(t, fmt.Sprint(doc.State.Notes), []string{"half done", "Lunch", "Old glue", "| Line | top |"}, []string{"roof", "silk", "Tail"})
	wantText(t, strings.Join(doc.Remarks, "\n"), []string{"sorting placed 4 of the 7 blocks"}, nil)
}

// anySorter gives each block a field at random.
func anySorter(t *rapid.T) Sorter {
	return func(blocks []Block) map[int]string {
		fields := map[int]string{}
		for _, b := range blocks {
			fields[b.Number] = rapid.SampledFrom(append([]string{"notes"}, sortableFields...)).Draw(t, "field")
		}
		return fields
	}
}

func TestSpareRoomGoesToNotesInTheirOrder(t *testing.T) {
	s := State{Task: "Kites", NextSteps: []string{"Sew"}}
	for i := range 60 {
		s.Notes = append(s.Notes, Note{Title: fmt.Sprintf("Shelf %d", i), Text: strings.Repeat("It holds string and glue. ", 10)})
	}
	for _, o := range []ViewOptions{{Level: Standard}, {Level: Minimal}, {Tokens: 800}} {
		v := s.View(o)
		shown := len(s.Notes) - v.LeftOut["notes"]
		wantText(t, v.Text, []string{"Sew", "Shelf 0: It holds", fmt.Sprintf("Shelf %d:", shown-1)}, []string{fmt.Sprintf("Shelf %d:", shown), "Shelf 59"})
		if budget := max(o.Tokens, o.Level.Tokens()); v.Tokens > budget || v.Tokens < budget-100 {
			t.Errorf("%+v took %d tokens", o, v.Tokens)
		}
	}
	wantText(t, s.View(ViewOptions{Tokens: 800, AllConstraints: true}).Text, []string{"Shelf 0:", "Shelf 59:"}, nil)

	s.Notes = []Note{{Title: "Long", Text: strings.Repeat("String and glue. ", 200)}}
	wantText(t, s.View(ViewOptions{Level: Standard}).Text, []string{s.Notes[0].Text}, nil)
}

func BenchmarkParse(b *testing.B) {
	document := []byte(strings.Repeat("## Notes from the workshop\nWeather: windy\n\n- Added a tail to `kite.go` (done)\n- The line is long\n## Next steps\n- Sew the sail\n", 1000))
	b.SetBytes(int64(len(document)))
	for b.Loop() {
		_, _ = Parse(document)
	}
}

//nolint:misspell // not English
func TestEveryKindOfHeadingInOtherLanguages(t *testing.T) {
	for field, headings := range map[string]string{
		"completed": `三、已经修复的问题 | 变更记录 | 今回実装したこと | 対応済みの課題 | (2) 오늘 구현한 기능 | Qué se cambió | Modifiche implementate | Что изменилось`,
		"pending": `尚未验证的内容 | 待确认事项 | 剩余工作 | 未検証の項目 | 残っている作業 | 店長の判断が必要なこと | 확인하지 못한 것 | 기술 부채 | Deuda técnica | Questions ouvertes |
			Nicht getestet | Decisiones pendientes | Отложенные задачи`,
		"next_steps":      `二、下一步与分工 | 留给下一位同事的任务 | 実装順序 | 3. 次の一手(優先度順) | 먼저 해야 할 일 | Orden de implementación | Plano para depois | Порядок реализации`,
		"decisions":       `技术选型 | 設計判断 | Speicher-Entscheidungen`,
		"constraints":     `经验教训 | 开发规则 | やってはいけないこと | 하지 말아야 할 것 | Lecciones aprendidas | Ne pas toucher | Namenskonventionen | Что не делать`,
		"risks":           `已知的限制 | 踩过的坑 | 风险与对策 | 既知の不具合 | ハマりどころ | 알려진 한계 | 배포할 때의 함정 | Pontos de atenção | Impedimentos actuales | Stolperfallen | Подводные камни`,
		"errors":          `失败的尝试 | 試したこと | 실패한 시도 | Lo que no funcionó | Tentatives échouées | Что не получилось`,
		"important_files": `相关文档 | 変更ファイル一覧 | 관련 문서 | Archivos-clave | Fichiers-clés | Konfigurationsdateien`,
		"summary":         `当前进度一览 | 現状まとめ | 진행 상황 | Resumen ejecutivo | Projektstand`,
		"":                `订单状态 | 修复的思路 | 计费规则 | 已完成与待办 | 如果还没完成 | 下次会话的提示词 | 注文の状況 | 完了した場合 | 완료 조건 | 기술 스택 | Verification | Implementation`,
	} {
		for heading := range strings.SplitSeq(headings, "|") {
			wantKiteIn(t, field, "# Shop\n## "+strings.TrimSpace(heading)+"\n- kite\n")
		}
	}
}

func TestWhatOnlyLooksLikeItsHeading(t *testing.T) {
	const underWay = "Sewing (in progress)"
	for _, c := range [][3]string{
		{"Mara's open decisions", "- The kite's colour", "pending"},
		{"Decisions awaiting the owner", "- The kite's colour", "pending"},
		{underWay, "Diagnosis:\n- The kite is damp\n\nTo try:\n- Dry it", ""},
		{underWay, "Actions taken:\n- A patch on the kite", "completed"},
		{underWay, "Actions taken:\n- A patch\n\nIt has not flown. Next steps:\n1. Fly the kite", "next_steps"},
		{underWay, "Actions taken:\n- A patch\n\nThe kite has not flown. Next steps:\n1. Fly it", ""},
		{"Next steps", "- Sew\n\nFacts about the cloth:\n- A kite takes two yards", ""},
		{"Done", "- The frame\n- Note: the kite is still damp", ""},
		{"Done", "- The frame\n- **Known defect:** the kite leans", ""},
		{"Done", "- The frame\n\nTwo corrections to the drawing that we were given on Monday:\n- The kite is wider", ""},
		{"Готово", "- Рама\n\n**Что не сработало:**\n- kite", "errors"},
		{"Limits", "- One kite at a time", "risks"},
		{"Rate limits", "- One kite a second", ""},
		{"Stretch goals", "1. A box kite", "pending"},
		{"Hard stops", "- A kite in a storm", "constraints"},
		{"How to work here", "- One kite at a time", "constraints"},
		{"Read these first", "- `kite.md`", "important_files"},
		{"未来的功能", "1. kite", "pending"},
		{"Goal", "Sell a kite.\n\nSoon.", "summary"},
		{"The shop in one sentence", "We sell a kite.", "summary"},
		{"目标", "kite", "summary"},
		{"Goal", "Sell a kite.\n## Status\nClosed.", ""},
		{"Goal", "- Sell a kite", ""},
	} {
		wantKiteIn(t, c[2], "# Shop\n## "+c[0]+"\n"+c[1]+"\n")
	}
}

func TestAPlanInsideOtherNotesGivesTheFirstStep(t *testing.T) {
	for document, want := range map[string]string{
		"# Handoff: shop\n## Build plan\n**M1 — Sew.** By hand.\n- Accept: it holds\n\n**M2 — Paint.**": "Sew",
		"# Notes for the next session\n## Plan for today\n- Sew\n- Paint":                               "Sew",
		"# Session notes\n## Plan for today\n- Sew":                                                     "",
		"# Shop\n## Spring roadmap\n- [x] Cut\n## Summer roadmap\n- [ ] Sew":                            "Sew",
		"# Shop\n## Summer roadmap\n- [ ] Sew":                                                          "",
		"# Shop\n## 接手第一步\n- Read\n## 下一步\n- Sew":                                                       "Sew",
	} {
		steps := parsed(t, document).NextSteps
		if (len(steps) == 0) != (want == "") || want != "" && !strings.Contains(steps[0], want) {
			t.Errorf("got %q, want %q first:\n%s", steps, want, document)
		}
	}
}

func TestAStrayFenceHidesNoSection(t *testing.T) {
	const template = "# Shop\n## Template\n```markdown\nA label:\n```text\nprice\n```\n\nThe end.\n\n```\n\n"
	wantKiteIn(t, "risks", template+"## Risks\n- The kite tears\n## Usage\n```sh\nfly\n```\n")
	wantKiteIn(t, "risks", template+"## Risks\n- The kite tears\n")
	wantKiteIn(t, "", template+"## Risks\n- The kite tears\n```\n")
}
