package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "example.com/baton/internal/testkit"
)

// serveAssistant starts `baton mcp` for an assistant named "other", and returns a function that calls its tools.
func serveAssistant(t *testing.T, server *exec.Cmd) func(tool, arguments string) string {
	session := Must(mcp.NewClient(&mcp.Implementation{Name: "other"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil))(t)
	t.Cleanup(func() { _ = session.Close() })
	return func(tool, arguments string) string {
		t.Helper()
		result := Must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}))(t)
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			t.Fatalf("%s: %s", tool, text)
		}
		return text
	}
}

// laptop is a repository, a fresh home, and a PATH of baton and git alone.
type laptop struct {
	t               *testing.T
	home, repo, bin string
}

func newLaptop(t *testing.T) laptop {
	t.Parallel()
	l := laptop{t, t.TempDir(), Must(filepath.EvalSymlinks(t.TempDir()))(t), t.TempDir()}
	for _, program := range []string{"baton", "git"} {
		NoError(t, os.Symlink(Must(exec.LookPath(program))(t), filepath.Join(l.bin, program)))
	}
	WriteFile(t, l.repo, "README.md", "A shop.\n")
	l.run(0, "", "git", "init", "-q", "-b", "main")
	l.run(0, "", "git", "add", ".")
	l.run(0, "", "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Start")
	return l
}

func (l laptop) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(l.bin, program), args...)
	cmd.Dir, cmd.Env = l.repo, []string{"HOME=" + l.home, "PATH=" + l.bin, "GIT_CONFIG_NOSYSTEM=1", promptExit}
	return cmd
}

func (l laptop) run(status int, input, program string, args ...string) string {
	l.t.Helper()
	var cmd *exec.Cmd
	var out []byte
	// A busy machine can take longer than a hook waits.
	Eventually(l.t, "an answer in time", func() bool {
		cmd = l.command(program, args...)
		cmd.Stdin = strings.NewReader(input)
		out, _ = cmd.CombinedOutput()
		return !strings.Contains(string(out), "the hook gave up")
	})
	if got := cmd.ProcessState.ExitCode(); got != status {
		l.t.Fatalf("%s %q exits with %d, want %d:\n%s", program, args, got, status, out)
	}
	return string(out)
}

func (l laptop) hook(status int, name, event, more string) string {
	l.t.Helper()
	return l.run(status, fmt.Sprintf(`{"hook_event_name": %q, "cwd": %q%s}`, event, l.repo, more), "baton", "hook", name)
}

// codexSession records a session in which the person said one thing.
func (l laptop) codexSession(id, dir, request string) string {
	return WriteFile(l.t, l.home, ".codex/sessions/2027/01/05/rollout-"+id+".jsonl", fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"cwd":%q}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[{"text":%q}]}}}
`, id, dir, request))
}

func TestSetupFindsAssistantsRepeatsAndRemoves(t *testing.T) {
	l := newLaptop(t)
	Contains(t, l.run(2, "", "baton", "setup"), "found no coding assistant")
	Contains(t, l.run(2, "", "baton", "setup", "clod"), "claude, codex, gemini, opencode")
	NoError(t, os.WriteFile(filepath.Join(l.bin, "codex"), nil, 0o755))
	Contains(t, l.run(0, "", "baton", "setup", "--dry-run"), "create .codex/hooks.json", "+[mcp_servers.baton]")
	Equal(t, "changes after a dry run", l.run(0, "", "git", "status", "--short"), "")

	Contains(t, l.run(0, "", "baton", "setup"), "/hooks")
	Contains(t, l.run(0, "", "baton", "setup", "Codex"), "set up already")
	broken := WriteFile(t, l.repo, ".gemini/settings.json", `{"hooks": `)
	Contains(t, l.run(2, "", "baton", "setup", "claude", "gemini"), "nothing was changed", ".gemini/settings.json", "line 1")
	NoError(t, os.Remove(broken))
	Equal(t, "changes", l.run(0, "", "git", "status", "--short"), "?? .codex/\n")
	l.run(0, "", "baton", "setup", "claude", "gemini", "opencode")
	l.run(0, "", "baton", "setup", "--remove")
	Equal(t, "what is left", len(Must(os.ReadDir(l.repo))(t)), len([]string{".git", "README.md"}))

	WriteFile(t, l.repo, ".claude/settings.json", `{"hooks": {"SessionStart": [{"hooks": [{"command": "baton mcp hook"}]}]}}`)
	Contains(t, l.run(0, "", "baton", "setup", "claude"), "given the handoff twice")
}

func TestHooksSaveAndNeverBlockByMistake(t *testing.T) {
	l := newLaptop(t)
	write := `, "tool_name": "Write", "tool_input": {"file_path": "a.txt"}`
	Equal(t, "output", l.hook(0, "claude", "SessionStart", "")+l.hook(0, "claude", "PreToolUse", write)+l.hook(0, "claude", "Unheard", ""), "")
	Equal(t, "files made", l.run(0, "", "git", "status", "--short", "--ignored"), "")
	l.run(1, "not JSON", "baton", "hook", "claude")
	l.run(1, "{}", "baton", "hook", "nobody")
	l.run(1, "{}", "baton", "hook", "claude", "--unheard-of")

	path := WriteFile(t, l.home, "chat.jsonl", `{"id":"1","type":"user","content":"Add an invoice export"}`)
	l.hook(0, "gemini", "AfterAgent", fmt.Sprintf(`, "transcript_path": %q, "prompt_response": "Begun."`, path))
	Eventually(t, "the save", func() bool { return strings.Contains(l.hook(0, "claude", "SessionStart", ""), "Begun.") })
	Equal(t, "what Codex's own thread is told", l.hook(0, "codex", "SessionStart", `, "transcript_path": null`), "")
	Lacks(t, l.hook(0, "claude", "SessionStart", `, "source": "clear"`), "Begun.")
	l.hook(0, "claude", "PreToolUse", write) // nobody serves the bus

	l.codexSession("killed", l.repo, "Continue, and never round the totals")
	Contains(t, l.hook(0, "claude", "SessionStart", ""), `"additionalContext"`, "Add an invoice export", "never round the totals")

	// A model that starts anew drops nothing that the hooks saved.
	call := serveAssistant(t, l.command("baton", "mcp"))
	call("handoff", `{"fresh": true, "task": "Fix the login", "summary": "Begun too"}`)
	l.hook(0, "gemini", "SessionEnd", fmt.Sprintf(`, "transcript_path": %q, "prompt_response": "Begun."`, path))
	Contains(t, call("list", `{}`), `"main@`, "Add an invoice export")
	Lacks(t, call("resume", `{}`), "invoice")
}

