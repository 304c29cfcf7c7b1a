package setup

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/baton/internal/assistant"
)

// Afterwards says what an assistant still wants of the person.
var Afterwards = map[string]string{
	assistant.Claude:   "Claude Code asks you to approve the server when it next starts.",
	assistant.Codex:    "Codex skips the hooks until you trust them: start it here, trust the folder, and enter /hooks.",
	assistant.Gemini:   "Gemini CLI uses these settings only in a folder that you trust.",
	assistant.OpenCode: "opencode loads the plugin when it next starts.",
}

func partsOf(root string, a assistant.Assistant) []part {
	// The type tells this entry from the one that the manual has people write, which is not Baton's to remove.
	const server = `{"type": "stdio", "command": "baton", "args": ["mcp"]}`
	// Baton keeps to limits of its own. These are the assistant's, in seconds: Codex allows no more at the end of a session.
	const limit, endLimit = 10, 3
	command := "baton hook " + a.Name
	on := func(event, matcher string, timeout int) setting { return hook{event, matcher, command, timeout} }
	switch a.Name {
	case assistant.Claude:
		return []part{
			inJSON(".mcp.json", entry{"mcpServers", server}),
			inJSON(".claude/settings.json", on("SessionStart", "", limit), on("PreToolUse", "Write|Edit|MultiEdit|NotebookEdit", limit),
				on("PreCompact", "", limit), on("Stop", "", limit), on("StopFailure", "", limit), on("SessionEnd", "", endLimit)),
		}
	case assistant.Codex:
		return []part{
			{".codex/config.toml", addCodexServer, removeCodexServer},
			inJSON(".codex/hooks.json", on("SessionStart", "", limit), on("PreToolUse", "apply_patch|Bash", limit),
				on("PreCompact", "", limit), on("Stop", "", limit), on("SessionEnd", "", endLimit)),
		}
	case assistant.Gemini:
		// No PreCompress: it fires before every call of the model, and the transcript outlasts a compaction.
		const second = 1000
		return []part{inJSON(".gemini/settings.json", entry{"mcpServers", server}, on("SessionStart", "", limit*second),
			on("BeforeTool", "write_file|replace", limit*second), on("AfterAgent", "", limit*second), on("SessionEnd", "", endLimit*second))}
	}
	settings := "opencode.json"
	if exists(root, "opencode.jsonc") {
		settings = "opencode.jsonc"
	}
	return []part{
		inJSON(settings, entry{"mcp", `{"type": "local", "command": ["baton", "mcp"]}`}),
		{".opencode/plugins/baton.js", addPlugin, removePlugin},
	}
}

// Codex gives a server only the variables that it names, and the server must meet the hooks on one bus.
const codexServer = `[mcp_servers.baton]
command = "baton"
args = ["mcp"]
env_vars = ["NATS_URL", "NATS_CONTEXT", "NATS_CREDS", "NATS_CA", "NATS_CERT", "NATS_KEY"]
`

func codexHasServer(text string) (bool, error) {
	var settings struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(text), &settings)
	return settings.Servers["baton"] != nil, err
}

func addCodexServer(text string) (string, error) {
	if has, err := codexHasServer(text); has || err != nil {
		return text, err
	}
	if text != "" {
		text += "\n"
	}
	text += codexServer
	if _, err := codexHasServer(text); err != nil {
		return "", fmt.Errorf("write mcp_servers as tables, so that one can be added: %w", err)
	}
	return text, nil
}

// removeCodexServer leaves a table that the person has changed or added to.
func removeCodexServer(text string) (string, error) {
	before, after, _ := strings.Cut(text, codexServer)
	for line := range strings.Lines(after) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			break
		} else if line != "" && !strings.HasPrefix(line, "#") {
			return text, nil
		}
	}
	if strings.HasSuffix(before, "\n\n") || after == "" {
		before = strings.TrimSuffix(before, "\n")
	}
	if has, err := codexHasServer(before + after); has || err != nil || !strings.Contains(text, codexServer) {
		return text, err
	}
	return before + after, nil
}

//go:embed opencode.js
var plugin string

func isPlugin(text string) bool {
	firstLine, _, _ := strings.Cut(plugin, "\n")
	return strings.HasPrefix(text, firstLine)
}

func addPlugin(text string) (string, error) {
	if text != "" && !isPlugin(text) {
		return "", errors.New("this is not Baton's plugin: give it another name")
	}
	return plugin, nil
}

func removePlugin(text string) (string, error) {
	if isPlugin(text) {
		return "", nil
	}
	return text, nil
}
