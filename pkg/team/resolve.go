package team

import (
	"cmp"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/providertype"
	"example.com/baton/pkg/handoff"
)

// choices lists the values of the keys that have a fixed set.
var choices = map[string][]string{
	"protocol":  {string(handoff.HybridState), string(handoff.HybridMin), string(handoff.Natural), string(handoff.Compressed)},
	"workspace": {Shared, PerRun},
	"sandbox":   {"auto", "required", "off"},
	"type":      providertype.Names(),
	"tool_mode": {"native", "json"},
	"api":       {"chat", "responses"},
	"input":     {"json", "markdown", "handoffkit"},
	"rule":      {Exclusive, AppendOnly, CoordinatorOnly},
	"requires":  handoff.Fields(),
	"on":        {"waiting", "failed", "completed", "cancelled"},
	"priority":  {"high", "normal", "low"},
	"format":    {FormatCloudEvent, FormatText, FormatSlack, FormatDiscord},
}

// Resolve returns a copy of t with names in lower case and every default filled
// in, or an error that names each fault on a line of its own. Resolving twice
// changes nothing.
//
// It leaves Providers empty if none is given. It does not check the names of
// tools and providers, which Go code may supply elsewhere.
func (t Team) Resolve() (Team, error) {
	var f faults
	t = f.resolve(t)
	if err := f.err(); err != nil {
		return Team{}, err
	}
	return t, nil
}

func (f *faults) resolve(t Team) Team {
	t.Name = f.name("team", t.Name)
	t.Protocol = handoff.Protocol(f.choice("", "protocol", cmp.Or(string(t.Protocol), string(handoff.HybridState))))
	t.Workspace = f.choice("", "workspace", cmp.Or(t.Workspace, Shared))
	t.Sandbox = f.choice("", "sandbox", cmp.Or(t.Sandbox, "auto"))
	t.Caches = each("caches", t.Caches, f.filled)
	t.AllowCommands = each("allow_commands", t.AllowCommands, f.filled)
	t.Instructions = f.instructions("instructions", t.Instructions)
	t.Providers = byName(f, "providers", t.Providers, f.provider)
	t.MCPServers = byName(f, "mcp_servers", t.MCPServers, f.mcpServer)
	t.Agents, t.Coordinator = f.agents(t)
	t.ConflictZones = each("conflict_zones", t.ConflictZones, f.zone)
	t.Triggers = f.triggers("triggers", t.Triggers)
	t.Limits = f.limits("limits", t.Limits)
	t.Notify = f.receivers("notify", t.Notify)
	t.Sources = f.sources("sources", t)
	f.checkPrices(t)
	return t
}

func (f *faults) provider(at place, p Provider) Provider {
	if p.Type == "" && p.File != "" {
		p.Type = providertype.Script
	}
	p.Type = f.choice(at, "type", cmp.Or(p.Type, providertype.OpenAI))
	p.ToolMode = f.choice(at, "tool_mode", p.ToolMode)
	p.API = f.choice(at, "api", p.API)
	p.ReasoningEffort = lower(p.ReasoningEffort)
	p.BaseURL = f.url(at.key("base_url"), p.BaseURL)
	p.Fallbacks = each(at.key("fallbacks"), p.Fallbacks, f.filled)
	if p.APIKeyEnv != "" {
		p.APIKeyEnv = f.variable(at.key("api_key_env"), p.APIKeyEnv)
	}
	if p.Type == providertype.Script && p.File == "" {
		f.add(at.key("file"), "is required for a script")
	}
	if p.ContextWindow < 0 || p.MaxOutputTokens < 0 || p.Timeout < 0 || p.Price != nil && p.Price.negative() {
		f.add(at, "no size, timeout or price may be negative")
	}
	if p.Patience != nil && *p.Patience < 0 {
		f.add(at.key("patience"), "may not be negative")
	}
	if min(p.Rate.RequestsPerMinute, p.Rate.TokensPerMinute, p.Rate.Concurrent) < 0 {
		f.add(at.key("rate"), "no rate may be negative")
	}
	if p.ContextWindow > 0 && p.MaxOutputTokens >= p.ContextWindow {
		f.add(at.key("max_output_tokens"), "leaves no room for a prompt in a context_window of %d", p.ContextWindow)
	}
	return p
}

