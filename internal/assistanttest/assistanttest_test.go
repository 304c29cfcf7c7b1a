package assistanttest

import (
	"os"
	"testing"

	"example.com/baton/internal/testkit"
)

func TestRealAssistantsFollowTheScript(t *testing.T) {
	for program, args := range map[string][]string{
		"claude":   {"--allowedTools=Write,Bash", "-p"},
		"codex":    {"exec", "--sandbox", "danger-full-access"},
		"gemini":   {"--approval-mode", "yolo", "-p"},
		"opencode": {"run"},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			Run(t, nil, []string{program}, func(w *World) {
				w.Model.Script(Write(w.Path("a.txt"), "one\ntwo\n"), Shell("cp a.txt b.txt"), Say("Both are there."))
				testkit.Contains(t, w.Must(program, append(args, "Make two files.")...), "Both are there.")
				testkit.Contains(t, w.Model.Last(), "Make two files.")
				testkit.Equal(t, "b.txt", string(testkit.Must(os.ReadFile(w.Path("b.txt")))(t)), "one\ntwo\n")
			})
		})
	}
}
