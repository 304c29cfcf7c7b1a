//go:build unix

package tools_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/tools"
)

// inBothModes runs test without the sandbox and, if there is one, in it.
func inBothModes(t *testing.T, test func(*testing.T, tools.Env)) {
	t.Run("plain", func(t *testing.T) { test(t, workspace(t)) })
	t.Run("sandboxed", func(t *testing.T) { test(t, sandboxed(t)) })
}

func sandboxed(t *testing.T, files ...string) tools.Env {
	t.Helper()
	if err := tools.SandboxAvailable(); err != nil {
		t.Skip(err)
	}
	env := workspace(t, files...)
	env.Sandbox = tools.SandboxRequired
	return env
}

func TestRunCommand(t *testing.T) {
	inBothModes(t, func(t *testing.T, env tools.Env) {
		put(t, env, "sub/a.txt", "hello\n")
		wantText(t, call(env, "run_command", args{"command": "cat a.txt", "cwd": "sub"}), "hello\n")
		wantText(t, shell(env, "cat"), "(no output)")
		wantError(t, call(env, "run_command", args{"command": "true", "cwd": ".."}), "outside the workspace")
		wantError(t, call(env, "run_command", args{"command": "true", "cwd": "sub/a.txt"}), "not a folder")
		wantError(t, shell(env, " "), "Invalid arguments")
		wantError(t, shell(env, "kill -9 $$"), "exit code 137")

		const failing = "echo out; echo err >&2; exit 3"
		r := shell(env, failing)
		wantError(t, r, "Tool 'run_command' failed: exit code 3")
		want := tools.CommandRun{Command: failing, Cwd: ".", ExitCode: 3, Stdout: "out\n", Stderr: "err\n"}
		var value tools.CommandRun
		NoError(t, json.Unmarshal(r.Value, &value))
		if *r.Effects.Command != want || value != want || r.Text != "out\n[stderr]\nerr\n" {
			t.Errorf("got %+v, value %s, text %q", r.Effects.Command, r.Value, r.Text)
		}
	})
}

func TestRunCommandAsksTheGuard(t *testing.T) {
	env := workspace(t)
	const opaque = `say=echo; $say hello` // harmless, but the guard cannot know
	r := shell(env, opaque)
	if !strings.HasPrefix(r.Error, "unsafe command blocked: ") || !strings.Contains(string(must(json.Marshal(r))), `"unsafe":true`) {
		t.Errorf("got %+v", r)
	}
	if _, err := builtins.Preview(t.Context(), request(env, "run_command", args{"command": opaque})); err == nil || err.Error() != r.Error {
		t.Errorf("preview: %v", err)
	}
	env.AllowCommands = []string{opaque}
	wantText(t, shell(env, opaque), "hello\n")
}

func TestLargeOutputComesBackWhole(t *testing.T) {
	run, err := tools.RunProgram(t.Context(), workspace(t), []string{"head", "-c", "17000000", "/dev/zero"}, nil)
	if err != nil || len(run.Stdout) != 17_000_000 {
		t.Errorf("got %d bytes, %v", len(run.Stdout), err)
	}
}

func TestCommandsGetNoSecrets(t *testing.T) {
	withheld := map[string]string{
		"OPENAI_API_KEY": "v1", "BATON_TOKEN": "v2", "NATS_URL": "v3", "PGPASSWORD": "v4", "AWS_SECRET_ACCESS_KEY": "v5",
		"STORE": "postgres://me:v6@db/x", "ODD_NAME": "Bearer made-up-secret", "SHORT": "abc", "npm_config__authToken": "v7",
	}
	kept := map[string]string{"NPM_TOKEN": "passed", "KEYBOARD": "abcd", "GIT_AUTHOR_NAME": "Ada", "TOKENIZERS_PARALLELISM": "false"}
	for _, variables := range []map[string]string{withheld, kept} {
		for name, value := range variables {
			t.Setenv(name, value)
		}
	}
	inBothModes(t, func(t *testing.T, env tools.Env) {
		env.PassEnv, env.Secrets = []string{"NPM_TOKEN"}, []string{"made-up-secret", "abc", ""}
		text := "\n" + shell(env, "env").Text
		for name := range withheld {
			if strings.Contains(text, "\n"+name+"=") {
				t.Errorf("%s got through", name)
			}
		}
		for name, value := range kept {
			if !strings.Contains(text, "\n"+name+"="+value+"\n") {
				t.Errorf("%s is missing", name)
			}
		}

		put(t, env, ".env", "KEY=made-up-secret")
		r := shell(env, "cat .env")
		wantText(t, r, "KEY=[redacted]")
		if all := string(r.Value) + r.Effects.Command.Stdout; strings.Contains(all, "made-up") {
			t.Errorf("the secret is in %s", all)
		}
	})
}

func TestRunProgram(t *testing.T) {
	inBothModes(t, func(t *testing.T, env tools.Env) {
		script := []byte("#!/bin/sh\ncat; echo \"$1\" >&2; exit 4\n")
		elsewhere := filepath.Join(t.TempDir(), "check.sh")
		for _, program := range []string{filepath.Join(env.Dir, "check.sh"), elsewhere} {
			NoError(t, os.WriteFile(program, script, 0o755))
		}
		for _, program := range []string{"./check.sh", elsewhere} {
			run, err := tools.RunProgram(t.Context(), env, []string{program, "$two words"}, []byte("state"))
			want := tools.CommandRun{Command: program + " '$two words'", Cwd: ".", ExitCode: 4, Stdout: "state", Stderr: "$two words\n"}
			if err != nil || run != want {
				t.Errorf("got %+v, %v", run, err)
			}
		}
		if run, err := tools.RunProgram(t.Context(), env, []string{"true"}, make([]byte, 1<<20)); err != nil || run.ExitCode != 0 {
			t.Errorf("a program that leaves its input unread: %+v, %v", run, err)
		}
		if _, err := tools.RunProgram(t.Context(), env, []string{"./missing.sh"}, nil); err == nil || !strings.Contains(err.Error(), "cannot run ./missing.sh") {
			t.Errorf("a missing program: %v", err)
		}
		env.Timeout = 50 * time.Millisecond
		if _, err := tools.RunProgram(t.Context(), env, []string{"sleep", "600"}, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a slow program: %v", err)
		}
		wantError(t, shell(env, "sleep 600"), "timed out after 50ms")
	})
}

func TestUnknownSandboxModeRunsNothing(t *testing.T) {
	env := workspace(t)
	env.Sandbox = "strict"
	wantError(t, shell(env, "true"), `unknown sandbox mode "strict"`)
}
