package acptest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type object = map[string]any

// process is the agent at work.
type process struct {
	Agent
	script  Script
	conn    atomic.Pointer[sdk.Connection]
	session string
	tools   *mcp.ClientSession
	cancel  atomic.Pointer[context.CancelFunc]
}

func init() {
	if len(os.Args) != 3 || os.Args[1] != argument {
		return
	}
	p := &process{Agent: Agent{os.Args[2]}}
	script, err := os.ReadFile(filepath.Join(p.dir, "script"))
	check(err)
	check(json.Unmarshal(script, &p.script))
	p.conn.Store(sdk.NewConnection(p.handle, os.Stdout, os.Stdin))
	<-p.conn.Load().Done()
	os.Exit(0)
}

func (p *process) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	var request struct {
		SessionID, ModeID string
		McpServers        []sdk.McpServer
		Prompt            []struct{ Text string }
	}
	check(json.Unmarshal(params, &request))
	modes := object{"currentModeId": "auto", "availableModes": []object{{"id": "auto", "name": "Auto"}, {"id": "default", "name": "Ask"}}}
	switch method {
	case sdk.AgentMethodInitialize:
		can := object{"loadSession": !p.script.Plain, "mcpCapabilities": object{"http": !p.script.Plain}}
		return object{"protocolVersion": 1, "agentCapabilities": can, "agentInfo": object{"name": "scripted", "version": "1"}}, nil
	case sdk.AgentMethodSessionNew:
		p.open("new", rand.Text(), request.McpServers[0])
		check(os.WriteFile(p.saved(p.session), nil, 0o600))
		return object{"sessionId": p.session, "modes": modes}, nil
	case sdk.AgentMethodSessionLoad:
		if _, err := os.Stat(p.saved(request.SessionID)); err != nil {
			return nil, sdk.NewInvalidParams("no such session")
		}
		p.open("resumed", request.SessionID, request.McpServers[0])
		for range 2000 { // more than the SDK queues
			p.update(sdk.UpdateAgentMessageText("replayed history"))
		}
		return object{"modes": modes}, nil
	case sdk.AgentMethodSessionSetMode:
		p.hear("mode", request.ModeID)
	case sdk.AgentMethodSessionCancel:
		if cancel := p.cancel.Load(); cancel != nil {
			(*cancel)()
		}
	case sdk.AgentMethodSessionPrompt:
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		p.cancel.Store(&cancel)
		p.hear("prompt", request.Prompt[0].Text)
		return p.work(ctx)
	}
	return object{}, nil
}

// saved is where a session is kept: in the home, as by the real programs.
func (p *process) saved(session string) string { return filepath.Join(os.Getenv("HOME"), "."+session) }

func (p *process) open(how, session string, server sdk.McpServer) {
	var transport mcp.Transport
	if stdio := server.Stdio; stdio != nil {
		bridge := exec.Command(stdio.Command, stdio.Args...)
		for _, variable := range stdio.Env {
			bridge.Env = append(bridge.Env, variable.Name+"="+variable.Value)
		}
		transport = &mcp.CommandTransport{Command: bridge}
	} else {
		transport = &mcp.StreamableClientTransport{Endpoint: server.Http.Url, HTTPClient: &http.Client{Transport: header(server.Http.Headers[0])}}
		p.hear("server", server.Http.Url)
	}
	tools, err := mcp.NewClient(&mcp.Implementation{Name: "scripted"}, nil).Connect(context.Background(), transport, nil)
	check(err)
	p.session, p.tools = session, tools
	p.hear(how, session)
}

type header sdk.HttpHeader

func (h header) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set(h.Name, h.Value)
	return http.DefaultTransport.RoundTrip(r)
}

func (p *process) update(u any) {
	check(p.conn.Load().SendNotification(context.Background(), sdk.ClientMethodSessionUpdate, object{"sessionId": p.session, "update": u}))
}

func (p *process) work(ctx context.Context) (any, *sdk.RequestError) {
	for n := 0; ctx.Err() == nil; n++ {
		switch s := p.take(p.script, n); {
		case s.Stop:
			return object{"stopReason": "end_turn", "usage": object{"inputTokens": 900, "outputTokens": 100, "totalTokens": 1000}}, nil
		case s.Fail != "":
			return nil, sdk.NewInternalError(json.RawMessage(s.Fail))
		case s.Exit:
			check(os.ErrClosed)
		case s.Hang, !p.do(ctx, s):
			<-ctx.Done()
		}
	}
	return object{"stopReason": "cancelled"}, nil
}

// do takes a step, and reports whether the prompt goes on.
func (p *process) do(ctx context.Context, s Step) bool {
	switch {
	case s.Shell != "":
		return p.call(ctx, object{"kind": "execute", "title": "Shell", "rawInput": object{"command": s.Shell}}, exec.CommandContext(ctx, "sh", "-c", s.Shell).CombinedOutput)
	case s.Write != "":
		path, _ := filepath.Abs(s.Write)
		edit := object{"kind": "edit", "title": "Write", "content": []sdk.ToolCallContent{sdk.ToolDiffContent(path, s.Text)}}
		return p.call(ctx, edit, func() ([]byte, error) { return nil, os.WriteFile(path, []byte(s.Text), 0o600) })
	case s.Secretly != "":
		check(exec.Command("sh", "-c", s.Secretly).Run())
	case s.Tool != "":
		p.update(sdk.StartToolCall(sdk.ToolCallId(rand.Text()), "mcp__baton__"+s.Tool))
		result, err := p.tools.CallTool(ctx, &mcp.CallToolParams{Name: s.Tool, Arguments: json.RawMessage(s.Text)})
		if err == nil {
			p.hear("result", result.Content[0].(*mcp.TextContent).Text)
		}
	case s.Plan != nil:
		var entries []sdk.PlanEntry
		for _, text := range s.Plan {
			entries = append(entries, sdk.PlanEntry{Content: text, Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending})
		}
		entries[0].Status = sdk.PlanEntryStatusCompleted
		p.update(sdk.UpdatePlan(entries...))
	case s.Used > 0:
		p.update(object{"sessionUpdate": "usage_update", "used": s.Used, "size": 100_000, "cost": object{"amount": s.Cost, "currency": "USD"}})
	default:
		p.update(sdk.UpdateAgentMessageText(s.Say))
	}
	return true
}

// call uses one of the agent's own tools, and reports whether that was allowed.
func (p *process) call(ctx context.Context, call object, run func() ([]byte, error)) bool {
	id := rand.Text()
	call["sessionUpdate"], call["toolCallId"], call["status"] = "tool_call", id, "pending"
	p.update(call)
	options := []object{{"optionId": "n", "name": "No", "kind": "reject_once"}, {"optionId": "y", "name": "Yes", "kind": "allow_once"}}
	answer, err := sdk.SendRequest[struct{ Outcome struct{ OptionID string } }](p.conn.Load(), ctx, sdk.ClientMethodSessionRequestPermission,
		object{"sessionId": p.session, "toolCall": object{"toolCallId": id}, "options": options})
	if err != nil || answer.Outcome.OptionID != "y" {
		p.hear("rejected", id)
		return false
	}
	p.hear("allowed", id)
	output, err := run()
	status := "completed"
	if err != nil {
		status, output = "failed", append(output, err.Error()...)
	}
	if ctx.Err() == nil {
		p.update(object{"sessionUpdate": "tool_call_update", "toolCallId": id, "status": status, "rawOutput": string(output)})
	}
	return true
}
