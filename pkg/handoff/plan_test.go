package handoff

import "testing"

func TestShapesOfPlans(t *testing.T) {
	type steps = []labelledStep
	for document, want := range map[string]labelled{
		"# Plan: Kites\n- [x] Cut `a/cut.go`\n  - [ ] and/or call `os.Exit`\n- [ ] Sew in Node.js, see sew.md.\n\n**Acceptance criteria:**\n- [ ] It flies\n": {
			Task: "Kites", Steps: steps{{"Cut", true, []string{"a/cut.go"}}, {"Sew", false, []string{"sew.md"}}}},
		"## Task 1: Cut ✅\n1. Edit `a\\cut.go:3`\n## Task 2: Sew\n```\n## Task 3 b/no.go\n```\n## Task 4: Fly\n**Status:** done\n": {
			Steps: steps{{"Cut", true, []string{"a/cut.go"}}, {"Sew", false, nil}, {"Fly", true, nil}}},
		"1. Why\n## Phase 1\n1. Cut\n### Success criteria\n1. Straight\n- [ ] Checked\n## Phase 2\n1. Sew https://example.com/a.html\n": {
			Steps: steps{{"Cut", false, nil}, {"Sew", false, nil}}},
		"## Phase 1: Cut (done)\n## Phase 2: Sew\n": {Steps: steps{{"Cut", true, nil}, {"Sew", false, nil}}},
		"## Context\n- Windy\n## Steps\n- Cut\n":    {Steps: steps{{"Cut", false, nil}}},
		"We will think of something.":               {},
	} {
		want.checkPlan(t, []byte(document))
	}
}