func TestTheGuardRefusesOnlyWhatOthersHold(t *testing.T) {
	l := newLaptop(t)
	receipt := serveAssistant(t, l.command("baton", "mcp"))("claim", `{"paths": ["src"]}`)
	NoError(t, os.Mkdir(filepath.Join(l.repo, "src"), 0o755))
	NoError(t, os.Symlink("src", filepath.Join(l.repo, "link")))
	write := func(path string) string {
		return fmt.Sprintf(`, "tool_name": "Write", "tool_input": {"file_path": %q}`, path)
	}
	Contains(t, l.hook(2, "claude", "PreToolUse", write(filepath.Join(l.repo, "link/new/a.go"))), "src/new/a.go is held by other")
	l.hook(2, "codex", "PreToolUse", `, "tool_name": "apply_patch", "tool_input": {"command": "*** Update File: a.go\n*** Move to: src/a.go"}`)
	l.hook(0, "claude", "PreToolUse", write("source.go"))
	l.hook(0, "claude", "PreToolUse", `, "tool_name": "Read", "tool_input": {"file_path": "src/a.go"}`)
	l.hook(0, "claude", "PreToolUse", write("src/a.go")+fmt.Sprintf(`, "transcript_path": %q`, WriteFile(t, l.home, "own.jsonl", receipt)))
}

func TestPickupNeedsNoSetUp(t *testing.T) {
	l := newLaptop(t)
	Contains(t, l.run(1, "", "baton", "pickup"), "found no session", ".codex")
	l.codexSession("ours", l.repo, "Add an invoice export; $(touch oops)")
	l.codexSession("theirs", t.TempDir(), "Another repository's task")
	l.codexSession("empty", l.repo, "")
	Contains(t, l.run(0, "", "baton", "pickup"), "Codex session", "Task: Add an invoice export")
	Contains(t, l.run(0, "", "baton", "show", "main"), "Add an invoice export")
	l.run(1, "", "baton", "pickup", "--from", "claude")

	Contains(t, l.run(2, "", "baton", "pickup", "--with", "gemini"), "npm install -g @google/gemini-cli")
	NoError(t, os.WriteFile(filepath.Join(l.bin, "gemini"), []byte("#!/bin/sh\nprintf '%s|' \"$@\"\n"), 0o755))
	Contains(t, l.run(0, "", "baton", "pickup", "--with", "gemini"), "--prompt-interactive|Carry on", "$(touch oops)")
}

func TestPickupFollowsTheWorkAcrossSessions(t *testing.T) {
	l := newLaptop(t)
	for i, request := range []string{"Fix the login page", "Export the invoices", "Continue, and never round", "go on"} {
		when := time.Now().Add(time.Duration(i-5) * time.Hour)
		NoError(t, os.Chtimes(l.codexSession(fmt.Sprint(i), l.repo, request), when, when))
	}
	prompt := l.run(0, "", "baton", "pickup")
	Contains(t, prompt, "Task: Export the invoices", "never round")
	Lacks(t, prompt, "login", "set aside")

	l.run(0, `{"hook_event_name": "Stop", "messages": [{"info": {"sessionID": "o", "role": "user"}, "parts": [{"type": "text", "text": "Upgrade the router"}]}]}`,
		"baton", "hook", "opencode", "--wait")
	Contains(t, l.run(0, "", "baton", "pickup"), "Task: Upgrade the router")
	Contains(t, l.run(0, "", "baton", "pickup", "--from", "codex"), "Task: Export the invoices")
}

func TestResumeReportsChangesToAnyFile(t *testing.T) {
	l := newLaptop(t)
	call := serveAssistant(t, l.command("baton", "mcp"))
	commit := func() {
		l.run(0, "", "git", "add", ".")
		l.run(0, "", "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "More")
	}
	write := func(content string, names ...string) {
		for _, name := range names {
			WriteFile(t, l.repo, name, content)
		}
	}
	write("one", "edited", "reverted", "twice", "deleted", "committed", "same")
	commit()
	write("two", "reverted", "twice", "same")
	call("handoff", `{"summary": "Half done"}`)
	Lacks(t, call("resume", `{}`), "differs")

	write("one", "reverted")
	write("three", "committed")
	commit()
	write("three", "edited", "twice")
	NoError(t, os.Remove(filepath.Join(l.repo, "deleted")))
	text := call("resume", `{}`)
	Contains(t, text, "edited has changed", "reverted has changed", "twice has changed", "committed has changed", "deleted is gone")
	Lacks(t, text, "same has", "README")
}
