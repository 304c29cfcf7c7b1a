package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/handoff"
)

func recovered(t *testing.T, o RecoverOptions) Recovery {
	t.Helper()
	r, err := Recover(t.Context(), o)
	NoError(t, err)
	NoError(t, r.State.Validate())
	equal(t, Verify(t.Context(), o.Dir, r.State), nil)
	return r
}

func statuses(steps []Step) string {
	var list []string
	for _, s := range steps {
		list = append(list, string(s.Status))
	}
	return strings.Join(list, " ")
}

func TestRecoverChecksAHandoffsEvidence(t *testing.T) {
	dir := newRepository(t, files{"src/csv.go": "1", "HANDOFF.md": "# An older handoff\n"})
	last := observed(dir, "src/csv.go")
	commitOn(t, "2024-03-02", dir, "Rewrite", files{"src/csv.go": "2"})
	r := recovered(t, RecoverOptions{Dir: dir, Last: &last})
	equal(t, r.Source, SourceHandoff)
	equal(t, kinds(r.Drift), []string{Head, "changed src/csv.go"})
	equal(t, r.State.Decisions, last.Decisions)
	Contains(t, r.State.Notes[0].Text, "src/csv.go has changed", "Rewrite", "Keep the parser")
}

func TestRecoverChecksAHandoffByItsDate(t *testing.T) {
	dir := newRepository(t, files{"a.go": "1", "same.go": "1", "edited.go": "1"})
	later := commitOn(t, "2024-03-09", dir, "Rework a", files{"a.go": "2"})
	write(t, dir, files{"edited.go": "2"})
	last := handoff.State{
		Date: "March 5, 2024", ImportantFiles: []string{"`a.go`: the core", "same.go", "edited.go", "gone.go"},
		Completed: []string{"Wrote same.go", "Wrote `gone.go`"}, Pending: []string{"Tidy a.go", "Tidy same.go"}, NextSteps: []string{"tidy a.go", "Release"},
	}
	r := recovered(t, RecoverOptions{Dir: dir, Last: &last})
	equal(t, kinds(r.Drift), []string{Head, "changed a.go", "changed edited.go", "missing gone.go"})
	equal(t, r.Drift[0].Commits, []string{later})
	equal(t, statuses(r.Steps), "done unknown unknown open open")

	last.Date = "some time ago"
	r = recovered(t, RecoverOptions{Dir: dir, Last: &last})
	equal(t, kinds(r.Drift), []string{"missing gone.go"})
	Contains(t, r.Remarks[0], "no readable date")
}

func TestRecoverReadsHandoffFile(t *testing.T) {
	dir := newRepository(t, files{"a.go": "1", "PLAN.md": "# Other\n- [ ] Not this\n"})
	commitOn(t, "2024-03-02", dir, "Hand off", files{
		"handoff.md": "\uFEFF# Agent Handoff: Export\r\n\r\n## Key Files\r\n- `a.go`\r\n\r\n## Critical Context\r\n- Keep the API\r\n\r\n## Next Actions\r\n1. Write the",
	})
	r := recovered(t, RecoverOptions{Dir: dir})
	equal(t, []string{r.Source, r.State.Task}, []string{"handoff.md", "Export"})
	equal(t, r.State.Constraints, []string{"Keep the API"})
	equal(t, r.Drift, []Drift{})

	commitOn(t, "2024-03-03", dir, "Go on", files{"a.go": "2"})
	equal(t, kinds(recovered(t, RecoverOptions{Dir: dir}).Drift), []string{Head, "changed a.go"})
	write(t, dir, files{"handoff.md": `{"summary": "Half done"}`})
	equal(t, recovered(t, RecoverOptions{Dir: dir}).State.Summary, "Half done")
	write(t, dir, files{"handoff.md": "\n"})
	equal(t, recovered(t, RecoverOptions{Dir: dir}).Source, "PLAN.md")
}

