package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/baton/internal/acp"
	"example.com/baton/internal/assistant"
	"example.com/baton/internal/run"
	"example.com/baton/internal/scratch"
	"example.com/baton/internal/secret"
	"example.com/baton/pkg/team"
	"example.com/baton/pkg/tools"
)

const (
	// startPatience is long, since a start takes minutes on a busy machine.
	startPatience = 5 * time.Minute
	// homesKept is how long a home stays whose turn this machine has not seen end.
	homesKept = 30 * 24 * time.Hour
)

func sandboxed(t team.Team) bool {
	return tools.SandboxMode(t.Sandbox) != tools.SandboxOff && tools.SandboxAvailable() == nil
}

// startAssistant starts an agent's program. In the sandbox it gets the home of that name.
func startAssistant(ctx context.Context, r run.Rules, env tools.Env, home string, config acp.Config) (*acp.Program, error) {
	adapter := assistant.AdapterOf(r.Agent.ACP)
	if err := adapter.Missing(); err != nil {
		return nil, err
	}
	needs := assistant.Needs{AsksToRun: r.GatesOwn(run.CommandTool), AsksToEdit: r.GatesOwn(run.EditTool), Sandboxed: sandboxed(r.Team)}
	program := tools.Stream{Argv: adapter.Command, Variables: adapter.Variables(needs), Nests: adapter.Nests(needs)}
	env.PassEnv = slices.Concat(env.PassEnv, adapter.Keys)
	if needs.Sandboxed {
		if err := giveHome(home, &program, &env); err != nil {
			return nil, fmt.Errorf("make its state folder: %w", err)
		}
	}
	config.Dir, config.Server, config.Modes = env.Dir, adapter.Server(), needs.Modes()
	config.Run = func(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
		program.Stdin, program.Stdout, program.Stderr = stdin, stdout, stderr
		return program.Run(ctx, env)
	}
	ctx, stop := context.WithTimeoutCause(ctx, startPatience, errors.New("it did not answer: does it speak the Agent Client Protocol?"))
	defer stop()
	p, err := acp.Start(ctx, config)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return p, err
}

// CheckAssistant starts an agent's program as a turn would, and returns its name and version. It asks its model nothing.
func CheckAssistant(ctx context.Context, t team.Team, a team.Agent, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	home := "check." + rand.Text()
	defer removeHome(home)
	env := tools.Env{Dir: dir, Sandbox: tools.SandboxMode(t.Sandbox), Caches: t.Caches, PassEnv: a.Env, Secrets: SecretsOf(t)}
	p, err := startAssistant(ctx, run.Rules{Team: t, Agent: a}, env, home, acp.Config{})
	if err != nil {
		return "", secret.Of(env.Secrets...).Error(err)
	}
	p.Finish()
	return p.Title, nil
}

func homes() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "baton", "homes"), err
}

func giveHome(name string, program *tools.Stream, env *tools.Env) error {
	dir, err := homes()
	if err != nil {
		return err
	}
	users, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir) // there may be none yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > homesKept {
			removeHome(entry.Name())
		}
	}
	home := filepath.Join(dir, name)
	variables, err := assistant.MakeHome(home, users)
	self, _ := os.Executable() // only a bridge to its tools needs that, and then reports it
	program.Variables, program.Reads = append(program.Variables, variables...), []string{users, self}
	env.Caches = append(slices.Clip(env.Caches), home)
	return err
}

func removeHome(name string) {
	if dir, err := homes(); err == nil {
		scratch.RemoveTree(filepath.Join(dir, name))
	}
}
