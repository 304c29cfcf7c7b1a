package team

import (
	"fmt"
	"strings"
	"testing"
)

const minimal = "team: t\nagents:\n  - name: coder\n    role: Code.\n"

func TestEachFaultIsNamedOnceWithItsLine(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"# nothing\n", "the file is empty"},
		{"- a", "line 1: a team file has keys"},
		{"team: t", "agents: is required"},
		{"team: t\nagnets: [{name: a, role: r}]", `line 2: unknown key "agnets"; did you mean "agents"?`},
		{"team: t\nagents:\n  - name: a\n    rol: r", `line 4: agents[0]: unknown key "rol"; did you mean "role"?`},
		{"team: my team\nagents: [{name: a, role: r}]", `line 1: team: "my team" is not a name`},
		{"team: t\nagents: [coder]", "line 2: agents[0]: expected keys with values, found a single value"},
		{minimal + "  - name: b", `line 5: agents[1]: the agent "b" needs a role`},
		{minimal + "  - role: r", "line 5: agents[1].name: is required"},
		{minimal + "  - {name: Coder, role: r}", `line 5: agents[1].name: there is already an agent "coder"`},
		{minimal + "  - {name: b, command: [x], tools: [read_file]}", "line 5: agents[1].tools: an agent that is a command or a function takes no tools"},
		{minimal + "  - {name: b, command: go test}", "line 5: agents[1].command: expected a list"},
		{minimal + "    handoffs:\n      - coder\n      - codre", `line 7: agents[0].handoffs[1]: there is no agent "codre"; did you mean "coder"?`},
		{minimal + "    on_error: architect", `line 5: agents[0].on_error: there is no agent "architect"; use one of coder`},
		{minimal + "    requires: [decision]", `line 5: agents[0].requires[0]: unknown value "decision"; did you mean "decisions"?`},
		{minimal + "    finish: maybe", `line 5: agents[0].finish: "maybe" is neither true nor false`},
		{minimal + "    require_approval: ture", "line 5: agents[0].require_approval: must be true, false or a list"},
		{minimal + "    tools: [run_command]\n    require_approval: [run_comand]", `line 6: agents[0].require_approval[0]: "run_comand" is not among the agent's tools; did you mean "run_command"?`},
		{minimal + "    on_error: b\n  - {name: b c, role: r}", `line 6: agents[1].name: "b c" is not a name`},
		{minimal + "    owns: src, docs", "line 5: agents[0].owns: expected a list"},
		{minimal + "    owns: [../x]", `line 5: agents[0].owns[0]: "../x" must be relative`},
		{minimal + "    owns:\n      - *.go", `line 6: "*.go" names no anchor; put quotes`},
		{minimal + "    input: json", "line 5: agents[0].input: is only for an agent with a command"},
		{minimal + "    provider: fast", `line 5: agents[0].provider: there is no provider "fast"`},
		{minimal + "    Role: again", `line 5: agents[0]: "role" is given twice, first on line 4`},
		{minimal + "    \"\\e[2J\": x", `line 5: agents[0]: unknown key "\x1b[2J"; the nearest known key is`},
		{minimal + "team: u", "line 5: not valid YAML"},
		{"team:\u00a0 t\n\n# c\n\nagents:\n  - name: a", "line 5: not valid YAML: value is not allowed in this context (line 1 has a no-break space"},
		{minimal + "\tsandbox: off", "line 5: not valid YAML"},
		{minimal + "---\nteam: u", "line 6: a second YAML document"},
		{minimal + "coordinator: boss", `line 5: coordinator: there is no agent "boss"`},
		{minimal + "sandbox: false", `line 5: sandbox: unknown value "false"; use one of auto, required, off`},
		{minimal + "providers: {fast: {type: echo}}", `line 3: agents[0].provider: is needed, as no provider is named "default"; use one of fast`},
		{minimal + "providers:\n  Default:\n    type: script", "line 6: providers.default.file: is required"},
		{minimal + "providers:\n  default:\n    base_url: localhost:1234", "line 7: providers.default.base_url: must be a URL"},
		{minimal + "providers:\n  default:\n    model: ${BATON_UNSET}", "line 7: providers.default.model: the variable BATON_UNSET is not set"},
		{minimal + "providers: {default: {context_window: 128.000}}", `line 5: providers.default.context_window: "128.000" is not a whole number`},
		{minimal + "providers: {default: {price: {input: 1}}}", "line 5: providers.default.price.output: is required"},
		{minimal + "mcp_servers: {files: {}}", "line 5: mcp_servers.files: needs either a command or a url"},
		{minimal + "conflict_zones: [{path: a, rule: apend_only}]", `line 5: conflict_zones[0].rule: unknown value "apend_only"; did you mean "append_only"?`},
		{minimal + "triggers: {context: 80}", "line 5: triggers.context: is a share of at most 1"},
		{minimal + "limits: {max_cost_per_day: 5}", `line 5: limits.max_cost_per_day: needs a price on the provider "default"`},
		{minimal + "limits: {max_cost: 5}", `line 5: limits.max_cost: needs a price on the provider "default"`},
		{minimal + "limits: {max_hops: -1}", `line 5: limits.max_hops: "-1" is negative`},
		{minimal + "limits:\n  max_cost: 1,5", `line 6: limits.max_cost: "1,5" is not a plain number`},
		{minimal + "limits: {run_timeout: 30}", `line 5: limits.run_timeout: "30" is not a length of time`},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := Parse([]byte(c.text))
			wantFaults(t, err, c.want)
		})
	}
}

