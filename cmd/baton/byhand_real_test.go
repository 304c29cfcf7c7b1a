package main

import (
	"os"
	"testing"

	at "example.com/baton/internal/assistanttest"
	. "example.com/baton/internal/testkit"
)

// unattended are the arguments with which each assistant takes a prompt and asks nobody.
var unattended = map[string][]string{
	"claude":   {"--allowedTools=Write,Bash,mcp__baton", "-p"},
	"codex":    {"exec", "--sandbox", "danger-full-access"},
	"gemini":   {"--approval-mode", "yolo", "-p"},
	"opencode": {"run"},
}

// prompt runs an assistant through a script, and returns the first request that its model got.
func prompt(t *testing.T, w *at.World, program, text string, steps ...at.Step) string {
	t.Helper()
	before := len(w.Model.Requests())
	w.Model.Script(steps...)
	out, err := w.Command(program, append(unattended[program], text)...).CombinedOutput()
	if len(w.Model.Requests()) == before {
		t.Fatalf("%s asked its model nothing: %v\n%s", program, err, out)
	}
	return w.Model.Requests()[before]
}

func TestRealClaudeMeetsItsLimitAndCodexFinishes(t *testing.T) {
	t.Parallel()
	at.Run(t, nil, []string{"claude", "codex"}, func(w *at.World) {
		w.Must("baton", "setup", "claude", "codex")
		w.TrustCodexHooks()
		prompt(t, w, "claude", "Add an invoice export. Never round the totals.",
			at.Baton("note", map[string]any{"decisions": []map[string]string{{"decision": "Separate with semicolons"}}}),
			at.Write(w.Path("export.py"), "SEPARATOR = ';'\n"),
			at.Shell("echo no header row; exit 3"),
			at.Limit())
		Eventually(t, "Claude Code's hook saves", func() bool { return shows(w, "cut off") })

		told := prompt(t, w, "codex", "Go on.", at.Shell("echo HEADER = True >> export.py"), at.Say("The header row is written."))
		Contains(t, told, "Never round the totals", "Separate with semicolons", "wrote export.py", "no header row", "exit code 3", "429")
		Equal(t, "export.py", string(Must(os.ReadFile(w.Path("export.py")))(t)), "SEPARATOR = ';'\nHEADER = True\n")
		Eventually(t, "Codex's hook saves", func() bool { return shows(w, "The header row is written.") })
		Contains(t, w.Must("baton", "show", "main"), "Add an invoice export", "Separate with semicolons")

		// And back, from a limit at which Codex tells no hook why it stopped.
		prompt(t, w, "codex", "Continue, and write dates as ISO 8601.", at.Write(w.Path("dates.py"), "ISO = True\n"), at.Limit())
		Contains(t, prompt(t, w, "claude", "Go on."), "Never round the totals", "ISO 8601", "wrote dates.py", "Codex was cut off")
	})
}

func shows(w *at.World, text string) bool {
	return w.Command("sh", "-c", `baton show main --json | grep -qF "$0"`, text).Run() == nil
}

func TestRealPickupStartsCodexOnClaudesWork(t *testing.T) {
	t.Parallel()
	at.Run(t, nil, []string{"claude", "codex"}, func(w *at.World) {
		prompt(t, w, "claude", "Add an invoice export. Never round the totals.", at.Write(w.Path("export.py"), "pass\n"), at.Limit())
		w.Model.Script(at.Say("The export is complete."))
		w.Must("baton", append([]string{"pickup", "--with", "codex", "--"}, unattended["codex"]...)...)
		Contains(t, w.Model.Last(), "Never round the totals", "wrote export.py", "429")
		Contains(t, w.Must("baton", "pickup"), "Codex session", "Task: Add an invoice export", "The export is complete.")
	})
}

func TestRealHooksOfEachAssistant(t *testing.T) {
	for program := range unattended {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			at.Run(t, nil, []string{program}, func(w *at.World) {
				NoError(t, os.Setenv("npm_config_offline", "true")) // opencode would wait for a registry
				w.Must("baton", "setup", program)
				if program == "codex" {
					w.TrustCodexHooks()
					settings := string(Must(os.ReadFile(w.Path(".codex/config.toml")))(t))
					WriteFile(t, w.Project, ".codex/config.toml", settings+"default_tools_approval_mode = \"approve\"\n")
				}
				other := serveAssistant(t, w.Command("baton", "mcp", "--lease", "10m"))
				other("claim", `{"paths": ["theirs"]}`)
				other("handoff", `{"task": "Add an invoice export", "summary": "Nothing is written yet", "constraints": ["Never round the totals"]}`)

				told := prompt(t, w, program, "Go on, with tabs between the columns.",
					at.Baton("claim", map[string]any{"paths": []string{"mine.txt"}}),
					at.Write(w.Path("mine.txt"), "mine\n"),
					at.Write(w.Path("theirs/a.txt"), "mine too\n"),
					at.Shell("echo two rows differ; exit 4"),
					at.Say("One file is written."))
				Contains(t, told, "Never round the totals")
				Contains(t, w.Model.Last(), "You hold mine.txt", "theirs/a.txt is held by other")
				if _, err := os.Stat(w.Path("theirs/a.txt")); err == nil {
					t.Error("a path that another holds was written")
				}
				Eventually(t, "the hook saves", func() bool { return shows(w, "One file is written.") })
				resumed := other("resume", `{}`)
				Contains(t, resumed, "Never round the totals", "tabs between the columns", "wrote mine.txt", "exit code 4", "two rows differ")
				Lacks(t, resumed, "wrote theirs", "Baton has saved work")
				t.Log(resumed)
			})
		})
	}
}
