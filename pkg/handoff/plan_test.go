package handoff

import (
	"slices"
	"testing"
)

func TestShapesOfPlans(t *testing.T) {
	type steps = []labelledStep
	for document, want := range map[string]labelled{
		"# Plan: Kites\n- [x] Cut `a/cut.go`\n  - [ ] and/or call `os.Exit`\n- [ ] Sew in Node.js, see sew.md.\n\n**Acceptance criteria:**\n- [ ] It flies\n": {
			Task: "Kites", Steps: steps{{"Cut", true, []string{"a/cut.go"}}, {"Sew", false, []string{"sew.md"}}}},
		"## Task 1: Cut ✅\n1. Edit `a\\cut.go:3`\n## Task 2: Sew\n```\n## Task 3 b/no.go\n```\n## Task 4: Fly\n**Status:** done\n": {
			Steps: steps{{"Cut", true, []string{"a/cut.go"}}, {"Sew", false, nil}, {"Fly", true, nil}}},
		"1. Why\n## Phase 1\n1. Cut\n### Success criteria\n1. Straight\n- [ ] Checked\n## Phase 2\n1. Sew https://example.com/a.html\n": {
			Steps: steps{{"Cut", false, nil}, {"Sew", false, nil}}},
		"## Phase 1: Cut (done)\n## Phase 2: Sew\n":                                    {Steps: steps{{"Cut", true, nil}, {"Sew", false, nil}}},
		"## Context\n- Windy\n## Steps\n- Cut\n":                                       {Steps: steps{{"Cut", false, nil}}},
		"## Phase 1: Cut\nWith care.\n## Phase 2: Sew\nIt should:\n1. Hold\n2. Last\n": {Steps: steps{{"Cut", false, nil}, {"Sew", false, nil}}},
		"## Phase 1: Cut\n- [x] Frame\n- [ ] Sail\n## Phase 2: Sew\n## Phase 3\n### Task 1: Box\n## Last\n- [ ] Fly\n": {
			Steps: steps{{"Frame", true, nil}, {"Sail", false, nil}, {"Sew", false, nil}, {"Box", false, nil}, {"Fly", false, nil}}},
		"## Phase 1 ✅\n1. Cut\n2. Glue (pending)\n## Phase 2\n1. Sew\n":                            {Steps: steps{{"Cut", true, nil}, {"Glue", false, nil}, {"Sew", false, nil}}},
		"**Phase A: Cut** ✅\nAll.\n\n**Phase B: Sew (frame ✅, sail ⏳)**\n":                         {Steps: steps{{"Cut", true, nil}, {"Sew", false, nil}}},
		"## Fase 1: Cortar\n## Fase 2: Pintar (cancelled)\n## 阶段三：缝\n":                             {Steps: steps{{"Cortar", false, nil}, {"缝", false, nil}}},
		"## Phase 1 (done)\n1. ~~Cut~~ (by hand)\n## Phase 2\n1. Sew\n":                            {Steps: steps{{"Cut", true, nil}, {"Sew", false, nil}}},
		"## Flight\n1. Run\n## Build order\n| Task | Status |\n|-|-|\n| Cut | done |\n| Sew | |\n": {Steps: steps{{"Cut", true, nil}, {"Sew", false, nil}}},
		"We will think of something.":                                                              {},
	} {
		want.checkPlan(t, []byte(document))
	}
}

func TestAPlanSaysWhatItDidNotCount(t *testing.T) {
	plan, err := ParsePlan([]byte("# Kites\n## Context\nWindy.\n## Phase 1\n- [ ] Cut\n- Glue\n- Dry\n## Phase 2: Sew\n- Hem\n## Phase 3: Paint (dropped)\n## Success criteria\n- [ ] It flies\n"))
	if want := []string{"Phase 3: Paint (dropped)", "Context", "2 items under Phase 1", "Success criteria"}; err != nil || !slices.Equal(plan.NotCounted, want) {
		t.Errorf("got %q, %v", plan.NotCounted, err)
	}
}
