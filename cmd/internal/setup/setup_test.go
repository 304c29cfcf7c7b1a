package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"example.com/baton/internal/assistant"
	. "example.com/baton/internal/testkit"
)

func apply(t *testing.T, root, name string, remove bool) int {
	t.Helper()
	changes := Must(Plan(root, Must(assistant.Named(name))(t), remove))(t)
	for _, c := range changes {
		NoError(t, c.Apply())
	}
	return len(changes)
}

func folder(t *testing.T) string { return Must(filepath.EvalSymlinks(t.TempDir()))(t) }

func TestRemovingGivesBackEachByte(t *testing.T) {
	for _, c := range []struct{ assistant, path, text string }{
		{"claude", ".mcp.json", `{"mcpServers":{"tracker":{"command":"t","n":1.50}}}`},
		{"claude", ".claude/settings.json", "{\n\t\"z\": 1,\n\t\"hooks\": {\n\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"a && b\"}]}]\n\t}\n}\n"},
		{"claude", ".claude/settings.json", "\ufeff{\r\n    \"model\": \"large\"\r\n}\r\n"},
		{"gemini", ".gemini/settings.json", "// ours\n{\n  \"theme\": \"dark\" // why\n  /* more */\n}\n"},
		{"codex", ".codex/config.toml", "# ours\nmodel = \"large\"\n\n[mcp_servers.tracker]\ncommand = \"t\"\n"},
		{"codex", ".codex/config.toml", "model = \"large\""},
		{"opencode", "opencode.jsonc", "{\n  // ours\n  \"model\": \"large\",\n}\n"},
	} {
		root := folder(t)
		path := WriteFile(t, root, c.path, c.text)
		NoError(t, os.Chmod(path, 0o600))
		read := func() string { return string(Must(os.ReadFile(path))(t)) }
		apply(t, root, c.assistant, false)
		Contains(t, read(), "baton")
		if strings.Contains(c.path, ".json") {
			value := Must(hujson.Parse([]byte(strings.TrimPrefix(read(), "\ufeff"))))(t)
			Equal(t, "plain JSON", value.IsStandard(), !strings.Contains(c.text, "//"))
		}
		Equal(t, "changes the second time", apply(t, root, c.assistant, false), 0)
		apply(t, root, c.assistant, true)
		Equal(t, c.path, read(), c.text)
		Equal(t, "mode", Must(os.Stat(path))(t).Mode().Perm(), 0o600)
		Equal(t, "entries left", len(Must(os.ReadDir(root))(t)), 1)
	}
}

func TestACommentStaysOnItsLine(t *testing.T) {
	root := folder(t)
	text := "{\n  /* ours */ \"mcpServers\": {\n    \"t\": {}, // tracker\n  },\n  \"hooks\": {\"Stop\": [] /* none */\n  } // last\n}\n"
	path := WriteFile(t, root, ".gemini/settings.json", text)
	apply(t, root, "gemini", false)
	Contains(t, string(Must(os.ReadFile(path))(t)), "{}, // tracker\n    \"baton\"", "[], /* none */\n")
	apply(t, root, "gemini", true)
	Equal(t, "settings", string(Must(os.ReadFile(path))(t)), text)
}

func TestWhatThePersonWroteStays(t *testing.T) {
	for _, c := range []struct{ assistant, path, text string }{
		{"claude", ".mcp.json", `{"mcpServers": {"baton": {"command": "/opt/baton", "args": ["mcp", "--lease", "1m"]}}}`},
		{"claude", ".mcp.json", `{"mcpServers": {"baton": {"command": "baton", "args": ["mcp"]}}}`},
		{"codex", ".codex/config.toml", "mcp_servers.baton.command = \"/opt/baton\"\n"},
		{"codex", ".codex/config.toml", codexServer + "enabled = false\n"},
	} {
		root := folder(t)
		path := WriteFile(t, root, c.path, c.text)
		for _, remove := range []bool{false, true} {
			apply(t, root, c.assistant, remove)
			Equal(t, c.path, string(Must(os.ReadFile(path))(t)), c.text)
		}
	}
	root := folder(t)
	path := WriteFile(t, root, ".codex/hooks.json", `{"hooks": {"Stop": [{"hooks": [{"command": "baton hook codex"},{"command": "beep"}]}]}}`)
	apply(t, root, "codex", true)
	Equal(t, "hooks", string(Must(os.ReadFile(path))(t)), `{"hooks": {"Stop": [{"hooks": [{"command": "beep"}]}]}}`)
}

func TestSettingsThatCannotBeChangedAreNamed(t *testing.T) {
	for _, c := range []struct{ assistant, path, text, want string }{
		{"claude", ".mcp.json", `[]`, "not a JSON object"},
		{"claude", ".claude/settings.json", `{"hooks": {"Stop": "beep"}}`, "hooks.Stop is not a list"},
		{"codex", ".codex/config.toml", "model = ", "toml"},
		{"codex", ".codex/config.toml", "mcp_servers = {}\n", "as tables"},
		{"opencode", ".opencode/plugins/baton.js", "export {}", "not Baton's"},
	} {
		root := folder(t)
		WriteFile(t, root, c.path, c.text)
		if _, err := Plan(root, Must(assistant.Named(c.assistant))(t), false); err == nil {
			t.Errorf("%s is accepted", c.text)
		} else {
			Contains(t, err.Error(), c.path, c.want)
		}
	}
	root := folder(t)
	NoError(t, os.Symlink(t.TempDir(), filepath.Join(root, ".claude")))
	if _, err := Plan(root, assistant.All[0], false); err == nil {
		t.Error("a link out of the repository is followed")
	}
}
