package landing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// git runs commands in a folder. The methods that add to it return a copy.
type git struct {
	dir   string
	env   []string
	input string
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) reading(input string) git {
	g.input = input
	return g
}

// environment is the user's, less what would point git elsewhere, as within a hook.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}, name)
	})
}

type gitError struct {
	command, stderr string
	status          int
}

func (e gitError) Error() string { return fmt.Sprintf("git %s: %s", e.command, e.stderr) }

// exitedWith reports whether err is an exit of git with this status.
func exitedWith(err error, status int) bool {
	failure, ok := errors.AsType[gitError](err)
	return ok && failure.status == status
}

// run returns what git printed, without the last newline, also if it failed.
func (g git) run(ctx context.Context, command string, args ...string) (string, error) {
	options := []string{"--no-optional-locks", "--literal-pathspecs"}
	for _, setting := range []string{"core.hooksPath=" + os.DevNull, "core.fsmonitor=", "maintenance.auto=false", "merge.conflictStyle=merge"} {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, []string{command}, args)...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = g.dir, strings.NewReader(g.input), time.Second
	cmd.Env = slices.Concat(environment(), []string{"LC_ALL=C"}, g.env)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = gitError{command, strings.TrimPrefix(strings.TrimSpace(string(exit.Stderr)), "fatal: "), exit.ExitCode()}
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// list runs a command that ends each field of its output with a NUL.
func (g git) list(ctx context.Context, command string, args ...string) ([]string, error) {
	out, err := g.run(ctx, command, args...)
	if err != nil || out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

// resolve returns the id of an object, or "" if there is none.
func (g git) resolve(ctx context.Context, name string) (string, error) {
	id, err := g.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
	if exitedWith(err, 1) {
		return "", nil
	}
	return id, err
}

// treeOf returns the tree of a commit, and the empty tree for none.
func (g git) treeOf(ctx context.Context, commit string) (string, error) {
	if commit == "" {
		return g.run(ctx, "mktree")
	}
	return g.resolve(ctx, commit+"^{tree}")
}

func nulEnded(fields []string) string {
	var text strings.Builder
	for _, field := range fields {
		text.WriteString(field + "\x00")
	}
	return text.String()
}
