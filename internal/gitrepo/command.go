package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

const gitTimeout = 30 * time.Second

// git runs a command that only reads. Anyone who can write in the workspace can
// write .git/config, so each setting that would start a program is overridden,
// and git gets none of this process's secrets.
func (r Repository) git(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	return output(command(ctx, r.Dir, append([]string{"--no-optional-locks"}, args...), "HOME", "XDG_CONFIG_HOME", "USERPROFILE"))
}

// command returns a run of git that gets, of this process's environment, only PATH and the named variables.
func command(ctx context.Context, dir string, args []string, passed ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull,
	}, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	// A partial clone would fetch what it lacks, through a program of its choice.
	cmd.Env = []string{"GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}
	for _, name := range append(passed, "PATH", "SYSTEMROOT") {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

// output runs git, and words its failure.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		reason, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return "", fmt.Errorf("git: %s", strings.TrimPrefix(reason, "fatal: "))
	}
	return string(out), err
}

// MaxLog is the most commits that Log returns.
const MaxLog = 200

// A Commit is one entry of the log.
type Commit struct {
	ID, Subject string
	Time        time.Time
	Files       []string // relative to the repository's Dir
}

// Log reads the commits that selection picks, newest first. Selection goes to git
// as it is, so no stored text may be passed unchecked.
func (r Repository) Log(ctx context.Context, selection ...string) ([]Commit, error) {
	args := append([]string{
		"log", "-z", "--format=%x00%H %ct %s", "--name-only", "--relative", "--root", "--no-renames", "--no-color", "--encoding=UTF-8",
		"--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-follow", "--max-count=" + strconv.Itoa(MaxLog),
	}, selection...)
	args = append(args, "--")
	if r.Dir != r.Root {
		args = append(args, ".")
	}
	out, err := r.git(ctx, args...)
	if err != nil {
		return nil, err
	}
	var commits []Commit
	fields := strings.Split(out, "\x00")
	for i := 1; i < len(fields); i++ {
		switch {
		case fields[i] == "":
		case fields[i-1] == "": // no file has an empty name, so this starts a commit
			id, rest, _ := strings.Cut(fields[i], " ")
			stamp, subject, _ := strings.Cut(rest, " ")
			seconds, _ := strconv.ParseInt(stamp, 10, 64)
			commits = append(commits, Commit{ID: id, Subject: subject, Time: time.Unix(seconds, 0)})
		case len(commits) > 0:
			last := &commits[len(commits)-1]
			last.Files = append(last.Files, strings.TrimPrefix(fields[i], "\n"))
		}
	}
	return commits, nil
}

// Uncommitted lists the files that differ from the head, or are new.
func (r Repository) Uncommitted(ctx context.Context) ([]string, error) {
	// To compare a file, git would pipe it through the filters in its settings.
	settings, err := r.git(ctx, "config", "-z", "--list", "--name-only")
	if err != nil {
		return nil, err
	}
	var args []string
	for name := range strings.SplitSeq(settings, "\x00") {
		if strings.HasPrefix(name, "filter.") {
			if strings.Contains(name, "=") {
				return nil, fmt.Errorf("git: the setting %q cannot be switched off", name)
			}
			args = append(args, "-c", name+"=")
		}
	}
	prefix, err := r.git(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	out, err := r.git(ctx, append(args, "status", "-z", "--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=all", "--", ".")...)
	var files []string
	for line := range strings.SplitSeq(out, "\x00") {
		if len(line) > len("XY ") {
			files = append(files, strings.TrimPrefix(line[len("XY "):], strings.TrimSuffix(prefix, "\n")))
		}
	}
	return files, err
}
