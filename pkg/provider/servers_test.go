package provider_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/provider"
)

// These tests need real servers; docs/models.md lists the variables, and
// .ci/models sets them. The local models are untrained: "tiny" says a few random
// letters, and "caller" always calls get_weather.

// realServers runs test against each local server and API.
func realServers(t *testing.T, model string, test func(*testing.T, provider.Config)) {
	llama := "BATON_TEST_LLAMA_URL"
	if model == "caller" {
		llama = "BATON_TEST_LLAMA_CALLER_URL"
	}
	for _, s := range []struct{ name, variable, path, kind, api string }{
		{"llama-server", llama, "", "openai", ""},
		{"llama-server-responses", llama, "", "openai", "responses"},
		{"llama-server-messages", llama, "", "anthropic", ""},
		{"ollama", "BATON_TEST_OLLAMA_URL", "", "ollama", ""},
		{"ollama-compatible", "BATON_TEST_OLLAMA_URL", "/v1", "openai", ""},
		{"ollama-responses", "BATON_TEST_OLLAMA_URL", "/v1", "openai", "responses"},
		{"ollama-messages", "BATON_TEST_OLLAMA_URL", "", "anthropic", ""},
	} {
		t.Run(s.name, func(t *testing.T) {
			config := provider.Config{Type: s.kind, API: s.api, BaseURL: Setting(t, s.variable) + s.path, Model: model, MaxOutputTokens: 200}
			if s.kind == "ollama" {
				config.ContextWindow = 4096 // its default, so that the model is not loaded again
			}
			test(t, config)
		})
	}
}

func TestRealTemperatureZeroRepeats(t *testing.T) {
	realServers(t, "tiny", func(t *testing.T, c provider.Config) {
		c.Temperature = new(0.0)
		p := mustNew(t, c)
		first := complete(t, p, ask("Hello"))
		if first.Content == "" || first.PromptTokens != 24 || first.CompletionTokens == 0 {
			t.Fatalf("got %+v", first)
		}
		for range 3 {
			if again := complete(t, p, ask("Hello")); again.Content != first.Content {
				t.Errorf("%q, then %q", first.Content, again.Content)
			}
		}
	})
}

func TestRealToolLoop(t *testing.T) {
	open := provider.Tool{Name: "store", Parameters: json.RawMessage(
		`{"type":"object","properties":{"value":true,"tags":{"type":["null","array"],"items":true}},"additionalProperties":false}`)}
	realServers(t, "caller", func(t *testing.T, c provider.Config) {
		p := mustNew(t, c)
		tool := weather
		tool.Parameters = json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"},"unit":{"type":"string"}}}`)
		r := ask("Hello", tool, open, provider.Tool{Name: "now"})
		size := 0
		for _, result := range []string{"sunny", "", "bad arguments", "done"} {
			reply := complete(t, p, r)
			if len(reply.Calls) != 1 || !strings.Contains(reply.Calls[0].Arguments, `"Paris"`) || reply.PromptTokens <= size {
				t.Fatalf("before %q: %+v", result, reply)
			}
			if result == "bad arguments" {
				reply.Calls[0].Arguments = `{"city":"Pa`
			}
			r, size = answered(r, reply, result), reply.PromptTokens
		}
	})
}

func TestRealCutOffCall(t *testing.T) {
	realServers(t, "caller", func(t *testing.T, c provider.Config) {
		c.MaxOutputTokens = 7
		if reply := complete(t, mustNew(t, c), ask("Hello", weather)); !strings.Contains(reply.Unusable, "cut off") || reply.Calls != nil {
			t.Errorf("got %+v", reply)
		}
	})
}

func TestRealJSONMode(t *testing.T) {
	realServers(t, "caller", func(t *testing.T, c provider.Config) {
		c.ToolMode = "json"
		p, r := mustNew(t, c), ask("Hello", weather)
		for range 2 {
			reply := complete(t, p, r)
			if len(reply.Calls) != 1 || reply.Calls[0].Name != weather.Name {
				t.Fatalf("got %+v", reply)
			}
			r = answered(r, reply, "sunny")
		}
	})
}

// One byte is one token for these models, and a lone message adds 19.
func TestRealWindowAndOverflow(t *testing.T) {
	realServers(t, "tiny", func(t *testing.T, c provider.Config) {
		if c.Type == "ollama" {
			c.ContextWindow = 1024
		}
		p := mustNew(t, c)
		window := provider.Window(t.Context(), p)
		if reply := complete(t, p, ask(strings.Repeat("x", window-100))); reply.PromptTokens != window-81 {
			t.Errorf("a prompt that fits %d: %+v", window, reply)
		}
		if strings.Contains(t.Name(), "ollama-") {
			Contains(t, diagnosis(t, c), "tiny window false", "use type: ollama") // this API hides an overflow
			return
		}
		half := strings.Repeat("x", window/2)
		long := answered(ask(half), provider.Reply{Content: half}, "")
		for _, r := range []provider.Request{ask(half + half), long} {
			_, err := p.Complete(t.Context(), r)
			overflow, ok := errors.AsType[*provider.OverflowError](err)
			if !ok || (c.Type == "openai" && (overflow.Window != window || overflow.Tokens <= window)) {
				t.Errorf("%d messages, window %d: %v", len(r.Messages), window, err)
			}
		}
	})
}

func TestRealDiagnose(t *testing.T) {
	realServers(t, "caller", func(t *testing.T, c provider.Config) {
		Contains(t, diagnosis(t, c), "caller answers true", "caller calls tools true")
	})
}

func TestRealOllamaFallsBackPastModelsThatCannotServe(t *testing.T) {
	c := provider.Config{Type: "ollama", BaseURL: Setting(t, "BATON_TEST_OLLAMA_URL"), Model: "absent", Fallbacks: []string{"notools", "caller"}}
	if reply := complete(t, mustNew(t, c), ask("Hello", weather)); reply.Model != "caller" || len(reply.Calls) != 1 {
		t.Errorf("got %+v", reply)
	}
	Contains(t, diagnosis(t, c), "absent answers false", "notools calls tools false", "caller window true: 32768 tokens")
}

// This one spends a few hundred tokens of a trained model.
func TestHostedToolLoop(t *testing.T) {
	p := mustNew(t, provider.Config{
		Type:    "openai",
		APIKey:  Setting(t, "BATON_TEST_HOSTED_KEY"),
		BaseURL: os.Getenv("BATON_TEST_HOSTED_URL"),
		Model:   os.Getenv("BATON_TEST_HOSTED_MODEL"),
	})
	r := ask("Use the tool to get the temperature in Paris, then tell me it in digits.", weather)
	reply := complete(t, p, r)
	if len(reply.Calls) == 0 || !strings.Contains(reply.Calls[0].Arguments, "Paris") {
		t.Fatalf("got %+v", reply)
	}
	if reply = complete(t, p, answered(r, reply, "17 degrees Celsius")); !strings.Contains(reply.Content, "17") {
		t.Errorf("got %+v", reply)
	}
}
