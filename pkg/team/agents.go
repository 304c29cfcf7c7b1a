package team

import (
	"cmp"
	"slices"
	"strings"

	"example.com/baton/internal/guard"
)

// roster resolves agents, which refer to each other by name.
type roster struct {
	*faults
	names    []string
	index    map[string]int
	servers  map[string]MCPServer
	misnamed bool // an agent has no valid name, so references cannot be judged
}

func (f *faults) agents(t Team) (agents []Agent, coordinator string) {
	const at place = "agents"
	if len(t.Agents) == 0 {
		f.add(at, "a team needs at least one agent")
		return nil, ""
	}
	r := roster{faults: f, index: map[string]int{}, servers: t.MCPServers}
	for i, a := range t.Agents {
		name := f.name(at.item(i).key("name"), a.Name)
		if _, twice := r.index[name]; twice && name != "" {
			f.add(at.item(i).key("name"), "there is already an agent %.80q; names ignore letter case", name)
		}
		r.misnamed = r.misnamed || !ValidName(name)
		r.names, r.index[name] = append(r.names, name), i
	}
	for i, a := range t.Agents {
		a.Name = r.names[i]
		agents = append(agents, r.routes(at.item(i), r.work(at.item(i), a), i))
	}
	return agents, r.reference("coordinator", cmp.Or(t.Coordinator, r.names[0]))
}

// work resolves what an agent is and what it may use.
func (r roster) work(at place, a Agent) Agent {
	a.Provider = cmp.Or(lower(a.Provider), DefaultProvider)
	a.Command = r.command(at.key("command"), a.Command)
	a.ACP = r.command(at.key("acp"), a.ACP)
	if a.Kind() == ProgramAgent {
		a.Input = r.choice(at, "input", cmp.Or(a.Input, "json"))
	}
	a.Tools = distinct(each(at.key("tools"), a.Tools, r.tool))
	a.RequireApproval.Tools = distinct(each(at.key("require_approval"), a.RequireApproval.Tools, func(at place, name string) string {
		return r.gate(at, r.tool(at, name), a.Tools)
	}))
	a.Requires = distinct(each(at.key("requires"), a.Requires, func(at place, name string) string {
		return r.oneOf(at, r.filled(at, name), choices["requires"])
	}))
	a.Instructions = r.instructions(at.key("instructions"), a.Instructions)
	a.Owns = distinct(each(at.key("owns"), a.Owns, r.pattern))
	a.Env = distinct(each(at.key("env"), a.Env, r.variable))
	a.AutoApprove = distinct(each(at.key("auto_approve"), a.AutoApprove, r.commandPattern))
	a.Output = r.output(at.key("output"), a)
	r.checkKind(at, a)
	return a
}

func (r roster) commandPattern(at place, pattern string) string {
	if err := guard.CheckPattern(pattern); err != nil {
		r.add(at, "%.80q %v", pattern, err)
	}
	return pattern
}

func (r roster) checkKind(at place, a Agent) {
	kind := a.Kind()
	switch {
	case r.unread[at.key("role")] || r.unread[at.key("command")] || r.unread[at.key("acp")] || r.unread[at.key("external")]:
		return // its kind is unknown
	case kind == ModelAgent && strings.TrimSpace(a.Role) == "":
		r.add(at, "the agent %.80q needs a role, a command, or external: true", a.Name)
	case len(a.declaredKinds()) > 1:
		r.add(at, "the agent %.80q can be only one of a command, a function and external, and none of them with acp", a.Name)
	}
	if kind != ProgramAgent && a.Input != "" {
		r.add(at.key("input"), "is only for an agent with a command")
	}
	if kind == ACPAgent && a.Provider != DefaultProvider {
		r.add(at.key("provider"), "an agent with acp takes no provider: its own settings choose its model")
	}
	if kind != ModelAgent && kind != ACPAgent && a.OnLimit != "" {
		r.add(at.key("on_limit"), "is only for a model, or an agent with acp")
	}
	if kind != ProgramAgent && kind != FunctionAgent {
		return
	}
	if len(a.Tools) > 0 {
		r.add(at.key("tools"), "an agent that is a command or a function takes no tools")
	}
	if a.Provider != DefaultProvider {
		r.add(at.key("provider"), "an agent that is a command or a function takes no provider")
	}
	if len(a.AutoApprove) > 0 {
		r.add(at.key("auto_approve"), "an agent that is a command or a function asks for no approval")
	}
	if len(a.FanOut) > 0 {
		r.add(at.key("fan_out"), "an agent that is a command or a function cannot fan out")
	}
}

// routes resolves where the work may go from the agent at position i.
func (r roster) routes(at place, a Agent, i int) Agent {
	last := i == len(r.names)-1
	if a.Handoffs == nil {
		a.Handoffs = slices.Clone(r.names[i+1 : min(i+2, len(r.names))])
	} else {
		a.Handoffs = distinct(each(at.key("handoffs"), a.Handoffs, r.target))
	}
	a.FanOut = distinct(each(at.key("fan_out"), a.FanOut, r.target))
	a.OnError = r.reference(at.key("on_error"), a.OnError)
	a.OnLimit = r.reference(at.key("on_limit"), a.OnLimit)
	if a.OnLimit == a.Name && a.Name != "" {
		r.add(at.key("on_limit"), "must be another agent; without it, the run waits until the limit lifts")
	}
	a.Finish = new(a.Finish == nil && last || a.Finish != nil && *a.Finish)
	return a
}

func (r roster) target(at place, name string) string {
	return r.reference(at, r.filled(at, name))
}

func (r roster) reference(at place, name string) string {
	name = lower(name)
	if _, ok := r.index[name]; !ok && name != "" && !r.misnamed {
		r.add(at, "there is no agent %.80q%s", name, suggest(name, r.names))
	}
	return name
}

// tool lower-cases only the names of MCP servers: a tool's name is its author's.
func (r roster) tool(at place, name string) string {
	if _, ok := r.servers[lower(name)]; ok {
		return lower(name)
	}
	return r.filled(at, name)
}

// gate keeps a slip of the keyboard from leaving a tool without its approval.
// Names that resemble none of tools pass: they may belong to an MCP server.
func (r roster) gate(at place, name string, tools []string) string {
	if slices.Contains(tools, name) {
		return name
	}
	if i := slices.IndexFunc(tools, func(tool string) bool { return strings.EqualFold(tool, name) }); i >= 0 {
		return tools[i]
	}
	if best, near := nearest(name, tools); near && distance(name, best) == 1 {
		r.add(at, "%.80q is not among the agent's tools; did you mean %q?", name, best)
	}
	return name
}

// distinct drops repeats from a list that the caller owns.
func distinct(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item string) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
