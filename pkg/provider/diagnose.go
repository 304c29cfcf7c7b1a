package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// Check is one finding of [Diagnose].
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Diagnose tries a provider out. For the model and each fallback it checks that
// the server has it, that it answers and that it calls a tool, and reports its
// window. That takes two short replies a model; nothing is retried.
func Diagnose(ctx context.Context, c Config) []Check {
	p, err := New(c)
	if err != nil {
		return []Check{{Name: "settings", Detail: strings.ReplaceAll(err.Error(), "\n", "; ")}}
	}
	r, ok := p.(*remote)
	if !ok {
		return []Check{{Name: "settings", OK: true, Detail: strings.ToLower(c.Type) + " runs no model"}}
	}
	checks := []Check{{Name: "settings", OK: true, Detail: strings.ToLower(c.Type) + " at " + r.server.url.Host}}
	for _, m := range r.models {
		checks = append(checks, diagnoseModel(ctx, r.server, m)...)
	}
	return checks
}

func diagnoseModel(ctx context.Context, server *endpoint, m *model) (checks []Check) {
	report := func(what string, ok bool, detail string) {
		checks = append(checks, Check{Name: m.config.Model + " " + what, OK: ok, Detail: server.clean(detail)})
	}
	known := m.facts.get(ctx, m.dialect.describe)
	unlisted := ""
	if len(known.others) > 0 {
		unlisted = "; the server does not list this model, only " + clip(strings.Join(known.others, ", "), 200)
	}

	// The answer decides whether the model is there: lists are often incomplete.
	reply, err := m.ask(ctx, probe("Reply with the one word: ready"))
	switch {
	case err != nil:
		report("answers", false, err.Error()+unlisted)
		return checks
	case reply.Unusable != "":
		report("answers", false, "it would be told: "+reply.Unusable)
	default:
		report("answers", true, fmt.Sprintf("it said %q%s", clip(strings.TrimSpace(reply.Content), 40), unlisted))
	}

	window := fmt.Sprintf("%d tokens", m.window(ctx))
	switch {
	case known.truncates:
		report("window", false, window+"; Ollama's compatible API drops what does not fit without an error: use type: ollama")
	case known.window > 0 && m.config.ContextWindow > known.window:
		report("window", false, fmt.Sprintf("context_window is %d, but the server allows %d", m.config.ContextWindow, known.window))
	case cmp.Or(known.window, m.config.ContextWindow) == 0:
		report("window", true, window+", assumed: the server does not say, so set context_window")
	default:
		report("window", true, window)
	}

	reply, err = m.ask(ctx, probe("Use the tool to get the weather in Paris.", weatherTool))
	switch {
	case err != nil:
		report("calls tools", false, err.Error())
	case len(reply.Calls) > 0 && reply.Calls[0].Name == weatherTool.Name && isObject([]byte(reply.Calls[0].Arguments)):
		report("calls tools", true, "tool_mode: "+cmp.Or(m.config.ToolMode, "native"))
	case m.config.ToolMode == "json":
		report("calls tools", false, "it did not call the tool that it was asked to")
	default:
		report("calls tools", false, "it did not call the tool that it was asked to ("+jsonModeHint+")")
	}
	return checks
}

var weatherTool = Tool{
	Name:        "get_weather",
	Description: "Get the weather in a city.",
	Parameters:  json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"},"unit":{"type":"string"}},"required":["city"]}`),
}

// probe is a short request, with room for a reasoning model to think first.
func probe(text string, tools ...Tool) Request {
	return Request{Messages: []Message{{Role: User, Content: text}}, Tools: tools, MaxTokens: 2048}
}
