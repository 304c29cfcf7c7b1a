package landing

import (
	"context"
	"regexp"
	"slices"
)

// harmless matches the settings that make a landing start no program, and write nowhere else.
// It lists what may stand and not what may not, since git has many that do, and gains more.
var harmless = regexp.MustCompile(`^(` +
	`core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|hookspath|fsmonitor)|` +
	`extensions\.(objectformat|refstorage|worktreeconfig)|commit\.gpgsign|gpg\.format|` +
	`(user|init|pull|push|fetch|alias|color|gui|credential)\..*|lfs\.(repositoryformatversion|.*\.access)|` +
	`remote\..*\.(url|pushurl|fetch|push|gh-resolved)|submodule\.(active|.*\.(url|active))|` +
	`branch\..*\.(remote|pushremote|merge|rebase|description|vscode-merge-base))$`)

// checkSettings refuses a repository whose own settings may name a program. A command in the sandbox can write those.
func (r repository) checkSettings(ctx context.Context) error {
	fields, err := r.list(ctx, "config", "-z", "--list", "--name-only", "--show-scope")
	if err != nil {
		return err
	}
	for setting := range slices.Chunk(fields, 2) {
		scope, name := setting[0], setting[len(setting)-1]
		if (scope == "local" || scope == "worktree") && !harmless.MatchString(name) {
			return refused("%s has its own git setting %.80q, which may start a program, and which an agent may have written: look at it, and use the command line on that machine", r.dir, name)
		}
	}
	return nil
}