func TestWrittenAt(t *testing.T) {
	day := time.Date(2024, 3, 9, 0, 0, 0, 0, time.Local)
	noon, noonUTC := day.Add(12*time.Hour), time.Date(2024, 3, 9, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		date        string
		saved, want time.Time
	}{
		{date: "2024-03-09", want: day},
		{date: "9 March 2024 (Saturday)", want: day},
		{date: "2024-03-09 12:00", want: noon},
		{date: "2024-03-09T14:00:00.5+02:00", want: noonUTC},
		{date: "2024-03-09 12:00 UTC", want: noonUTC},
		{date: "2024-03-09", saved: noon, want: noon},
		{date: "Mar 9, 2024", saved: noon.AddDate(0, 1, 0), want: day},
		{date: "yesterday", saved: noon, want: noon},
	} {
		if got, ok := writtenAt(c.date, c.saved); !ok || got.Unix() != c.want.Unix() {
			t.Errorf("%q, saved %v: got %v, want %v", c.date, c.saved, got, c.want)
		}
	}
}

func TestColdStartFromATickedPlan(t *testing.T) {
	t.Setenv("PATH", "")
	dir := write(t, t.TempDir(), files{"a.go": "", "c.go": "", "PLAN.md": "# Export\n\n" +
		"- [x] Write `a.go`\n- [x] Write `b.go`\n- [ ] Extend `c.go`\n- [ ] Write `d.go`\n- [ ] Release\n"})
	r := recovered(t, RecoverOptions{Dir: dir})
	equal(t, statuses(r.Steps), "done unknown unknown open open")
	equal(t, kinds(r.Drift), []string{"missing b.go"})
	equal(t, []int{len(r.State.Completed), len(r.State.Pending), len(r.State.NextSteps)}, []int{1, 4, 4})
	equal(t, r.State.ImportantFiles, []string{"PLAN.md", "a.go", "c.go"})
	data, err := json.Marshal(r)
	NoError(t, err)
	Contains(t, string(data), `{"state":{"task":"Export"`, `"checked":true,"status":"done"`, `"files":[{"path":"a.go","exists":true}]`, `"files":[]`)
}

func TestColdStartWeighsCommits(t *testing.T) {
	plan := ""
	for i, step := range []string{"Daily totals\n`daily.py`", "Monthly totals\n`monthly.py`", "Command line\n`cli.py`", "Web page\n`web.py`", "Ask around"} {
		plan += fmt.Sprintf("### Task %d: %s\n\n", i+1, step)
	}
	dir := newRepository(t, files{"PLAN.md": plan, "cli.py": ""})
	commitOn(t, "2024-03-02", dir, "Add daily totals", files{"daily.py": ""})
	commitOn(t, "2024-03-03", dir, "WIP: monthly totals", files{"monthly.py": ""})
	r := recovered(t, RecoverOptions{Dir: dir})
	equal(t, statuses(r.Steps), "done unknown unknown open unknown")
	Contains(t, r.State.Notes[0].Text, "Add daily totals")
}

func TestWhichPlanIsTaken(t *testing.T) {
	dir := write(t, t.TempDir(), files{"PLAN.md": "- [ ] Root\n"})
	for i, name := range []string{"z-old.md", "a-new.md", "empty.md"} {
		text, saved := "- [ ] "+name+"\n", time.Now().Add(time.Duration(i-9)*time.Hour)
		if name == "empty.md" {
			text = ""
		}
		write(t, dir, files{".claude/plans/" + name: text})
		NoError(t, os.Chtimes(filepath.Join(dir, ".claude/plans", name), saved, saved))
	}
	r := recovered(t, RecoverOptions{Dir: dir})
	equal(t, r.Source, ".claude/plans/a-new.md")
	Contains(t, strings.Join(r.Remarks, "\n"), "empty.md: the file is empty", "z-old.md, PLAN.md")

	equal(t, recovered(t, RecoverOptions{Dir: dir, Plan: "PLAN.md", Last: &handoff.State{}}).Source, "PLAN.md")
	prose := write(t, t.TempDir(), files{"plan.md": "# Export\n\nWe write a CSV file.\n"})
	Contains(t, recovered(t, RecoverOptions{Dir: prose}).State.Summary, "plan.md lists no steps")
	outside := filepath.Join(write(t, t.TempDir(), files{"p.md": "- [ ] Elsewhere\n"}), "p.md")
	equal(t, recovered(t, RecoverOptions{Dir: dir, Plan: outside}).Steps[0].Text, "Elsewhere")
	if _, err := Recover(t.Context(), RecoverOptions{Dir: dir, Plan: "absent.md"}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a plan that is not there gave %v", err)
	}
}

