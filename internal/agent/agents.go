package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
	"example.com/baton/pkg/tools"
)

// Setup says which agents of a team to make ready, and with what.
type Setup struct {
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

// Agents are those that a worker serves, with their models and tools.
type Agents struct {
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
	// deciders are the tools that say themselves which of their calls need approval.
	deciders map[string]*tools.Tool
	specs    []events.ToolSpec
	// serverInstructions has what each of its MCP servers says of itself, headed by the server's name.
	serverInstructions []string
	kept               kept
}

// Prepare checks a team against what this process has, and starts the MCP servers that its agents use.
func Prepare(ctx context.Context, setup Setup) (*Agents, error) {
	s := &Agents{Team: setup.Team, Secrets: slices.Concat(setup.Secrets, SecretsOf(setup.Team)), members: map[string]*member{}, servers: map[string]*tools.MCPSession{}}
	warnOfWeakSecrets(setup.Team, setup.Log)
	if err := s.prepare(ctx, setup); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close stops the MCP servers, and the assistants that wait for an approval.
func (s *Agents) Close() {
	for _, m := range s.members {
		m.kept.close()
	}
	for _, server := range s.servers {
		_ = server.Close()
	}
	clear(s.servers)
}

func (s *Agents) prepare(ctx context.Context, setup Setup) error {
	agents, err := chosen(setup.Team, setup.Agents)
	if err != nil {
		return err
	}
	known := map[string]*tools.Tool{}
	for _, tool := range slices.Concat(tools.Builtins(), RuntimeTools(), setup.Tools) {
		if run.IsOwnTool(tool.Name) {
			return fmt.Errorf("a tool may not be called %q: the runtime has that name", tool.Name)
		}
		known[tool.Name] = tool
	}
	if _, isServer := setup.Team.MCPServers[diffTool]; isServer {
		delete(known, diffTool) // the name could stand for a server before it was a tool's
	}
	models, runsCommands := map[string]*member{}, false
	for _, a := range agents {
		m := &member{Rules: run.Rules{Team: setup.Team, Agent: a}}
		if m.Kind().UsesModel {
			if first := models[a.Provider]; first != nil {
				m.provider, m.model = first.provider, first.model
			} else if m.provider, m.model, err = setup.model(a.Provider); err != nil {
				return fmt.Errorf("agent %s: %w", a.Name, err)
			}
			models[a.Provider] = m
		}
		if err := s.giveTools(ctx, setup, m, known); err != nil {
			return fmt.Errorf("agent %s: %w", a.Name, err)
		}
		s.members[a.Name] = m
		runsCommands = runsCommands || len(m.Kind().Program) > 0 || slices.Contains(a.Tools, "run_command")
	}
	if runsCommands {
		return checkSandbox(tools.SandboxMode(setup.Team.Sandbox), setup.Log)
	}
	return nil
}

func chosen(t team.Team, names []string) ([]team.Agent, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(t.Agents), func(a team.Agent) bool { return !run.KindOf(a).Served }), nil
	}
	var agents []team.Agent
	for _, name := range names {
		a, ok := t.Agent(name)
		switch {
		case !ok:
			return nil, fmt.Errorf("team %s has no agent %q: it has %s", t.Name, name, strings.Join(run.RosterOf(t).Agents, ", "))
		case !run.KindOf(a).Served:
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
