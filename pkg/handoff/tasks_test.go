package handoff

import (
	"strings"
	"testing"
)

func TestNumberedHeadingsOfAPlanAreItsSteps(t *testing.T) {
	for body, want := range map[string]string{
		"## 1. Fix the frame\nIt bends.\n## 2. Add a tail\nIt spins.\n## 3. Colours\nRed.":                                     "Fix the frame|Add a tail|Colours",
		"## 1. Frame\n- Replace the spar\n## 2. Tail\n- Add a bow\n## 3. Risks\n- Wind":                                        "Frame|Tail",
		"## Context\nWindy.\n## Changes\n### 1. Frame\nLonger.\n### 2. Tail\nShorter.\n## Verification\n1. Fly":                "Frame|Tail",
		"## Proposed changes\n### 1. Frame\n#### spar.go\n- Longer\n### 2. Tail\n#### bow.go\n- Shorter":                       "Frame|Tail",
		"## Shed\n### A1. Fix the frame\nIt bends.\n### A2. Add a tail\nIt spins.":                                             "Fix the frame|Add a tail",
		"## 1. Fix the frame ✅\nIt bent.\n## 2. Add a tail\nIt spins.":                                                         "Add a tail",
		"## 1. Fix the frame (dropped)\nIt bends.\n## 2. Add a tail\nIt spins.":                                                "Add a tail",
		"## 1. Steps\n1. Cut the sail\n2. Add a tail\n## 2. Checks\n- Run upwind":                                              "Cut the sail|Add a tail",
		"## Changes\n### 1. Add a tail\n### 2. Fix the frame\n## Rollback plan\n### 1. Remove the tail\n### 2. Delete the log": "Add a tail|Fix the frame",
		"## 1. Current flow\n1. Wind comes\n## 2. Alternatives considered\n1. A drone":                                         "",
		"## Step 1: Paint (skipped)\n## Step 2: Wax (no longer needed)\n## Step 3: Sew":                                        "Sew",
		"## Phase 1: Glue (done, then rolled back)\n## Phase 2: Sew":                                                           "Sew",
		"## Phase 1: Cut\nPhase 1 is complete when it fits.\n## Phase 2: Sew":                                                  "Cut|Sew",
		"## 1. Materials\nSilk.\n## 2. Sizes\nSmall.":                                                                          "",
		"## Usage\n### 1. Install the reel\nBy hand.\n### 2. Run upwind\nFast.":                                                "",
	} {
		document := "# Kite plan\n" + body + "\n"
		plan, err := ParsePlan([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		var unchecked []string
		for _, step := range plan.Steps {
			if !step.Checked {
				unchecked = append(unchecked, step.Text)
			}
		}
		wanted := strings.FieldsFunc(want, func(r rune) bool { return r == '|' })
		for reader, steps := range map[string][]string{"plan": unchecked, "handoff": parsed(t, document).NextSteps} {
			right := len(steps) == len(wanted)
			for i := 0; right && i < len(steps); i++ {
				right = strings.Contains(steps[i], wanted[i])
			}
			if !right {
				t.Errorf("as a %s, got %q, want %q:\n%s", reader, steps, wanted, document)
			}
		}
	}
}

func TestWhatIsOverOrPutOffIsNoNextStep(t *testing.T) {
	for document, field := range map[string]string{
		"# Shop notes\n## 1. Fix the kite\nIt bent.\n## 2. Add a tail\nIt spun.":                                              "",
		"# Shop plan\n## Phase 1: The kite (deferred)\nSew it.\n## Phase 2: Box\nCut.":                                        "pending",
		"# Shop plan\n## Phase 1 complete\n- The kite\n## Phase 2: Box\nCut.":                                                 "completed",
		"# Shop\n## Done\n### The kite — reverted\nToo heavy.":                                                                "",
		"# Shop\n## Entry 01 — 2026-03-02 (wind)\n### Next\n- The kite\n## Entry 02 — 2026-03-02 (rain)\n### Next\n- The box": "",
		"# Shop\n## Сессия 2\n### Next\n- The box\n## Сессия 1\n### Next\n- The kite":                                         "",
		"# Session log\n## 1. Frame\nNext: the kite.\n## 2. Sail\nNext: the box.":                                             "",
		"# Session log\n## 2. Sail\nNext: the box.\n## 1. Frame\nNext: the kite.":                                             "",
		"# Shop plan\n## 1. The kite (on hold)\nWait.\n## 2. Add a box\nCut.":                                                 "pending",
		"# Shop\n## Next steps\n| No. | Job |\n|-|-|\n| ~~A.1~~ | ~~The kite~~ |\n| A.2 | The box |":                          "",
		"# Shop\n## Next steps\n- [Name the next kite here]":                                                                  "",
		"# Shop plan\n## Phase 1 results\nThe kite flew.\n## Phase 2: Box\nCut.":                                              "",
		"# Shop plan\n## 阶段 1 进度\nkite\n## 阶段 2\nbox":                                                                         "",
	} {
		wantKiteIn(t, field, document+"\n")
	}
}

func TestWhatFailedOrIsOnlyPlannedIsNotCompleted(t *testing.T) {
	for body, field := range map[string]string{
		"### Session 1\n- Added a box\n### Session 2 (planned)\n- Add a kite": "pending",
		"- Could not get the kite to fly":                                     "",
		"- Added a kite, but reverted it":                                     "",
		"- Added the kite. It is not painted yet.":                            "",
		"- The kite (completed, then reverted)":                               "",
		"### The kite\n**Status:** Completed but reverted":                    "",
	} {
		wantKiteIn(t, field, "# Shop\n## Done\n"+body+"\n")
	}
}
