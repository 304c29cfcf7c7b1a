package tools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/tools"
)

type args map[string]any

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var builtins = must(tools.NewRegistry(tools.Builtins()...))

func request(env tools.Env, name string, a args) tools.Call {
	return tools.Call{ID: "c1", Name: name, Arguments: must(json.Marshal(a)), Env: env}
}

// call runs a built-in and, like the runtime, remembers what it has seen.
func call(env tools.Env, name string, a args) tools.Result {
	r := builtins.Call(context.Background(), request(env, name, a))
	if env.Seen != nil {
		for path, hash := range r.Effects.Seen {
			env.Seen[path] = hash
		}
	}
	return r
}

func shell(env tools.Env, command string) tools.Result {
	return call(env, "run_command", args{"command": command})
}

func wantText(t *testing.T, r tools.Result, text string) {
	t.Helper()
	if !r.Success || r.Text != text {
		t.Errorf("%s: got %.300q, error %q; want %.300q", r.Name, r.Text, r.Error, text)
	}
}

func wantSuccess(t *testing.T, r tools.Result) {
	t.Helper()
	if !r.Success {
		t.Errorf("%s: %s\n%s", r.Name, r.Error, r.Text)
	}
}

func wantError(t *testing.T, r tools.Result, part string) {
	t.Helper()
	if r.Success || !strings.Contains(r.Error, part) {
		t.Errorf("%s: got %.300q, error %q; want an error with %q", r.Name, r.Text, r.Error, part)
	}
}

func wantUnknown(t *testing.T, r tools.Result) {
	t.Helper()
	if wantError(t, r, "outcome is unknown"); !r.Unknown {
		t.Errorf("%s: the result is not marked unknown: %s", r.Name, r.Error)
	}
}

// workspace makes a folder with files, given as name, content, name, content...
func workspace(t *testing.T, files ...string) tools.Env {
	t.Helper()
	env := tools.Env{Dir: t.TempDir(), Sandbox: tools.SandboxOff}
	for i := 0; i < len(files); i += 2 {
		put(t, env, files[i], files[i+1])
	}
	return env
}

func put(t *testing.T, env tools.Env, name, content string) {
	t.Helper()
	WriteFile(t, env.Dir, name, content)
}

func wantFile(t *testing.T, env tools.Env, name, content string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(env.Dir, name)); err != nil || string(got) != content {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, content)
	}
}

func exists(env tools.Env, name string) bool {
	_, err := os.Lstat(filepath.Join(env.Dir, name))
	return err == nil
}

// policy refuses writes below its read-only folders, but allows appends.
type policy struct{ readOnly, except []string }

func (p policy) CheckWrite(_ context.Context, path string, appending bool) error {
	for _, folder := range p.readOnly {
		if strings.HasPrefix(path, folder+"/") && !appending {
			return fmt.Errorf("%s belongs to another agent", path)
		}
	}
	return nil
}

func (p policy) Protected(context.Context) (readOnly, except []string, err error) {
	return p.readOnly, p.except, nil
}
