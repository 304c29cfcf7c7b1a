package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/baton/internal/guard"
	"example.com/baton/internal/secret"
	"example.com/baton/pkg/tools/internal/proc"
	"example.com/baton/pkg/tools/internal/sandbox"
)

// maxCommand stays below Linux's limit of 128 KiB on one argument.
const maxCommand = 120 << 10

type blockedError struct{ cause error }

func (e blockedError) Error() string { return blockedPrefix + e.cause.Error() }

// CheckCommand is the guard. It parses a shell command, never runs it, and
// refuses one that would delete a directory tree, overwrite a disk or stop the
// host, or whose program cannot be read from the text.
//
// An entry of allow excuses the commands in the line that equal it word for
// word; a * in it stands for any text within one word.
//
// Deprecated: Only Baton's runtime needs this.
func CheckCommand(command string, allow []string) error {
	if len(command) > maxCommand {
		return blockedError{fmt.Errorf("it is longer than %d KiB; put it in a file", maxCommand>>10)}
	}
	if err := guard.Check(command, allow); err != nil {
		return blockedError{err}
	}
	return nil
}

// SandboxAvailable returns nil if bubblewrap is installed and works here, and
// otherwise the reason. It tries only once.
//
// Deprecated: Only Baton's runtime needs this.
func SandboxAvailable() error { return sandbox.Available() }

type commandArgs struct {
	Command string `json:"command"`
	Cwd     string `json:"cwd,omitempty"`
}

func commandTool() *Tool {
	t := define("run_command", "Run a shell command in the workspace.", runCommand)
	t.preview = typed(func(_ context.Context, env Env, in commandArgs) (string, error) {
		if err := in.check(env); err != nil {
			return "", err
		}
		_, cwd, err := env.folder(in.Cwd)
		if err != nil || cwd == "." {
			return in.Command, err
		}
		return fmt.Sprintf("# in %q\n%s", cwd, in.Command), nil
	})
	return t
}

func (a commandArgs) check(env Env) error {
	if strings.TrimSpace(a.Command) == "" {
		return argumentError{errors.New("command must not be blank")}
	}
	return CheckCommand(a.Command, env.AllowCommands)
}

func runCommand(ctx context.Context, env Env, in commandArgs) (Result, error) {
	if err := in.check(env); err != nil {
		return Result{}, err
	}
	run, err := execute(ctx, env, proc.Shell(in.Command), in.Cwd, nil)
	if run == nil {
		return Result{}, err
	}
	run.Command = in.Command
	if err == nil && run.ExitCode != 0 {
		err = fmt.Errorf("exit code %d", run.ExitCode)
	}
	value, encodeErr := encode(run)
	return Result{Text: run.text(), Value: value, Effects: Effects{Command: run}}, errors.Join(err, encodeErr)
}

func (r CommandRun) text() string {
	switch {
	case r.Stdout == "" && r.Stderr == "":
		return "(no output)"
	case r.Stderr == "":
		return r.Stdout
	case r.Stdout == "":
		return "[stderr]\n" + r.Stderr
	}
	return strings.TrimSuffix(r.Stdout, "\n") + "\n[stderr]\n" + r.Stderr
}

// Shell returns the argv with which run_command runs a command.
//
// Deprecated: Only Baton's runtime needs this.
func Shell(command string) []string { return proc.Shell(command) }

// RunProgram runs argv in the workspace, without a shell or the guard, but with
// the sandbox, environment, timeout and watchdog of run_command. A non-zero
// exit is not an error. If the program was cut off, the output so far comes
// back with an error that wraps [ErrUnknown].
//
// Deprecated: Only Baton's runtime needs this.
func RunProgram(ctx context.Context, env Env, argv []string, stdin []byte) (CommandRun, error) {
	if len(argv) == 0 {
		return CommandRun{ExitCode: -1}, errors.New("no program to run")
	}
	ctx, cancel := env.limit(ctx)
	defer cancel()
	run, err := execute(ctx, env, argv, ".", stdin)
	if run == nil {
		run = &CommandRun{Cwd: ".", ExitCode: -1}
	}
	run.Command = guard.Join(argv)
	secrets := secret.Of(env.Secrets...)
	return run.without(secrets), secrets.Error(err)
}

