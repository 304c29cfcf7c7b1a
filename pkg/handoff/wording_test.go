package handoff

import (
	"strings"
	"testing"
)

func TestHeadingsInTheWritersOwnWords(t *testing.T) {
	for field, headings := range map[string]string{
		"completed": `Three sails shipped | Spare spars added | Finished tonight | What is working in the shed | What was changed | What's live (shipped today) | 해결한 문제 | 本周完成内容 | 已完成並驗證`,
		"pending": `Open threads | Sails to build | Frames that need glue | Complaints not yet answered | What the winch does not do yet |
			Bugs and open work | Blocked / not started | Waiting on the tailor | 待決定 | 답이 필요한 결정들 | 还没做完`,
		"next_steps":  `Next job | Next sensible milestone | Do this first | Action required | Suggested build order | Lo que sigue | 다음 작업 우선순위`,
		"decisions":   `Decisions taken at lunch`,
		"constraints": `Wind facts found the hard way | Important context you may lack | Rules reminder | What not to use`,
		"risks":       `Pitfalls met on the beach | Traps that cost an hour | Rough edges | What is still flaky | Risks and solutions | Risks and open questions`,
		"summary":     `What this is | What we're building | 프로젝트 개요`,
		"": `Order | Goals and non-goals | Commands to run | Sizes tested | Sails shipped: 12 | How lessons are booked | What not to ask next time |
			Tech stack (planned) | Status reference | Shed layout — what really exists | Waiting room | Sort order | Checks and docs` + "| The route `/files`",
	} {
		for heading := range strings.SplitSeq(headings, "|") {
			wantKiteIn(t, field, "# Shop\n## "+strings.TrimSpace(heading)+"\n- a kite\n")
		}
	}
}

func TestAListBearsOutAHintInItsHeading(t *testing.T) {
	for _, c := range [][3]string{
		{"Shed rules", "- Always lock up\n- One kite to a hook", "constraints"},
		{"Pricing rules", "- A box costs 4\n- A kite costs 9", ""},
		{"Shed", "- Always lock up\n- One kite to a hook", ""},
		{"Shed", "Cutting rules:\n- Silk must be dry\n- One kite at a time", "constraints"},
		{"Till changes", "- Added a drawer\n- A key for the kite", "completed"},
		{"Till changes", "- A drawer\n- A key for the kite", ""},
		{"Till changes we did not keep", "- Added a drawer\n- A key for the kite", ""},
		{"Shed recommendations", "- Replace the lock\n- Move the kite", "pending"},
		{"Outstanding invoices", "- A box, 4\n- A kite, 9", ""},
		{"Pattern locations", "- Boxes: `box.svg`\n- Sails: `kite.svg`", "important_files"},
	} {
		wantKiteIn(t, c[2], "# Shop\n## "+c[0]+"\n"+c[1]+"\n")
	}
}

func TestItemsThatSpeakForThemselves(t *testing.T) {
	for _, c := range [][3]string{
		{"Workshop", "- ✅ The box\n- ✅ The kite", "completed"},
		{"Workshop", "Our toys are:\n- ✅ Cheap\n- ✅ Light as a kite", ""},
		{"Benefits", "- ✅ Cheap\n- ✅ Light as a kite", ""},
		{"Workshop", "- ✅ A kite\n- ❌ A drone", ""},
		{"Status", "All is well.\n- ✅ The kite\n- ⬜ The box", "completed"},
		{"Status", "All is well.\n- ✅ The box\n- ⬜ The kite", "pending"},
		{"Status", "All is well.\n\nFor the kite:\n- ✅ The frame", "completed"},
		{"Workshop", "- The glue is old. **Do not** use it on the kite", "constraints"},
		{"Workshop", "- ⚠️ The kite fades in the sun", "risks"},
		{"Workshop", "**Next step.** Sew the kite.", "next_steps"},
		{"Workshop", "**Next step.** Nothing needed. The kite flies.", ""},
		{"Workshop", "The next step is to sew the kite.", "next_steps"},
		{"Done", "| Part | Status |\n|-|-|\n| kite | 2/3 complete |", "pending"},
		{"Current progress", "- Added a box\n- Rebuilt the kite\n- Silk is short", "completed"},
		{"Current progress", "- Added a kite\n- Silk is short", "summary"},
		{"Key files", "- [ ] Draw the kite in `a.svg`", "pending"},
		{"Pending", "- The next session should sew the kite", "next_steps"},
		{"风筝（已实现）", "- a kite", "completed"},
		{"Next steps", "- Cut\n\n验收：\n- The kite flies", ""},
		{"Next steps", "- Sew the kite. ✅ Done: it took an hour", "completed"},
		{"Done", "| Part | Status |\n|-|-|\n| kite | On sale. Do not reprice it |", "completed"},
	} {
		wantKiteIn(t, c[2], "# Shop\n## "+c[0]+"\n"+c[1]+"\n")
	}
}

