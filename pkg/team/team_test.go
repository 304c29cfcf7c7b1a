package team

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"example.com/baton/pkg/handoff"
)

func parse(t *testing.T, text string) Team {
	t.Helper()
	team, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return team
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func wantEqual(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestLoadReadsEveryKey(t *testing.T) {
	got, err := Load("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	dir, _ := filepath.Abs("testdata")
	wantEqual(t, got, Team{
		Name: "shop", Protocol: handoff.HybridMin, Workspace: PerRun, Sandbox: "required", Dir: dir, Version: got.Version,
		Prepare: "npm ci", Caches: []string{"/var/cache/npm"}, AllowCommands: []string{"rm -rf dist"}, Coordinator: "checker",
		Providers: map[string]Provider{
			"default": {
				Type: "openai", BaseURL: "https://models.example/v1", Model: "4.10", Fallbacks: []string{"small"},
				APIKeyEnv: "SHOP_KEY", ToolMode: "json", API: "responses", ReasoningEffort: "low", ContextWindow: 128000,
				MaxOutputTokens: 4096, Temperature: new(0.0), Timeout: 90 * time.Second, Price: &Price{Input: 0.25, Output: 2},
			},
			"canned": {Type: "script", File: filepath.Join(dir, "replies.yaml"), Price: &Price{}},
		},
		Agents: []Agent{{
			Name: "planner", Role: "Plan the work. Keep ${HOME} as it is.", Provider: "default", Tools: []string{"read_file", "tickets"},
			Requires: []string{"decisions", "next_steps"}, FanOut: []string{"builder"}, Handoffs: []string{"builder"}, Finish: new(false),
		}, {
			Name: "builder", Role: "Build it.\nThen test it.\n", Provider: "canned", Tools: []string{"write_file", "run_command"},
			RequireApproval: Approval{Tools: []string{"run_command"}}, Owns: []string{"src/**", "docs/"}, OnError: "planner",
			Handoffs: []string{"checker"}, Finish: new(false),
		}, {
			Name: "checker", Provider: "default", Command: []string{"./check.sh", "--retries", "3"}, Input: "markdown", Env: []string{"NPM_TOKEN"},
			RequireApproval: Approval{All: true}, Handoffs: []string{"builder", "human"}, Finish: new(true),
		}, {
			Name: "human", Provider: "default", External: true, Handoffs: []string{}, Finish: new(true),
		}},
		MCPServers: map[string]MCPServer{
			"tickets": {URL: "https://tickets.example/mcp", Headers: map[string]string{"X-Team": "shop"}},
			"files":   {Command: []string{"file-server", "--stdio"}, Env: []string{"FILES_TOKEN"}},
		},
		ConflictZones: []Zone{{Path: "CHANGELOG.md", Rule: AppendOnly}},
		Triggers:      Triggers{Context: 0.7, Errors: Unlimited, Time: 0.8},
		Limits: Limits{
			MaxHops: Unlimited, MaxSteps: 20, MaxBranches: 32, MaxTokens: 2_000_000, MaxCost: 1.5, MaxCostPerDay: Unlimited,
			ToolTimeout: 10 * time.Minute, TurnTimeout: 30 * time.Minute, RunTimeout: 36 * time.Hour, WaitTimeout: 2 * time.Hour,
		},
	})
}

func TestDefaults(t *testing.T) {
	wantEqual(t, parse(t, "team: t\nagents: [{name: a, role: r}]"), Team{
		Name: "t", Protocol: handoff.HybridState, Workspace: Shared, Sandbox: "auto", Coordinator: "a",
		Agents:   []Agent{{Name: "a", Role: "r", Provider: "default", Handoffs: []string{}, Finish: new(true)}},
		Triggers: Triggers{Context: 0.8, Errors: 5, Time: 0.8},
		Limits: Limits{
			MaxHops: 50, MaxSteps: 50, MaxBranches: 32, MaxTokens: Unlimited, MaxCost: Unlimited, MaxCostPerDay: Unlimited,
			ToolTimeout: 10 * time.Minute, TurnTimeout: 30 * time.Minute, RunTimeout: Unlimited, WaitTimeout: Unlimited,
		},
	})
}

func TestOrdinaryFilesReadLikeCleanOnes(t *testing.T) {
	clean := read(t, "testdata/full.yaml")
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"BOM and CRLF":   "\ufeff" + replace("\n", "\r\n"),
		"UTF-16":         string(wide),
		"document marks": "%YAML 1.2\n---\n# ours\n" + clean + "...\n",
		"case of keys":   replace("team:", "Team:", "agents:", "AGENTS:", "max_hops", "maxHops", "on_error", "On-Error"),
		"case of names":  replace("name: builder", "name: Builder", "[builder", "[BUILDER", "canned:", "Canned:", "tickets]", "Tickets]", "team: shop", "team: Shop"),
		"case of values": replace("per_run", "Per-Run", "append_only", "Append Only", "openai", "OpenAI", "true", "Yes", "[run_command]", "[Run_Command]", "next_steps", "Next_Steps"),
		"numbers":        replace("128000", "128_000", "2000000", "2e6", "4096", `"4096"`, "90s", "1m 30s", `"4.10"`, "4.10"),
		"one-word lists": replace("[small]", "small", "[builder]", "builder"),
		"Windows paths":  replace("docs/", `docs\`),
		"anchors":        replace("canned: {type: script,", "canned: {<<: {type: script, file: other},", "name: planner", "name: &first planner", "on_error: planner", "on_error: *first"),
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, parse(t, text), parse(t, clean)) })
	}
}

func TestResolveIsIdempotentAndLeavesItsInputAlone(t *testing.T) {
	build := func() Team {
		return Team{
			Name:      "Shop",
			Providers: map[string]Provider{"Fast": {Type: "Echo"}},
			Agents: []Agent{
				{Name: "A", Role: "r", Provider: "Elsewhere", Handoffs: []string{"B", "b"}, Tools: []string{"getWeather"}},
				{Name: "B", Command: []string{"true"}, Handoffs: []string{}, Finish: new(false)},
			},
			Limits: Limits{MaxHops: Unlimited},
		}
	}
	given := build()
	once, err := given.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, given, build())
	wantEqual(t, once.Agents[0], Agent{Name: "a", Role: "r", Provider: "elsewhere", Handoffs: []string{"b"}, Tools: []string{"getWeather"}, Finish: new(false)})
	twice, err := once.Resolve()
	wantEqual(t, err, nil)
	wantEqual(t, twice, once)
	if b, ok := once.Agent("B"); !ok || b.Input != "json" || *b.Finish {
		t.Errorf("Agent(B) = %+v, %v", b, ok)
	}
}

func TestResolvedTeamSurvivesJSON(t *testing.T) {
	want := parse(t, read(t, "testdata/full.yaml"))
	data, err := json.Marshal(want)
	wantEqual(t, err, nil)
	var got Team
	wantEqual(t, json.Unmarshal(data, &got), nil)
	wantEqual(t, got, want)
}

func TestResolveChecksTeamsFromGo(t *testing.T) {
	function := func(context.Context, handoff.State) (handoff.Update, error) { return handoff.Update{}, nil }
	_, err := Team{
		Agents: []Agent{{Name: "fine", Func: function}, {Name: "both", Func: function, Command: []string{"x"}}},
		Limits: Limits{TurnTimeout: -time.Second},
	}.Resolve()
	wantFaults(t, err,
		"team: must not be blank",
		`agents[1]: the agent "both" can be only one of`,
		"limits.turn_timeout: must be above 0, or team.Unlimited, not -1s")
}

func TestLoadNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baton.yaml")
	if _, err := Load(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	wantEqual(t, os.WriteFile(path, []byte("team: 1\nagents: []"), 0o600), nil)
	_, err := Load(path)
	wantFaults(t, err, path+": line 1: team:", path+": line 2: agents:")
}

func TestExpand(t *testing.T) {
	t.Setenv("SET", "a: ${SET}")
	t.Setenv("EMPTY", "")
	for text, want := range map[string]string{
		"x${SET}y${SET:-z}":         "xa: ${SET}ya: ${SET}",
		"${EMPTY:-http://h:1/v1}":   "http://h:1/v1",
		"${EMPTY:-${EMPTY:-deep}}!": "deep!",
		"${EMPTY:-}":                "",
		"$${SET} $SET $":            "${SET} $SET $",
	} {
		if got, err := expand(text); got != want || err != nil {
			t.Errorf("expand(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

// wantFaults checks that err has exactly one line for each prefix.
func wantFaults(t *testing.T, err error, prefixes ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", prefixes)
	}
	lines := strings.Split(err.Error(), "\n")
	ok := len(lines) == len(prefixes)
	for i := 0; ok && i < len(lines); i++ {
		ok = strings.HasPrefix(lines[i], prefixes[i])
	}
	if !ok {
		t.Errorf("got\n%v\nwant\n%s", err, strings.Join(prefixes, "\n"))
	}
}

func TestAnOutputSchemaIsInlineOrAFile(t *testing.T) {
	dir := t.TempDir()
	load := func(output string) (Team, error) {
		path := filepath.Join(dir, "baton.yaml")
		wantEqual(t, os.WriteFile(path, []byte("team: t\nagents:\n  - {name: a, role: r, output: "+output+"}"), 0o600), nil)
		return Load(path)
	}
	const want = `{"type":"object","properties":{"n":{"type":"integer","minimum":1}}}`
	wantEqual(t, os.WriteFile(filepath.Join(dir, "n.json"), []byte("\uFEFF"+strings.ReplaceAll(want, ",", ",\r\n\t")), 0o600), nil)
	for _, output := range []string{"n.json", "{type: object, properties: {n: {type: integer, minimum: 1}}}"} {
		got, err := load(output)
		wantEqual(t, err, nil)
		wantEqual(t, string(got.Agents[0].Output), want)
	}
	for output, cause := range map[string]string{
		"missing.json":                     "missing.json",
		"[a]":                              "expected keys with values",
		"{name: string}":                   "fields go under properties",
		"{properties: {n: {type: int}}}":   `"int" is no type`,
		"{$ref: 'http://example.invalid'}": "no usable JSON Schema",
		"{$schema: 'http://json-schema.org/draft-04/schema#', type: object}": "draft-04",
	} {
		if _, err := load(output); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "line 3") {
			t.Errorf("%s: got %v, want %q", output, err, cause)
		}
	}
}
