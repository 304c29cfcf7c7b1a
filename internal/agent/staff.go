package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
	"example.com/baton/pkg/tools"
)

// Hiring says which agents of a team to make ready, and with what.
type Hiring struct {
	Team   team.Team // resolved
	Agents []string  // default: all that are not external
	Tools  []*tools.Tool
	// Providers take the place of the team's providers of the same name.
	Providers map[string]provider.Provider
	// RequireModel refuses to fall back to Echo.
	RequireModel bool
	Workspace    string
	Secrets      []string
	Log          zerolog.Logger
}

// Staff is the agents that a worker serves, with their models and tools.
type Staff struct {
	Team    team.Team
	Secrets []string

	members map[string]*member
	servers map[string]*tools.MCPSession
}

// member is one agent, ready to work.
type member struct {
	run.Rules
	provider team.Provider
	model    provider.Provider
	registry *tools.Registry
	specs    []events.ToolSpec
}

// Hire checks a team against what this process has, and starts the MCP servers that its agents use.
func Hire(ctx context.Context, h Hiring) (*Staff, error) {
	s := &Staff{Team: h.Team, Secrets: slices.Concat(h.Secrets, SecretsOf(h.Team)), members: map[string]*member{}, servers: map[string]*tools.MCPSession{}}
	if err := s.hire(ctx, h); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close stops the MCP servers.
func (s *Staff) Close() {
	for _, server := range s.servers {
		_ = server.Close()
	}
}

func (s *Staff) hire(ctx context.Context, h Hiring) error {
	agents, err := chosen(h.Team, h.Agents)
	if err != nil {
		return err
	}
	known := map[string]*tools.Tool{}
	for _, tool := range slices.Concat(tools.Builtins(), RuntimeTools(), h.Tools) {
		if run.IsOwnTool(tool.Name) {
			return fmt.Errorf("a tool may not be called %q: the runtime has that name", tool.Name)
		}
		known[tool.Name] = tool
	}
	models, runsCommands := map[string]*member{}, false
	for _, a := range agents {
		m := &member{Rules: run.Rules{Team: h.Team, Agent: a}}
		if m.UsesModel() {
			if first := models[a.Provider]; first != nil {
				m.provider, m.model = first.provider, first.model
			} else if m.provider, m.model, err = h.model(a.Provider); err != nil {
				return fmt.Errorf("agent %s: %w", a.Name, err)
			}
			models[a.Provider] = m
		}
		if err := s.equip(ctx, h, m, known); err != nil {
			return fmt.Errorf("agent %s: %w", a.Name, err)
		}
		s.members[a.Name] = m
		runsCommands = runsCommands || len(a.Command) > 0 || slices.Contains(a.Tools, "run_command")
	}
	if runsCommands {
		return checkSandbox(tools.SandboxMode(h.Team.Sandbox), h.Log)
	}
	return nil
}

func chosen(t team.Team, names []string) ([]team.Agent, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(t.Agents), func(a team.Agent) bool { return a.External }), nil
	}
	var agents []team.Agent
	for _, name := range names {
		a, ok := t.Agent(name)
		switch {
		case !ok:
			return nil, fmt.Errorf("team %s has no agent %q: it has %s", t.Name, name, strings.Join(run.RosterOf(t).Agents, ", "))
		case a.External:
			return nil, fmt.Errorf("agent %s is external: its own worker serves it", a.Name)
		}
		agents = append(agents, a)
	}
	return agents, nil
}

func checkSandbox(mode tools.SandboxMode, log zerolog.Logger) error {
	if mode == tools.SandboxOff {
		return nil
	}
	err := tools.SandboxAvailable()
	if err != nil && mode == tools.SandboxRequired {
		return fmt.Errorf("the team requires the sandbox: %w", err)
	}
	if err != nil {
		log.Warn().Err(err).Msg("commands run without a sandbox, so only file tools are held to the workspace and its ownership rules")
	}
	return nil
}

// equip gives an agent its tools, and works out which of them need approval.
func (s *Staff) equip(ctx context.Context, h Hiring, m *member, known map[string]*tools.Tool) (err error) {
	named := map[string][]*tools.Tool{}
	mine := map[string]*tools.Tool{recallTool: known[recallTool]}
	for _, name := range m.Agent.Tools {
		if named[name], err = s.toolsNamed(ctx, h, name, known); err != nil {
			return err
		}
		for _, tool := range named[name] {
			mine[tool.Name] = tool
		}
	}
	m.Gated, m.Repeatable = map[string]bool{}, map[string]bool{}
	for _, name := range m.Agent.RequireApproval.Tools {
		gated := named[name]
		if tool := mine[name]; tool != nil {
			gated = []*tools.Tool{tool}
		}
		if len(gated) == 0 {
			return fmt.Errorf("require_approval names %q, which is not among its tools", name)
		}
		for _, tool := range gated {
			m.Gated[tool.Name] = true
		}
	}
	if m.registry, err = tools.NewRegistry(slices.Collect(maps.Values(mine))...); err != nil {
		return err
	}
	for _, tool := range m.registry.List() {
		m.Repeatable[tool.Name] = tool.Repeatable
		m.Gated[tool.Name] = m.Gated[tool.Name] || m.Agent.RequireApproval.All && !tool.ReadOnly
		m.specs = append(m.specs, events.ToolSpec{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema})
	}
	return nil
}

// toolsNamed returns what a name in an agent's list stands for: a tool, an MCP server's tools, or one of those.
func (s *Staff) toolsNamed(ctx context.Context, h Hiring, name string, known map[string]*tools.Tool) ([]*tools.Tool, error) {
	if tool := known[name]; tool != nil {
		return []*tools.Tool{tool}, nil
	}
	if run.IsOwnTool(name) {
		return nil, nil // offered anyway to an agent that may use it
	}
	for _, server := range slices.Sorted(maps.Keys(h.Team.MCPServers)) {
		if name != server && !strings.HasPrefix(name, server+"_") {
			continue
		}
		session, err := s.server(ctx, h, server)
		if err != nil {
			return nil, err
		}
		if found := slices.DeleteFunc(slices.Clone(session.Tools()), func(t *tools.Tool) bool { return name != server && t.Name != name }); len(found) > 0 {
			return found, nil
		}
	}
	return nil, errors.New("unknown tool " + name + ": the tools are " + strings.Join(slices.Sorted(maps.Keys(known)), ", "))
}

func (s *Staff) server(ctx context.Context, h Hiring, name string) (*tools.MCPSession, error) {
	if s.servers[name] == nil {
		config := h.Team.MCPServers[name]
		session, err := tools.ConnectMCP(ctx, name, tools.MCPServer{
			Command: config.Command, Dir: h.Workspace, PassEnv: config.Env, Secrets: s.Secrets, URL: config.URL, Headers: config.Headers,
		})
		if err != nil {
			return nil, err
		}
		s.servers[name] = session
	}
	return s.servers[name], nil
}
