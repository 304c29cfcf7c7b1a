package landing

import (
	"context"
	"fmt"
	"strings"
)

// into is one try to land on the head of a branch.
func (w *work) into(ctx context.Context, o Options) (Result, error) {
	head, err := w.headOrNone(ctx, o.Into)
	if err != nil {
		return Result{}, err
	}
	rest, err := w.remainder(ctx, head)
	if err != nil {
		return Result{}, err
	}
	result, err := w.commitOn(ctx, rest, head, o.Into, o.Into)
	if err != nil || result.Outcome != Committed {
		return result, err
	}
	tip, err := w.resolve(ctx, ref(w.ownBranch()))
	if err == nil && o.Into != w.ownBranch() {
		err = w.mayReplace(ctx, tip)
	}
	if err != nil {
		return Result{}, err
	}
	if w.alike(ctx, tip, result.Commit) {
		result.Commit = tip // the one that was reviewed
	}
	m := move{repository: w.repository, branch: o.Into, from: head, to: result.Commit}
	if err := m.plan(ctx); err != nil { // before a check that may take long
		return Result{}, err
	}
	if o.Check != "" {
		failure, printed, err := w.check(ctx, result.Commit, o.Check, o.Output)
		if err != nil || failure != nil {
			return w.failedCheck(result, o, fmt.Sprint(failure), printed), err
		}
	}
	if err := m.make(ctx); err != nil {
		return Result{}, err
	}
	if err := w.follow(context.WithoutCancel(ctx), tip, result.Commit); err != nil {
		result.Notes = append(result.Notes, fmt.Sprintf("The branch %s was not moved there: %v.", w.ownBranch(), err))
	}
	return result, nil
}

// alike reports whether two commits have the same tree, parent and message.
func (w *work) alike(ctx context.Context, a, b string) bool {
	if a == "" {
		return false
	}
	both, err := w.list(ctx, "log", "-z", "--no-walk", "--no-show-signature", "--format=%T %P %B", a, b, "--")
	return err == nil && both[0] == both[len(both)-1]
}

// failedCheck turns a result into that of a check which failed.
func (w *work) failedCheck(r Result, o Options, how, printed string) Result {
	const quoted = 600 // characters of the output, on one line
	r.Outcome, r.Commit, r.Onto = CheckFailed, "", o.Into
	r.CheckOutput = w.reader.Journal.Redact(printed)
	if w.run.Files == nil && w.all.Base.Branch == o.Into {
		r.Onto = "" // the shared workspace is on that branch
	}
	r.Request = fmt.Sprintf("On top of %s, the check `%s` fails (%s). Mend the cause.", o.Into, w.reader.Journal.Redact(o.Check), how)
	if words := []rune(strings.Join(strings.Fields(withoutControls(r.CheckOutput)), " ")); len(words) > 0 {
		r.Request += " Its output ends: " + string(words[max(0, len(words)-quoted):])
	}
	return r
}
