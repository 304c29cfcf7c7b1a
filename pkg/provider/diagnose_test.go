package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/baton/internal/mockmodel"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/provider"
)

func diagnosis(t *testing.T, c provider.Config) string {
	t.Helper()
	var lines strings.Builder
	for _, check := range provider.Diagnose(t.Context(), c) {
		fmt.Fprintf(&lines, "%s %t: %s\n", check.Name, check.OK, check.Detail)
	}
	return lines.String()
}

func TestDiagnose(t *testing.T) {
	server := mockmodel.Start(t, mockmodel.Options{Window: 4000, APIKey: "right", Reply: func(r mockmodel.Request) mockmodel.Reply {
		switch {
		case r.Model == "gone":
			return mockmodel.Fail(404, "model_not_found", "No such model.")
		case r.Model == mockmodel.Model && len(r.Tools) > 0:
			return mockmodel.Call(r.Tools[0].Name, `{"city":"Paris"}`)
		}
		return mockmodel.Say("ready")
	}})
	config := server.Config()
	config.Fallbacks = []string{"gone", "talker"}
	Contains(t, diagnosis(t, config),
		"mock answers true", "mock window true: 4000 tokens\n", "mock calls tools true",
		"gone answers false: HTTP 404", "does not list this model, only mock",
		"talker answers true", "talker window true: 128000 tokens, assumed", "talker calls tools false", "tool_mode: json")

	config.ContextWindow = 9000
	Contains(t, diagnosis(t, config), "mock window false: context_window is 9000, but the server allows 4000")
	config.APIKey = "wrong"
	Contains(t, diagnosis(t, config), "mock answers false: HTTP 401", "Bearer [redacted]")
	Contains(t, diagnosis(t, provider.Config{Type: "echo"}), "settings true: echo runs no model")
	Contains(t, diagnosis(t, provider.Config{Type: "openai"}), "settings false: https://api.openai.com/v1 needs an API key")
}

func TestNewNamesEveryFault(t *testing.T) {
	_, err := provider.New(provider.Config{
		Type: "Ollama", BaseURL: "localhost:11434", ToolMode: "xml", API: "responses", Fallbacks: []string{""},
		APIKey: "a\nb", ContextWindow: -1, MaxOutputTokens: -1, Timeout: -1, Temperature: new(3.0),
	})
	Contains(t, fmt.Sprint(err), "base_url", "tool_mode", "needs type: openai", "fallback", "line break",
		"context_window", "max_output_tokens", "timeout", "temperature")
	for want, c := range map[string]provider.Config{
		`unknown provider type "gpt"`: {Type: "gpt"},
		"needs a file":                {Type: "script"},
		"missing.yaml":                {Type: "script", File: "missing.yaml"},
	} {
		_, err := provider.New(c)
		Contains(t, fmt.Sprint(err), want)
	}
}
