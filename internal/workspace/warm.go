package workspace

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/handoff"
)

// fromHandoff checks a handoff. If it came from a file, saved is when that was
// last written.
func (r *recoverer) fromHandoff(ctx context.Context, source string, s handoff.State, saved time.Time) {
	r.Source, r.State = source, s
	r.Drift = Verify(ctx, r.dir, s)

	// What the evidence does not cover is checked by the date.
	written, dated := writtenAt(s.Date, saved)
	var since history
	if dated {
		since = slices.DeleteFunc(slices.Clone(r.history), func(c gitrepo.Commit) bool {
			return !c.Time.After(written) || slices.Equal(c.Files, []string{source})
		})
	} else if s.Evidence.Head == "" {
		r.remark("The handoff has no git head and no readable date, so later changes cannot be told from earlier ones")
	}
	if s.Evidence.Head == "" && len(since) > 0 {
		r.Drift = append(r.Drift, Drift{
			Kind: Head, Detail: "The git log has " + since.count() + " since the handoff (" + written.Format("2006-01-02 15:04 MST") + ")",
			Commits: since.lines(), Decisions: naming(s.Decisions, since.files()...),
		})
	}
	for _, name := range r.important(s.ImportantFiles) {
		if _, hashed := s.Evidence.Files[name]; hashed || name == source {
			continue
		}
		edited := dated && (!r.hasGit || anyWithin(r.dirty, name)) && r.modified(name).After(written)
		if !r.exists(name) {
			r.Drift = append(r.Drift, fileDrift(Missing, name, "is named in the handoff, and does not exist", since, s.Decisions))
		} else if edited || len(since.touching(name)) > 0 {
			r.Drift = append(r.Drift, fileDrift(Changed, name, "has changed since the handoff was written", since, s.Decisions))
		}
	}
	r.Steps = r.handoffSteps(s, since)
}

// handoffSteps lists what a handoff calls done and still to do, then the other
// steps of its plan.
func (r *recoverer) handoffSteps(s handoff.State, since history) []Step {
	var steps []Step
	listed := map[string]bool{}
	add := func(step handoff.PlanStep, t tracking, commits history) {
		if key := words(step.Text); !listed[key] && strings.TrimSpace(step.Text) != "" {
			listed[key] = true
			steps = append(steps, r.assess(step, t, commits))
		}
	}
	for i, text := range slices.Concat(s.Completed, s.Pending, s.NextSteps) {
		add(handoff.PlanStep{Text: text, Checked: i < len(s.Completed), Files: r.pathsIn(text)}, byHandoff, since)
	}
	if name, inside := r.local(s.Plan); inside {
		plan, err := r.readPlan(name)
		if err != nil {
			r.remark("The handoff's plan %s could not be read: %v", name, err)
		}
		r.remarkNotCounted(name, plan)
		for _, step := range plan.Steps {
			add(step, trackingOf(plan), r.history)
		}
	}
	return steps
}

var (
	isoDate     = regexp.MustCompile(`(\d{4}-\d\d-\d\d)(?:[T ,]+(\d\d?:\d\d)(:\d\d)?(?:\.\d+)? ?(Z|UTC|GMT|[+-]\d\d:?\d\d)?)?`)
	spelledDate = regexp.MustCompile(`\pL+ \d\d?, \d{4}|\d\d? \pL+ \d{4}`)
)

// writtenAt says when a handoff was written. A bare day counts from its start,
// unless the file was saved on that day and so tells the time.
func writtenAt(date string, saved time.Time) (time.Time, bool) {
	day := spelledDate.FindString(date)
	if m := isoDate.FindStringSubmatch(date); m != nil {
		day = m[1]
		if m[2] != "" {
			text, layout := m[1]+" "+m[2]+cmp.Or(m[3], ":00"), time.DateTime
			if m[4] != "" {
				text, layout = text+strings.NewReplacer("UTC", "Z", "GMT", "Z", ":", "").Replace(m[4]), layout+"Z0700"
			}
			if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
				return t.Add(time.Second - 1), true // a file saved within that second is not later
			}
		}
	}
	for _, layout := range []string{time.DateOnly, "January 2, 2006", "Jan 2, 2006", "2 January 2006", "2 Jan 2006"} {
		if t, err := time.ParseInLocation(layout, day, time.Local); err == nil && (saved.Before(t) || saved.Sub(t) >= 24*time.Hour) {
			return t, true
		}
	}
	return saved, !saved.IsZero()
}
