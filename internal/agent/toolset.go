package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/tools"
)

// serverInstructionTokens bounds what one MCP server adds to each request.
const serverInstructionTokens = 1000

// A grant is a tool that an agent gets.
type grant struct {
	tool   *tools.Tool
	listed string // the entry of the agent's list that gives it
	server string // the MCP server that has it, if any
}

// giveTools gives an agent its tools, and works out which of them need approval.
func (s *Agents) giveTools(ctx context.Context, setup Setup, m *member, known map[string]*tools.Tool) (err error) {
	grants := []grant{{tool: known[recallTool], listed: recallTool}}
	for _, name := range m.Agent.Tools {
		if _, isServer := setup.Team.MCPServers[name]; name == run.AskTool && known[name] == nil && !isServer {
			m.Asks = true
			continue
		}
		found, err := s.toolsNamed(ctx, setup, name, known)
		if err != nil {
			return err
		}
		grants = append(grants, found...)
	}
	mine := withUniqueNames(grants, setup.Log.With().Str("agent", m.Agent.Name).Logger())
	if m.registry, err = tools.NewRegistry(slices.Collect(maps.Values(mine))...); err != nil {
		return err
	}
	m.Gated, m.Repeatable, m.ReadOnly = map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, name := range m.Agent.RequireApproval.Tools {
		found := m.Kind().Converses && run.MayGateOwn(name)
		for _, g := range grants {
			if name == g.listed || name == g.tool.Name || name == mine[g.tool].Name {
				m.Gated[mine[g.tool].Name], found = true, true
			}
		}
		if !found {
			return fmt.Errorf("require_approval names %q, which is not among its tools", name)
		}
	}
	m.deciders = map[string]*tools.Tool{}
	for _, tool := range m.registry.List() {
		m.Repeatable[tool.Name], m.ReadOnly[tool.Name] = tool.Repeatable, tool.ReadOnly
		m.Gated[tool.Name] = m.Gated[tool.Name] || m.Agent.RequireApproval.All && !tool.ReadOnly
		if tool.NeedsApproval != nil && !m.Gated[tool.Name] { // the team's word goes before the tool's own
			m.Gated[tool.Name], m.deciders[tool.Name] = true, tool
		}
		if tool.Name == run.CommandTool && len(m.Agent.AutoApprove) > 0 {
			m.Gated[tool.Name] = true
		}
		m.specs = append(m.specs, events.ToolSpec{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema})
	}
	for _, name := range slices.Sorted(maps.Keys(s.servers)) {
		text := s.servers[name].Instructions()
		if text != "" && slices.ContainsFunc(grants, func(g grant) bool { return g.server == name }) {
			m.serverInstructions = append(m.serverInstructions, fmt.Sprintf("MCP server %s (its tools are named %[1]s_*):\n%s", name, clip(text, serverInstructionTokens)))
		}
	}
	return nil
}

// withUniqueNames returns each tool as the agent knows it. A server's tool whose name is taken gets another.
func withUniqueNames(grants []grant, log zerolog.Logger) map[*tools.Tool]*tools.Tool {
	mine, taken := map[*tools.Tool]*tools.Tool{}, map[string]bool{}
	for _, g := range slices.SortedStableFunc(slices.Values(grants), func(a, b grant) int { return strings.Compare(a.server, b.server) }) {
		if mine[g.tool] != nil {
			continue
		}
		tool := *g.tool
		for n := 2; taken[tool.Name] || run.IsOwnTool(tool.Name); n++ {
			tool.Name = fmt.Sprintf("%.60s_%d", g.tool.Name, n)
		}
		if tool.Name != g.tool.Name {
			log.Warn().Msgf("two tools are named %s, so that of MCP server %s is offered as %s", g.tool.Name, g.server, tool.Name)
		}
		mine[g.tool], taken[tool.Name] = &tool, true
	}
	return mine
}

// toolsNamed returns what a name in an agent's list stands for: a tool, an MCP server's tools, or one of those.
func (s *Agents) toolsNamed(ctx context.Context, setup Setup, name string, known map[string]*tools.Tool) ([]grant, error) {
	if _, isServer := setup.Team.MCPServers[name]; isServer && (known[name] != nil || run.IsOwnTool(name)) {
		setup.Log.Warn().Msgf("%s in a list of tools means the tool, and not the MCP server of that name: rename the server", name)
	}
	if tool := known[name]; tool != nil {
		return []grant{{tool: tool, listed: name}}, nil
	}
	if run.IsOwnTool(name) {
		return nil, nil // offered anyway to an agent that may use it
	}
	var found []grant
	for _, server := range slices.Sorted(maps.Keys(setup.Team.MCPServers)) {
		if name != server && !strings.HasPrefix(name, server+"_") {
			continue
		}
		session, err := s.server(ctx, setup, server)
		if err != nil {
			return nil, err
		}
		for _, tool := range session.Tools() {
			if name == server || name == tool.Name {
				found = append(found, grant{tool, name, server})
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("unknown tool %s: the tools are %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	return found, nil
}

func (s *Agents) server(ctx context.Context, setup Setup, name string) (*tools.MCPSession, error) {
	if s.servers[name] == nil {
		const mostLines = 20 // of a minute, since a server may print without end
		log := setup.Log.Sample(&zerolog.BurstSampler{Burst: mostLines, Period: time.Minute})
		config := setup.Team.MCPServers[name]
		session, err := tools.ConnectMCP(ctx, name, tools.MCPServer{
			Command: config.Command, Dir: setup.Workspace, PassEnv: config.Env, Secrets: s.Secrets, URL: config.URL, Headers: config.Headers,
			Stray: func(line string) {
				log.Warn().Msgf("MCP server %s printed a line that is no message: %.300q", name, line)
			},
		})
		if err != nil {
			return nil, err
		}
		s.servers[name] = session
	}
	return s.servers[name], nil
}
