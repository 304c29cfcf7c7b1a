//go:build unix

package tools_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
)

func needGit(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

func TestCommandsWaitForNobody(t *testing.T) {
	needGit(t)
	env := workspace(t, "person", "#!/bin/sh\ntouch asked\n")
	person := filepath.Join(env.Dir, "person")
	NoError(t, os.Chmod(person, 0o755))
	for _, name := range []string{"EDITOR", "VISUAL", "GIT_EDITOR", "GIT_ASKPASS", "SSH_ASKPASS", "PAGER"} {
		t.Setenv(name, person)
	}
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer locked.Close()
	wantSuccess(t, shell(env, "git init -q && git config user.name A && git config user.email a@example.com && git config sequence.editor "+person))

	for command, want := range map[string]string{
		"git commit --allow-empty": "empty commit message",
		"git commit --allow-empty -qm one && git commit --allow-empty --amend && git rebase -i --root": "rebased",
		"git -c http.proxy= ls-remote " + locked.URL:                                                   "prompts disabled",
		"printenv PAGER; read answer || echo no answer":                                                "cat\nno answer",
	} {
		if r := shell(env, "export LC_ALL=C; "+command); !strings.Contains(r.Text, want) {
			t.Errorf("%s: got %q, error %q", command, r.Text, r.Error)
		}
	}
	if exists(env, "asked") {
		t.Error("a command turned to a person")
	}
	env.PassEnv = []string{"GIT_ASKPASS"}
	wantText(t, shell(env, "printenv GIT_ASKPASS"), person+"\n")
}

func TestVimDoesItsCommandsAndWaitsForNobody(t *testing.T) {
	if _, err := exec.LookPath("vim"); err != nil {
		t.Skip("vim is not installed")
	}
	t.Setenv("HOME", t.TempDir())
	env := workspace(t, "f", "old\n")
	wantText(t, shell(env, "vim --not-a-term f >/dev/null 2>&1; echo $?"), "1\n")
	wantSuccess(t, shell(env, "vim --not-a-term -c s/old/new/ -c wq f"))
	wantFile(t, env, "f", "new\n")
}