// execute returns a nil run if the program could not be started.
func execute(ctx context.Context, env Env, argv []string, cwd string, stdin []byte) (*CommandRun, error) {
	spec, cwd, release, err := env.prepare(ctx, argv, cwd, sandbox.Box{})
	if err != nil {
		return nil, err
	}
	defer release()
	stdout, stderr := proc.NewCapture(MaxOutput), proc.NewCapture(MaxOutput)
	spec.Stdin, spec.Stdout, spec.Stderr = bytes.NewReader(stdin), stdout, stderr
	code, err := proc.Run(ctx, spec)
	if err != nil && !errors.Is(err, proc.ErrNotStarted) {
		err = fmt.Errorf("%w; %w", err, ErrUnknown)
	}
	return &CommandRun{Cwd: cwd, ExitCode: code, Stdout: stdout.String(), Stderr: stderr.String()}, err
}

// prepare says how to run argv in cwd, but for its streams. box has what is special about its sandbox. Call release once it has ended.
func (e Env) prepare(ctx context.Context, argv []string, cwd string, box sandbox.Box) (spec proc.Spec, resolved string, release func(), err error) {
	workspace, resolved, err := e.folder(cwd)
	if err != nil {
		return spec, "", nil, err
	}
	dir := filepath.Join(workspace, resolved)
	if argv, err = locate(argv, dir); err != nil {
		return spec, "", nil, err
	}
	box.Workspace, box.Dir, box.Hidden, box.Caches = workspace, dir, e.Hidden, e.Caches
	argv, release, err = e.confine(ctx, box, argv)
	variables := append(unattended(environ(e.PassEnv, e.Secrets), e.PassEnv), "PWD="+dir)
	return proc.Spec{Argv: argv, Dir: dir, Env: variables, Lease: e.Lease, Alive: e.Alive}, resolved, release, err
}

// folder returns the workspace's real path, and cwd relative to it.
func (e Env) folder(cwd string) (workspace, resolved string, err error) {
	j, cwd, err := e.open(cwd)
	if err != nil {
		return "", "", err
	}
	defer j.Close()
	info, err := j.Stat(cwd)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is not a folder", cwd)
	}
	return j.Dir, cwd, err
}

// locate returns argv with the program's full path. A relative path starts at dir.
func locate(argv []string, dir string) ([]string, error) {
	name := argv[0]
	if !filepath.IsAbs(name) && filepath.Base(name) != name {
		name = filepath.Join(dir, name)
	}
	program, err := exec.LookPath(name)
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", argv[0], errors.Unwrap(err))
	}
	return append([]string{program}, argv[1:]...), nil
}

// confine wraps argv in the sandbox, if the mode asks for it.
func (e Env) confine(ctx context.Context, box sandbox.Box, argv []string) (wrapped []string, release func(), err error) {
	switch e.Sandbox {
	case SandboxOff:
		return argv, func() {}, nil
	case SandboxAuto, "":
		if SandboxAvailable() != nil {
			return argv, func() {}, nil
		}
	case SandboxRequired:
		if err := SandboxAvailable(); err != nil {
			return nil, nil, fmt.Errorf("the sandbox is required: %w", err)
		}
	default:
		return nil, nil, fmt.Errorf("unknown sandbox mode %q: use auto, required or off", e.Sandbox)
	}
	if e.Policy != nil {
		if box.ReadOnly, box.Except, err = e.Policy.Protected(ctx); err != nil {
			return nil, nil, err
		}
	}
	return box.Wrap(ctx, argv)
}
