package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// onOwnBranch commits on the run's base, or on what the run has landed there before.
func (w *work) onOwnBranch(ctx context.Context) (Result, error) {
	branch := w.ownBranch()
	tip, err := w.resolve(ctx, ref(branch))
	if err != nil {
		return Result{}, err
	}
	rest, err := w.remainder(ctx, tip)
	if err != nil {
		return Result{}, err
	}
	parents := []string{tip}
	if rest.commit == "" || !rest.landed.SameStart(w.run) {
		if err := w.mayReplace(ctx, tip); err != nil {
			return Result{}, err
		}
		head, err := w.resolve(ctx, "HEAD")
		if err != nil {
			return Result{}, err
		}
		// A run that built on uncommitted work does not fit its base. It fits the head, once that work is committed.
		parents = slices.Compact([]string{cmp.Or(w.all.Base.Commit, head), head})
		if rest, err = w.remainder(ctx, parents[0]); err != nil {
			return Result{}, err
		}
	}
	var result Result
	for _, parent := range parents {
		if result, err = w.commitOn(ctx, rest, parent, branch, w.all.Base.Branch); err != nil || result.Outcome != Conflict {
			break
		}
	}
	if err != nil || result.Outcome != Committed {
		return result, err
	}
	if dir, err := w.checkoutOf(ctx, branch); err != nil || dir != "" {
		return Result{}, cmp.Or(err, refused("%s is checked out in %s: land into it by name, which updates those files", branch, dir))
	}
	return result, w.setRef(ctx, branch, tip, result.Commit)
}

// mayReplace refuses to drop the tip of the run's own branch, unless that is just an earlier landing of the run.
func (w *work) mayReplace(ctx context.Context, tip string) error {
	if tip == "" {
		return nil
	}
	rest, err := w.remainder(ctx, tip)
	if err != nil {
		return err
	}
	untouched, err := w.untouched(ctx, w.ownBranch())
	if err == nil && (rest.commit != tip || !untouched) {
		err = refused("the branch %s has work that is not this run's: merge it with git, or rename it and land again", w.ownBranch())
	}
	return err
}

// follow points the run's own branch at the commit that has landed elsewhere, so that git knows it as merged.
func (w *work) follow(ctx context.Context, tip, commit string) error {
	now, err := w.resolve(ctx, ref(w.ownBranch()))
	if err != nil || now == commit {
		return err
	}
	if dir, err := w.checkoutOf(ctx, w.ownBranch()); err != nil || dir != "" {
		return cmp.Or(err, fmt.Errorf("it is checked out in %s", dir))
	}
	return w.setRef(ctx, w.ownBranch(), tip, commit)
}
