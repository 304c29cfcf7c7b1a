package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	gitTimeout = 30 * time.Second
	maxHistory = 200 // commits read at a time
)

// git runs a command that only reads. Anyone who can write in the workspace can
// write .git/config, so each setting that would start a program is overridden,
// and git gets none of this process's secrets.
func (r repository) git(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--no-pager", "--no-optional-locks", "--literal-pathspecs",
		"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull,
	}, args...)...)
	cmd.Dir, cmd.WaitDelay = r.dir, time.Second
	// A partial clone would fetch what it lacks, through a program of its choice.
	cmd.Env = []string{"GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}
	for _, name := range []string{"PATH", "HOME", "XDG_CONFIG_HOME", "USERPROFILE", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		reason, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return "", fmt.Errorf("git: %s", strings.TrimPrefix(reason, "fatal: "))
	}
	return string(out), err
}

type commit struct {
	id, subject string
	time        time.Time
	files       []string // relative to the workspace
}

func (c commit) String() string { return short(c.id) + " " + c.subject }

func short(id string) string { return id[:min(len(id), 7)] }

// A history lists commits, newest first.
type history []commit

// log reads the commits that selection picks. The caller vouches for it: no
// stored text may be passed unchecked.
func (r repository) log(ctx context.Context, selection ...string) (history, error) {
	args := append([]string{
		"log", "-z", "--format=%x00%H %ct %s", "--name-only", "--relative", "--root", "--no-renames", "--no-color", "--encoding=UTF-8",
		"--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-follow", "--max-count=" + strconv.Itoa(maxHistory),
	}, selection...)
	if args = append(args, "--"); r.dir != r.root {
		args = append(args, ".")
	}
	out, err := r.git(ctx, args...)
	if err != nil {
		return nil, err
	}
	var h history
	fields := strings.Split(out, "\x00")
	for i := 1; i < len(fields); i++ {
		switch {
		case fields[i] == "":
		case fields[i-1] == "": // no file has an empty name, so this starts a commit
			id, rest, _ := strings.Cut(fields[i], " ")
			stamp, subject, _ := strings.Cut(rest, " ")
			seconds, _ := strconv.ParseInt(stamp, 10, 64)
			h = append(h, commit{id: id, subject: subject, time: time.Unix(seconds, 0)})
		case len(h) > 0:
			h[len(h)-1].files = append(h[len(h)-1].files, strings.TrimPrefix(fields[i], "\n"))
		}
	}
	return h, nil
}

// touching returns the commits that changed one of the paths, or a file below it.
func (h history) touching(paths ...string) history {
	return slices.DeleteFunc(slices.Clone(h), func(c commit) bool { return !anyWithin(c.files, paths...) })
}

func anyWithin(files []string, paths ...string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		return slices.ContainsFunc(paths, func(p string) bool { return file == p || strings.HasPrefix(file, p+"/") })
	})
}

// files returns what the commits changed, the latest first.
func (h history) files() []string {
	var files []string
	for _, c := range h {
		files = append(files, c.files...)
	}
	return unique(files)
}

func (h history) lines() []string {
	var lines []string
	for _, c := range h {
		lines = append(lines, c.String())
	}
	return lines
}

// count says how many commits there are, as far as they were read.
func (h history) count() string {
	if len(h) == maxHistory {
		return fmt.Sprintf("%d or more commits", maxHistory)
	}
	return plural(len(h), "commit")
}

// uncommitted lists the files that differ from the head, or are new.
func (r repository) uncommitted(ctx context.Context) ([]string, error) {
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
