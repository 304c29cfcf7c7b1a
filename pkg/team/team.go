// Package team describes a team of agents, and reads the files that declare one.
//
// A [Team] is plain data, written in Go or read by [Load]. [Team.Resolve] fills
// in its defaults and names every fault; the rest of Baton works only with
// resolved teams. The JSON name of each field is its key in the file, and
// [Schema] is derived from the same fields, so the three cannot drift apart.
//
// A [Coordination] is the other file read here: a parallel campaign for a team.
package team

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"example.com/baton/pkg/handoff"
)

// The values of [Team.Workspace].
const (
	Shared = "shared"  // all runs work in the worker's folder
	PerRun = "per_run" // each run has its own folder, and files travel with handoffs
)

// The values of [Zone.Rule].
const (
	Exclusive       = "exclusive"        // only the holder of a lease writes
	AppendOnly      = "append_only"      // anyone adds, and nobody changes what is there
	CoordinatorOnly = "coordinator_only" // only the team's coordinator writes
)

// Unlimited switches off a limit or a trigger, for which 0 means the default.
// In a file, 0 switches it off.
const Unlimited = -1

// DefaultProvider serves the agents that name no provider.
const DefaultProvider = "default"

// Team is a set of agents and the rules they work under. Only Name and Agents
// are required. Providers, MCPServers and Notify may hold secrets: do not publish them.
type Team struct {
	Name          string               `json:"team"`
	Protocol      handoff.Protocol     `json:"protocol,omitempty"`       // default: hybrid_state
	Workspace     string               `json:"workspace,omitempty"`      // Shared (the default) or PerRun
	Sandbox       string               `json:"sandbox,omitempty"`        // auto (the default), required or off
	Prepare       string               `json:"prepare,omitempty"`        // a shell command that readies each new folder of a run
	Caches        []string             `json:"caches,omitempty"`         // other folders that sandboxed commands may write
	AllowCommands []string             `json:"allow_commands,omitempty"` // exceptions to the command guard
	Instructions  []string             `json:"instructions,omitzero"`    // files of rules for models; nil: AGENTS.md, else CLAUDE.md; empty: none
	Coordinator   string               `json:"coordinator,omitempty"`    // default: the first agent
	Providers     map[string]Provider  `json:"providers,omitempty"`
	Agents        []Agent              `json:"agents"` // a task goes to the first
	MCPServers    map[string]MCPServer `json:"mcp_servers,omitempty"`
	ConflictZones []Zone               `json:"conflict_zones,omitempty"`
	Triggers      Triggers             `json:"triggers,omitzero"`
	Limits        Limits               `json:"limits,omitzero"`
	Notify        []Receiver           `json:"notify,omitempty"`
	Sources       []Source             `json:"sources,omitempty"` // served by a coordinator that is given the team
	Dir           string               `json:"-"`                 // the folder of the file, set by Load
	// Version tells one edition of the team from another. Load derives it from the file's values, before
	// variables are replaced. Where it is empty, a worker derives it from the fields.
	Version string `json:"-"`
}

// Agent is one member of a team: a model with a Role, a coding assistant that
// speaks ACP, a Command, a Func, or an External worker.
type Agent struct {
	Name            string   `json:"name"`
	Role            string   `json:"role,omitempty"`        // the model's instructions
	Provider        string   `json:"provider,omitempty"`    // default: DefaultProvider
	Instructions    []string `json:"instructions,omitzero"` // nil: the team's; empty: none
	Tools           []string `json:"tools,omitempty"`       // names of tools and MCP servers
	Requires        []string `json:"requires,omitempty"`    // fields that its handoffs must fill
	RequireApproval Approval `json:"require_approval,omitzero"`
	AutoApprove     []string `json:"auto_approve,omitempty"` // commands that need no approval; all others then do
	Owns            []string `json:"owns,omitempty"`         // patterns of paths that others may not write
	OnError         string   `json:"on_error,omitempty"`     // who takes over when it fails
	OnLimit         string   `json:"on_limit,omitempty"`     // who takes over when its quota or usage limit is spent
	ACP             []string `json:"acp,omitempty"`          // claude, codex, gemini, opencode, or a command that speaks the Agent Client Protocol
	Command         []string `json:"command,omitempty"`      // a program instead of a model
	Input           string   `json:"input,omitempty"`        // what Command reads: json (the default), markdown or handoffkit
	Env             []string `json:"env,omitempty"`          // names of secrets that its commands may see
	Handoffs        []string `json:"handoffs,omitzero"`      // nil: the next agent; empty: nobody
	Finish          *bool    `json:"finish,omitempty"`       // may end the run; nil: only the last agent
	FanOut          []string `json:"fan_out,omitempty"`      // agents that it may start in parallel
	External        bool     `json:"external,omitempty"`     // served by a worker that is not Baton's

	// Output is the JSON Schema of the result that the agent must end its turn with.
	Output json.RawMessage `json:"output,omitempty"`

	// Func is a function instead of a model. It has no key in the file.
	Func func(context.Context, handoff.State) (handoff.Update, error) `json:"-"`
}