func (f *faults) mcpServer(at place, s MCPServer) MCPServer {
	if (len(s.Command) == 0) == (s.URL == "") && !f.unread[at.key("command")] && !f.unread[at.key("url")] {
		f.add(at, "needs either a command or a url")
	}
	if len(s.Command) > 0 && len(s.Headers) > 0 {
		f.add(at.key("headers"), "are sent only to a server with a url")
	}
	s.Command = f.command(at.key("command"), s.Command)
	s.URL = f.url(at.key("url"), s.URL)
	s.Env = each(at.key("env"), s.Env, f.variable)
	return s
}

func (f *faults) zone(at place, z Zone) Zone {
	z.Path = f.pattern(at.key("path"), z.Path)
	z.Rule = f.choice(at, "rule", f.filled(at.key("rule"), z.Rule))
	return z
}

func (f *faults) triggers(at place, t Triggers) Triggers {
	share := func(key string, value float64) float64 {
		if value > 1 {
			f.add(at.key(key), "is a share of at most 1, such as 0.8, not %v", value)
		}
		return limit(f, at.key(key), value, 0.8)
	}
	return Triggers{
		Context: share("context", t.Context),
		Errors:  limit(f, at.key("errors"), t.Errors, 5),
		Time:    share("time", t.Time),
	}
}

func (f *faults) limits(at place, l Limits) Limits {
	return Limits{
		MaxHops:     limit(f, at.key("max_hops"), l.MaxHops, 50),
		MaxSteps:    limit(f, at.key("max_steps"), l.MaxSteps, 50),
		MaxBranches: limit(f, at.key("max_branches"), l.MaxBranches, 32),
		MaxTokens:   limit(f, at.key("max_tokens"), l.MaxTokens, Unlimited),
		MaxCost:     limit(f, at.key("max_cost"), l.MaxCost, Unlimited),
		ToolTimeout: limit(f, at.key("tool_timeout"), l.ToolTimeout, 10*time.Minute),
		TurnTimeout: limit(f, at.key("turn_timeout"), l.TurnTimeout, 30*time.Minute),
		RunTimeout:  limit(f, at.key("run_timeout"), l.RunTimeout, Unlimited),
		WaitTimeout: limit(f, at.key("wait_timeout"), l.WaitTimeout, Unlimited),

		MaxCostPerDay: limit(f, at.key("max_cost_per_day"), l.MaxCostPerDay, Unlimited),
	}
}

func limit[T int | float64 | time.Duration](f *faults, at place, value, fallback T) T {
	if value < 0 && value != Unlimited || math.IsNaN(float64(value)) {
		f.add(at, "must be above 0, or team.Unlimited, not %v", value)
	}
	return cmp.Or(value, fallback)
}

// checkPrices refuses a spend limit that some model would never count towards.
func (f *faults) checkPrices(t Team) {
	at, named := place("limits.max_cost"), map[string]bool{}
	if t.Limits.MaxCost <= 0 {
		at = "limits.max_cost_per_day"
	}
	for _, a := range t.Agents {
		if max(t.Limits.MaxCost, t.Limits.MaxCostPerDay) > 0 && a.Kind() == ModelAgent && t.Providers[a.Provider].Price == nil && !named[a.Provider] {
			named[a.Provider] = true
			f.add(at, "needs a price on the provider %.80q, as in price: {input: 0.15, output: 0.60}", a.Provider)
		}
	}
}

// url never quotes the value, which may hold a token.
func (f *faults) url(at place, text string) string {
	text = strings.TrimSpace(text)
	if u, err := url.Parse(text); text != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		f.add(at, "must be a URL that starts with http:// or https://")
	}
	return text
}

// each resolves the items of a list into a new one.
func each[T any](at place, items []T, resolve func(place, T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = resolve(at.item(i), item)
	}
	return items
}

// byName resolves the entries of a map into a new one with lower-case names.
func byName[T any](f *faults, at place, entries map[string]T, resolve func(place, T) T) map[string]T {
	if len(entries) == 0 {
		return nil
	}
	resolved := map[string]T{}
	for _, given := range slices.Sorted(maps.Keys(entries)) {
		name := f.filled(at, lower(given))
		if _, twice := resolved[name]; twice {
			f.add(at.key(name), "is given twice; names ignore letter case")
		}
		resolved[name] = resolve(at.key(name), entries[given])
	}
	return resolved
}
