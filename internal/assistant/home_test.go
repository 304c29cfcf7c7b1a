//go:build unix

package assistant

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/baton/internal/testkit"
)

func TestAHomeLinksToSettingsAndNotToConversations(t *testing.T) {
	users, moved, home := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "home")
	for _, variable := range movedBy {
		t.Setenv(variable, "")
	}
	t.Setenv("GEMINI_CLI_HOME", "")
	t.Setenv("CODEX_HOME", moved)
	for _, name := range []string{".gitconfig", ".claude.json", ".claude/settings.json", ".claude/projects/a.jsonl", ".config/gh/hosts.yml"} {
		testkit.WriteFile(t, users, name, "the user's")
	}
	testkit.WriteFile(t, moved, "config.toml", "moved")
	variables := testkit.Must(MakeHome(home, users))(t)

	for name, want := range map[string]string{
		".gitconfig": "link", ".claude/settings.json": "link", ".config/gh": "link", ".codex/config.toml": "link",
		".claude.json": "own", ".claude": "own", ".local/share/opencode": "own", ".claude/projects": "none",
	} {
		got := "own"
		if info, err := os.Lstat(filepath.Join(home, name)); err != nil {
			got = "none"
		} else if info.Mode()&os.ModeSymlink != 0 {
			got = "link"
		}
		testkit.Equal(t, name, got, want)
	}
	testkit.Equal(t, "CODEX_HOME follows", slices.Contains(variables, "CODEX_HOME="+filepath.Join(home, ".codex")), true)

	// A program can put a link to anywhere in its home, so nothing is written there again.
	elsewhere := t.TempDir()
	testkit.NoError(t, os.RemoveAll(filepath.Join(home, ".claude")))
	testkit.NoError(t, os.Symlink(elsewhere, filepath.Join(home, ".claude")))
	testkit.Must(MakeHome(home, users))(t)
	testkit.Equal(t, "files elsewhere", len(testkit.Must(os.ReadDir(elsewhere))(t)), 0)
}
