package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff"
)

const (
	recentCommits = 15
	recentFiles   = 20
	namedSections = 20
	inferred      = "No handoff was used: progress is inferred from the workspace. Earlier decisions and constraints may be missing."
)

// fromPlan drafts a handoff from a plan, the files and the history.
func (r *recoverer) fromPlan(name string, plan handoff.Plan) {
	s := handoff.State{Task: orIfBlank(plan.Title, "Carry out the plan in "+name), Plan: name, Reason: "Cold start", Risks: []string{inferred}}
	if _, inside := r.local(name); inside {
		s.ImportantFiles = []string{name}
	}
	r.remarkNotCounted(name, plan)
	count := map[Status]int{}
	for _, planned := range plan.Steps {
		step := r.assess(planned, trackingOf(plan), r.history)
		r.Steps = append(r.Steps, step)
		count[step.Status]++
		switch step.Status {
		case Done:
			s.Completed = append(s.Completed, step.Text)
		case Open:
			s.Pending, s.NextSteps = append(s.Pending, step.Text), append(s.NextSteps, step.Text)
		case Unknown:
			s.Pending = append(s.Pending, step.Text)
			s.NextSteps = append(s.NextSteps, fmt.Sprintf("Check, and finish if need be: %s (%s)", step.Text, step.Why))
		}
		for _, file := range step.Files {
			if path, inside := r.local(file.Path); file.Exists {
				s.ImportantFiles = append(s.ImportantFiles, path)
			} else if inside && step.Checked {
				r.Drift = append(r.Drift, fileDrift(Missing, path, "belongs to a step that is marked done, and does not exist", r.history, nil))
			}
		}
	}
	s.ImportantFiles = unique(s.ImportantFiles)
	s.Summary = fmt.Sprintf("The plan %s has %s: %d done, %d open, %d unknown.", name, plural(len(plan.Steps), "step"), count[Done], count[Open], count[Unknown])
	if len(plan.Steps) == 0 {
		s.Summary = fmt.Sprintf("The plan %s lists no steps, so its progress is unknown.", name)
	}
	if len(s.NextSteps) == 0 {
		s.NextSteps = []string{"Check the work against " + name}
	}
	r.Source, r.State = name, r.withHistory(s)
}

// remarkNotCounted lets a person see whether a step was missed.
func (r *recoverer) remarkNotCounted(name string, plan handoff.Plan) {
	if len(plan.NotCounted) > 0 {
		r.remark("Not counted as steps of %s: %s", name, strings.Join(atMost(namedSections, plan.NotCounted), "; "))
	}
}

// fromHistory drafts a handoff when git is all there is.
func (r *recoverer) fromHistory() {
	recent := r.history[:min(len(r.history), recentCommits)]
	s := handoff.State{
		Task: "Carry on the work in this repository", Reason: "Cold start", Summary: "No handoff or plan was found.", Risks: []string{inferred},
		NextSteps: []string{"Read the recent commits, and work out what remains to be done"},
	}
	if r.branch != "" {
		s.Task = "Carry on the work on branch " + r.branch
	}
	for _, c := range slices.Backward(recent) {
		s.Completed = append(s.Completed, cmp.Or(c.Subject, short(c.ID)))
	}
	s.Completed = unique(s.Completed)
	if len(r.dirty) > 0 {
		s.Pending = []string{"Changes that are not committed: " + strings.Join(atMost(recentFiles, r.dirty), ", ")}
		s.NextSteps = slices.Insert(s.NextSteps, 0, "Review the changes that are not committed")
	}
	for _, name := range unique(slices.Concat(r.dirty, recent.files())) {
		if len(s.ImportantFiles) < recentFiles && r.exists(name) {
			s.ImportantFiles = append(s.ImportantFiles, name)
		}
	}
	r.Source, r.State = SourceGit, r.withHistory(s)
}

// withHistory adds what git shows to a draft.
func (r *recoverer) withHistory(s handoff.State) handoff.State {
	note := func(title string, limit int, lines []string) {
		s.Notes = append(s.Notes, handoff.Note{Title: title, Text: "- " + strings.Join(atMost(limit, lines), "\n- ")})
	}
	if len(r.history) > 0 {
		s.Summary += fmt.Sprintf(" The last commit, on %s, is %s.", r.history[0].Time.UTC().Format("2006-01-02"), commitLine(r.history[0]))
		note("Recent commits", recentCommits, r.history[:min(len(r.history), recentCommits)].lines())
	}
	if len(r.dirty) > 0 {
		s.Summary += fmt.Sprintf(" Not committed: %s.", plural(len(r.dirty), "file"))
		note("Not committed", recentFiles, r.dirty)
	}
	return s
}