// Approval says which calls wait for a person. In a file it is true, false or
// a list of tools.
type Approval struct {
	All   bool     `json:"all,omitempty"` // every tool that writes or runs
	Tools []string `json:"tools,omitempty"`
}

// Provider says how to reach a model. What is left out takes the defaults of
// package provider.
type Provider struct {
	Type            string        `json:"type,omitempty"` // openai (the default), anthropic, ollama, script or echo
	BaseURL         string        `json:"base_url,omitempty"`
	Model           string        `json:"model,omitempty"`
	Fallbacks       []string      `json:"fallbacks,omitempty"`   // models tried in order when Model fails
	APIKeyEnv       string        `json:"api_key_env,omitempty"` // the name of the variable with the key
	File            string        `json:"file,omitempty"`        // of a script; Load makes it absolute
	ToolMode        string        `json:"tool_mode,omitempty"`   // native or json
	API             string        `json:"api,omitempty"`         // chat or responses
	ReasoningEffort string        `json:"reasoning_effort,omitempty"`
	ContextWindow   int           `json:"context_window,omitempty"`
	MaxOutputTokens int           `json:"max_output_tokens,omitempty"`
	Temperature     *float64      `json:"temperature,omitempty"`
	Timeout         time.Duration `json:"timeout,omitempty"` // the longest that the server may be silent
	Price           *Price        `json:"price,omitempty"`
	// Patience is how long a run waits while the server is down or says to wait. Nil means an hour under daemons.
	Patience *time.Duration `json:"patience,omitempty"`
	Rate     Rate           `json:"rate,omitzero"`
}

// Rate is what all workers together may ask of a provider. 0 is no limit.
type Rate struct {
	RequestsPerMinute int `json:"requests_per_minute,omitempty"`
	TokensPerMinute   int `json:"tokens_per_minute,omitempty"` // of prompts and replies
	Concurrent        int `json:"concurrent,omitempty"`
}

// Price is the cost of a million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	// CachedInput is for prompt tokens read from the server's cache, and CacheWrite
	// for those written to it. Nil means the price of Input.
	CachedInput *float64 `json:"cached_input,omitempty"`
	CacheWrite  *float64 `json:"cache_write,omitempty"`
}

func (p Price) negative() bool {
	return min(p.Input, p.Output, *cmp.Or(p.CachedInput, &p.Input), *cmp.Or(p.CacheWrite, &p.Input)) < 0
}

// MCPServer is a source of tools, with either a Command or a URL.
type MCPServer struct {
	Command []string          `json:"command,omitempty"`
	URL     string            `json:"url,omitempty"`
	Env     []string          `json:"env,omitempty"` // names of secrets that Command may see
	Headers map[string]string `json:"headers,omitempty"`
}

// Zone puts the paths of a pattern under a rule.
type Zone struct {
	Path  string `json:"path"`
	Rule  string `json:"rule"`
	Words string `json:"words,omitempty" file:"-"` // a coordination file's rule in free words
}

// Triggers say when the runtime makes an agent hand off. Once resolved, a
// trigger is in force if it is above 0.
type Triggers struct {
	Context float64 `json:"context,omitempty"` // share of the context window; default 0.8
	Errors  int     `json:"errors,omitempty"`  // failed calls in a row; default 5
	Time    float64 `json:"time,omitempty"`    // share of TurnTimeout; default 0.8
}

// Limits bound a run. Once resolved, a limit is in force if it is above 0.
type Limits struct {
	MaxHops     int           `json:"max_hops,omitempty"`     // handoffs; default 50
	MaxSteps    int           `json:"max_steps,omitempty"`    // model calls in one turn; default 50
	MaxBranches int           `json:"max_branches,omitempty"` // default 32
	MaxTokens   int           `json:"max_tokens,omitempty"`
	MaxCost     float64       `json:"max_cost,omitempty"`     // needs a Price on each provider in use
	ToolTimeout time.Duration `json:"tool_timeout,omitempty"` // default 10 minutes
	TurnTimeout time.Duration `json:"turn_timeout,omitempty"` // default 30 minutes
	RunTimeout  time.Duration `json:"run_timeout,omitempty"`
	WaitTimeout time.Duration `json:"wait_timeout,omitempty"` // for an approval or an answer
	// MaxCostPerDay bounds all of the team's runs together, from midnight UTC. At the limit they wait.
	MaxCostPerDay float64 `json:"max_cost_per_day,omitempty"`
}

// Agent returns the agent of that name, in any letter case.
func (t Team) Agent(name string) (Agent, bool) {
	for _, a := range t.Agents {
		if strings.EqualFold(a.Name, name) {
			return a, true
		}
	}
	return Agent{}, false
}

var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// ValidName reports whether name can name a team or an agent: a letter, then
// up to 63 letters, digits, - or _.
//
// Deprecated: Only Baton's runtime needs this.
func ValidName(name string) bool {
	return validName.MatchString(name)
}
