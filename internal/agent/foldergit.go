package agent

import (
	"fmt"
	"path/filepath"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/events"
)

// findTemplate gives a new folder the template of its .git. The first of a run's folders makes that, from the seed.
// Without git the turn goes on, so only a transfer's failure is an error.
func (t *turn) findTemplate(files events.Files) error {
	f, o := t.folder, origin{files.Seed, files.Base}
	if o.base == (events.Base{}) || f.Folder != nil && f.origin == o && f.gitFor != 0 {
		return nil
	}
	f.of.mu.Lock()
	defer f.of.mu.Unlock()
	if err := f.startFrom(o); err != nil {
		return err
	}
	template, tried := f.of.templates[o]
	if !tried {
		if err := f.Checkout(t.stop.bus, o.seed); err != nil {
			return err
		}
		var err error
		dir := filepath.Join(f.of.dir, fmt.Sprint("git-", len(f.of.templates)))
		if template, err = gitrepo.NewTemplate(t.stop.bus, dir, f.top(), o.base, f.of.workspace); err != nil {
			t.log.Warn().Err(err).Msg("git will not work in this run's folders")
		}
		f.of.templates[o] = template
	}
	f.git = template
	return nil
}

// resetGit gives each turn the same repository, whichever worker it is on and whatever the last agent committed.
func (t *turn) resetGit() {
	f := t.folder
	if f.gitFor == t.branch.Turn.Began {
		return
	}
	f.gitFor = t.branch.Turn.Began
	if f.git == nil {
		return
	}
	if err := f.git.Install(t.stop.bus, f.top(), filepath.Join(f.slot, "index")); err != nil {
		t.log.Warn().Err(err).Msg("git may not work in this run's folder")
	}
}

// gitBearings tells the model what git shows in the folder.
func (f *folder) gitBearings() string {
	const usage = " git diff shows what this run has changed, and git status its new files too. " +
		"There is no need to commit: the files are passed on as they are, and commits are dropped when your turn ends."
	base := f.origin.base
	switch {
	case f.git == nil:
		return "It is not a git repository."
	case f.git.HasHistory:
		return fmt.Sprintf("Git: at commit %.7s, where the run started. Anything staged is the user's uncommitted work: keep it.", base.Commit) + usage
	}
	return "Git: no history is at hand here, only the files that the run started with." + usage
}
