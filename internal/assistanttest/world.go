package assistanttest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"example.com/baton/internal/testkit"
)

// Patience bounds one program's run. On a busy machine, starting alone can take minutes.
const Patience = 5 * time.Minute

// World is a Git repository and a home in which every assistant talks to Model.
// The test's own environment is that of the programs, so whatever it starts inherits it.
type World struct {
	Home    string
	Project string // has one commit, on main
	Model   *Model

	t *testing.T
}

func newWorld(t *testing.T) *World {
	t.Helper()
	// Not t.TempDir: assistants leave helpers behind that still write, and the outer test removes this home.
	top := os.Getenv("HOME")
	w := &World{Home: filepath.Join(top, "home"), Project: filepath.Join(top, "project"), Model: startModel(t), t: t}
	for name, value := range w.environment() {
		testkit.NoError(t, os.Setenv(name, value))
	}
	testkit.WriteFile(t, w.Home, ".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	testkit.WriteFile(t, w.Home, ".codex/config.toml", fmt.Sprintf(codexSettings, w.Model.URL, w.Project))
	testkit.WriteFile(t, w.Home, ".gemini/settings.json", geminiSettings)
	testkit.WriteFile(t, w.Home, ".config/opencode/opencode.json", fmt.Sprintf(opencodeSettings, w.Model.URL))
	testkit.WriteFile(t, w.Project, "README.md", "A project.\n")
	w.Must("sh", "-c", "git init -q -b main && git add . && git commit -q -m Start")
	return w
}

func (w *World) environment() map[string]string {
	const key = "dummy-key"
	return map[string]string{
		"HOME": w.Home, "SHELL": "/bin/bash", "DO_NOT_TRACK": "1", "NO_BROWSER": "true", "GIT_CONFIG_NOSYSTEM": "1",

		"ANTHROPIC_BASE_URL": w.Model.URL, "ANTHROPIC_API_KEY": key, "CLAUDE_CODE_MAX_RETRIES": "0",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_TELEMETRY": "1", "DISABLE_ERROR_REPORTING": "1", "DISABLE_AUTOUPDATER": "1",

		"OPENAI_API_KEY": key,

		"GOOGLE_GEMINI_BASE_URL": w.Model.URL, "GEMINI_API_KEY": key, "GEMINI_CLI_TRUST_WORKSPACE": "true",

		"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
	}
}

const codexSettings = `model = "scripted"
model_provider = "scripted"
model_context_window = 200000
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
otel.exporter = "none"
otel.metrics_exporter = "none"

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"

[projects.%q]
trust_level = "trusted"
`

const geminiSettings = `{
  "model": {"name": "gemini-2.5-pro"},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false}
}`

const opencodeSettings = `{
  "model": "scripted/scripted",
  "enabled_providers": ["scripted"],
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "%s/v1", "apiKey": "dummy-key"},
    "models": {"scripted": {"limit": {"context": 200000, "output": 8000}}}
  }},
  "autoupdate": false,
  "share": "disabled"
}`

// Path returns the place of a file of the project.
func (w *World) Path(name string) string { return filepath.Join(w.Project, name) }

// Command prepares a program to run in the project, for at most [Patience].
func (w *World) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.t.Context(), Patience)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = w.Project, time.Second
	return cmd
}

// Must runs a program, which has to succeed, and returns all that it printed.
func (w *World) Must(program string, args ...string) string {
	w.t.Helper()
	out, err := w.Command(program, args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}