func TestAllFaultsComeAtOnceInFileOrder(t *testing.T) {
	_, err := Parse([]byte("\ufeff" + strings.ReplaceAll("# comment\n"+minimal+"    on_error: x\nlimit: {}\nprotocol: x\n", "\n", "\r\n")))
	wantFaults(t, err, "line 6: agents[0].on_error", `line 7: unknown key "limit"`, "line 8: protocol")
}

func TestErrorsHoldNoSecret(t *testing.T) {
	const secret = "sk-very-secret"
	t.Setenv("SECRET", secret)
	for _, line := range []string{
		"api_key_env: " + secret, "api_key: " + secret, "api_key_env: ${SECRET}", "base_url: ${SECRET}",
		"timeout: ${SECRET}", "type: ${SECRET}", "base_url: [" + secret,
	} {
		_, err := Parse([]byte(minimal + "providers:\n  default:\n    " + line))
		if err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestBombsAreRefused(t *testing.T) {
	aliases, merges := "a0: &a0 [x, x]\n", "a0: &a0 {x: 1}\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for _, c := range []struct{ text, want string }{
		{aliases, "aliases expand"},
		{merges, "aliases expand"},
		{"a: &a [*a]", "names no anchor"},
		{strings.Repeat("[", 5000), "nested more than 32"},
		{strings.Repeat("- ", 5000) + "x", "nested more than 32"},
		{strings.Repeat("k", 1000) + ": [a]", "key is longer"},
		{"[" + strings.Repeat("a,", maxTokens) + "]", "keys, values and marks"},
		{strings.Repeat("#", maxFileSize+1), "larger than 256 KiB"},
		{"team: \x00", "not a text file"},
	} {
		if _, err := Parse([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(read(f, "testdata/full.yaml"))
	f.Add(campaign)
	f.Add("? &a !!str a\n: *a\n<<: [{b: |\n  c}]")
	f.Fuzz(func(t *testing.T, text string) {
		if team, err := Parse([]byte(text)); err == nil {
			again, err := team.Resolve()
			wantEqual(t, err, nil)
			wantEqual(t, again, team)
		}
		if c, err := ParseCoordination([]byte(text)); err == nil {
			wantEqual(t, rewritten(t, c), c)
		}
	})
}
