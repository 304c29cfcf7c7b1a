package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"example.com/baton/internal/changes"
	"example.com/baton/internal/control"
	"example.com/baton/pkg/events"
)

// Options says where a run lands. The zero value commits it on its own branch, baton/RUN.
type Options struct {
	// Repository is a folder in the repository. The default is the current one if
	// that has the run's base commit, and else the one that the run came from.
	Repository string
	// Into is a branch that gets the run's commit on top of its present head.
	Into string
	// Check is a shell command that must pass, in a checkout of the result, before Into moves.
	// It runs as this process does, outside the sandbox.
	Check string
	// Output gets what Check prints, and a line whenever the landing waits or starts again.
	Output io.Writer
	// Guarded refuses a repository whose own git settings may start a program. Set it when somebody else asks for the landing.
	Guarded bool
}

// Outcome is how a landing ended.
type Outcome string

// The outcomes. Only the first changes anything.
const (
	Committed   Outcome = "committed"
	NothingNew  Outcome = "nothing_new" // the branch has the changes already, or there are none
	Conflict    Outcome = "conflict"
	CheckFailed Outcome = "check_failed"
)

// Result is what came of a landing.
type Result struct {
	Run        string  `json:"id"`
	Outcome    Outcome `json:"outcome"`
	Repository string  `json:"repository"`
	Branch     string  `json:"branch"`
	// Commit holds the run's changes, if the branch has one that does.
	Commit string `json:"commit,omitempty"`
	// Conflicts has paths from the top of the repository.
	Conflicts []string `json:"conflicts,omitempty"`
	// CheckOutput is the end of what a failed check printed.
	CheckOutput string `json:"check_output,omitempty"`
	// Request is set after a conflict or a failed check: the run can be continued with
	// it. If Onto is set too, the run first needs that branch as its new base.
	Request string `json:"request,omitempty"`
	Onto    string `json:"onto,omitempty"`
	// Notes says what the commit lacks, and where others may have had a hand in it.
	Notes []string `json:"notes,omitempty"`
}

// Land commits what a run changed. A conflict and a failed check are outcomes, not errors.
func Land(ctx context.Context, reader changes.Reader, id string, o Options) (Result, error) {
	if o.Check != "" && o.Into == "" {
		return Result{}, errors.New("a check needs a branch to land into")
	}
	o.Output = cmp.Or(o.Output, io.Discard)
	w, done, err := begin(ctx, reader, id, o, func() { fmt.Fprintln(o.Output, "Waiting for another landing in this repository.") })
	if err != nil {
		return Result{}, err
	}
	defer done()
	if o.Into == "" || o.Into == w.ownBranch() && o.Check == "" {
		return w.onOwnBranch(ctx)
	}
	if w.run.Status != events.Completed {
		return Result{}, refused("run %s did not complete (%s): land it on its own branch, and look at it there", id, w.run.Status)
	}
	for {
		result, err := w.into(ctx, o)
		if !errors.Is(err, errMoved) {
			return result, err
		}
		fmt.Fprintf(o.Output, "%s has moved meanwhile, so the merge starts again.\n", o.Into)
	}
}

// commitOn makes the commit for a branch, and moves nothing. After a conflict, the run would need newBase.
func (w *work) commitOn(ctx context.Context, rest remainder, parent, branch, newBase string) (Result, error) {
	result := Result{Run: w.run.ID, Outcome: NothingNew, Repository: w.dir, Branch: branch, Commit: rest.commit, Notes: rest.Notes}
	if len(rest.Changes) == 0 {
		return result, nil
	}
	unresolved, err := w.unresolved(ctx, rest.Set)
	if err != nil || len(unresolved) > 0 {
		result.Outcome, result.Commit, result.Conflicts = Conflict, "", unresolved
		result.Request = fmt.Sprintf("There are still conflict markers in %s. Resolve them.", changes.List(unresolved))
		return result, err
	}
	m, err := w.apply(ctx, rest.Set, parent)
	if err != nil {
		return result, err
	}
	if len(m.ignored) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("Left out of the commit, since git ignores them: %s.", changes.List(m.ignored)))
	}
	if len(m.conflicts) > 0 {
		result.Outcome, result.Commit, result.Conflicts, result.Onto = Conflict, "", m.conflicts, newBase
		result.Request = fmt.Sprintf("Resolve the conflicts with %s in %s.", cmp.Or(newBase, "the repository"), changes.List(m.conflicts))
		if len(m.uncommitted) > 0 && rest.commit == "" {
			result.Notes = append(result.Notes, fmt.Sprintf("The run built on uncommitted work in %s. If that is still uncommitted, commit it and land again.", changes.List(m.uncommitted)))
		}
		return result, nil
	}
	if was, err := w.treeOf(ctx, parent); err != nil || was == m.tree {
		return result, err
	}
	result.Outcome = Committed
	result.Commit, err = w.commit(ctx, m.tree, parent, message(w.run.ID, rest.landed, rest.ends))
	return result, err
}

func refused(format string, args ...any) error {
	return fmt.Errorf("%w: %s", control.ErrRefused, fmt.Sprintf(format, args...))
}
