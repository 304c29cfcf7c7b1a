package run

import (
	"fmt"
	"slices"

	"example.com/baton/pkg/events"
)

// NewBase is a run's changes, merged onto the head of a branch.
type NewBase struct {
	// Hops is the run's count when its changes were read.
	Hops  int
	Files *events.Files
	// Conflicts has a sentence for each.
	Conflicts []string
}

// Rebased returns a handoff from [Run.Continue] with new files, and tells its agent of them.
func (r *Run) Rebased(h events.Handoff, base NewBase) (events.Handoff, error) {
	if r.Status().Hops != base.Hops {
		return h, fmt.Errorf("run %s has gone on meanwhile: try again", r.ID)
	}
	onto := base.Files.Base.Branch
	h.Progress.Files, h.Progress.Workspace = base.Files, ""
	h.State.Reason += fmt.Sprintf(". The files are now those of %s at %.7s, with this run's changes merged in", onto, base.Files.Base.Commit)
	h.State.NextSteps = slices.Clone(base.Conflicts)
	if len(base.Conflicts) > 0 {
		h.State.NextSteps = append(h.State.NextSteps, fmt.Sprintf("Resolve each conflict, keeping what both sides meant. "+
			"In a file, git's conflict markers enclose the lines of %s, and then this run's. Remove the markers.", onto))
	}
	return h, nil
}