func TestAPlanOutsideTheWorkspaceTravelsInTheDraft(t *testing.T) {
	const text = "# Kites\n\nUse no glue.\n\n1. Cut the sail"
	dir, elsewhere := t.TempDir(), t.TempDir()
	for folder, travels := range map[string]bool{dir: false, elsewhere: true} {
		plan := filepath.Join(folder, "plan.md")
		if err := os.WriteFile(plan, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		r, err := Recover(t.Context(), RecoverOptions{Dir: dir, Plan: plan})
		if err != nil || slices.ContainsFunc(r.State.Notes, func(n handoff.Note) bool { return n.Text == text }) != travels {
			t.Errorf("%s: notes %q, %v", plan, r.State.Notes, err)
		}
	}
}

func TestColdStartFromGitAlone(t *testing.T) {
	dir := t.TempDir()
	git(t, dir, "init", "-b", "export")
	_, err := Recover(t.Context(), RecoverOptions{Dir: dir})
	equal(t, errors.Is(err, ErrNothingToRecover), true)
	equal(t, err.Error(), "found no handoff, plan or git history in "+dir)

	commitOn(t, "2024-03-02", dir, "Add the writer", files{"app/writer.go": ""})
	commitOn(t, "2024-03-03", dir, "Add docs", files{"docs.md": ""})
	write(t, dir, files{"app/half.go": ""})
	r := recovered(t, RecoverOptions{Dir: dir})
	equal(t, []string{r.Source, r.State.Task}, []string{SourceGit, "Carry on the work on branch export"})
	equal(t, r.State.Completed, []string{"Add the writer", "Add docs"})
	equal(t, r.State.ImportantFiles, []string{"app/half.go", "docs.md", "app/writer.go"})
	equal(t, r.Steps, []Step{})
	equal(t, recovered(t, RecoverOptions{Dir: filepath.Join(dir, "app")}).State.ImportantFiles, []string{"half.go", "writer.go"})
}

func TestRecoverFromOutsideDocuments(t *testing.T) {
	vectors := Vector(t, "documents")
	wants, err := filepath.Glob(filepath.Join(vectors, "*.want.json"))
	if err != nil || len(wants) == 0 {
		t.Fatalf("no documents in %s: %v", vectors, err)
	}
	for _, name := range wants {
		t.Run(filepath.Base(name), func(t *testing.T) {
			var want struct {
				Files []string `json:"important_files"`
				Steps []struct {
					Done  bool
					Files []string
				}
			}
			data, err := os.ReadFile(name)
			NoError(t, err)
			NoError(t, json.Unmarshal(data, &want))
			data, err = os.ReadFile(strings.TrimSuffix(name, "want.json") + "md")
			NoError(t, err)
			as := HandoffFile
			if want.Steps != nil {
				as = planFile
			}
			r := recovered(t, RecoverOptions{Dir: write(t, t.TempDir(), files{as: string(data)})})
			equal(t, r.Source, as)
			Contains(t, Describe(r.Drift), want.Files...)
			for i, step := range want.Steps {
				equal(t, r.Steps[i].Checked, step.Done)
				equal(t, len(r.Steps[i].Files), len(step.Files))
			}
		})
	}
}