func TestAHeadingDoesNotTakeAllThatIsUnderIt(t *testing.T) {
	for _, c := range [][3]string{
		{"Out of scope", "- A kite club", "constraints"},
		{"Out of scope", "### Community\n- A kite club", ""},
		{"Rules", "### Appendix\n#### Colours\n- A red kite", ""},
		{"Next steps", "Each kite job has a number.\n### Cut\nThe frame.", ""},
		{"Next steps", "Finish the kite.\n### Cut\nThe frame.", "next_steps"},
		{"Next steps", "### Cut\nThe frame.\n\n**Success criteria:**\n- The kite flies", ""},
		{"Next steps", "- Cut\n\n**Other considerations:**\n- A kite is light", ""},
		{"What this is", "A shop.\n\nIt sells:\n- a kite", ""},
	} {
		wantKiteIn(t, c[2], "# Shop\n## "+c[0]+"\n"+c[1]+"\n")
	}
}

func TestOrderedOpenWorkStartsWithItsFirstItem(t *testing.T) {
	for document, want := range map[string]string{
		"# Shop\n## Remaining work\n1. Sew\n2. Paint":                       "Sew",
		"# Shop\n## Still open, in order\n- Sew\n- Paint":                   "Sew",
		"# Shop\n## Pending\n### Priority 1\n- Sew":                         "Sew",
		"# Shop\n## Pending\n1. Sew (blocked)\n2. Paint":                    "Paint",
		"# Shop\n## Pending\n1. Sew\n## Next steps\n- Paint":                "Paint",
		"# Shop plan\n## Before we open\n- [x] Cut\n- [ ] Sew\n- [ ] Paint": "Sew",
		"# Shop\n## Future ideas\n1. Sew":                                   "",
		"# Shop plan\n## Roadmap\n### Phase 1\n- Sew":                       "Sew",
		"# Shop plan\n## Phase 1\n### Deliverables\n- Sew":                  "Sew",
		"# Shop plan\n## Phase 1\n- [ ] Sew\n## Phase 2\n- [x] Painted":     "Sew",
	} {
		steps := parsed(t, document).NextSteps
		if got := strings.Join(steps, "|"); !strings.HasSuffix(got, want) || len(steps) != min(1, len(want)) {
			t.Errorf("got %q, want %q:\n%s", steps, want, document)
		}
	}
}

func TestADateLeavesTheRestOfItsLine(t *testing.T) {
	for value, date := range map[string]string{
		"2026-03-02. The kite is on a branch":  "2026-03-02",
		"Mar. 2, 2026 (after the kite fair)":   "Mar. 2, 2026",
		"2026-03-02 (kite day)":                "2026-03-02 (kite day)",
		"last week — just after the kite fair": "last week — just after the kite fair",
	} {
		document := "# Shop\nLast updated: " + value + "\n"
		wantKiteIn(t, "", document)
		if got := parsed(t, document).Date; got != date {
			t.Errorf("got %q, want %q", got, date)
		}
	}
}
