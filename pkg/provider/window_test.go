package provider_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/baton/pkg/provider"
)

func TestWindow(t *testing.T) {
	list := func(entry string) map[string]string {
		return map[string]string{"/v1/models": `{"data":[{"id":"other","max_model_len":1},` + entry + `]}`}
	}
	show := func(maximum, parameters string) map[string]string {
		return map[string]string{"/api/show": ollamaCard(maximum, parameters, ""), "/v1/models": `{"data":[{"id":"m:latest"}]}`}
	}
	ollama := provider.Config{Type: "ollama"}
	for name, tc := range map[string]struct {
		config provider.Config
		pages  map[string]string
		want   int
	}{
		"configured": {provider.Config{ContextWindow: 77}, list(`{"id":"m","max_model_len":900}`), 77},
		"vLLM":       {pages: list(`{"id":"m","max_model_len":900}`), want: 900},
		"Groq":       {pages: list(`{"id":"m","context_window":800}`), want: 800},
		"OpenRouter": {pages: list(`{"id":"m","context_length":900,"top_provider":{"context_length":700}}`), want: 700},
		"llama-server, under any name": {want: 600, pages: map[string]string{
			"/v1/models": `{"data":[{"id":"x.gguf","owned_by":"llamacpp","meta":{"n_ctx":600,"n_ctx_train":9000}}]}`,
		}},
		"llama-server's props":     {pages: map[string]string{"/props": `{"default_generation_settings":{"n_ctx":500}}`}, want: 500},
		"family":                   {config: provider.Config{Model: "anthropic/claude-x"}, want: 200_000},
		"unknown":                  {want: 128_000},
		"Ollama's compatible API":  {pages: show("131072", ""), want: 4096},
		"Ollama":                   {ollama, show("131072", ""), 32_768},
		"Ollama, model's num_ctx":  {ollama, show("131072", `top_k 1\nnum_ctx   65536`), 65_536},
		"Ollama, past the maximum": {provider.Config{Type: "ollama", ContextWindow: 99_000}, show("8192", ""), 8192},
	} {
		p, _ := connect(t, tc.config, byPath(tc.pages))
		if got := provider.Window(t.Context(), p); got != tc.want {
			t.Errorf("%s: %d, want %d", name, got, tc.want)
		}
	}
	if got := provider.Window(t.Context(), provider.Echo{}); got != 128_000 {
		t.Errorf("Echo: %d", got)
	}
}

func TestWindowIsAskedOnceAndAgainAfterAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := map[string]string{}
		p, w := connect(t, provider.Config{}, byPath(pages))
		if got := provider.Window(t.Context(), p); got != 128_000 {
			t.Errorf("while the server is down: %d", got)
		}
		pages["/v1/models"], w.sent = `{"data":[{"id":"m","max_model_len":900}]}`, nil
		time.Sleep(time.Minute)
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() {
				if got := provider.Window(t.Context(), p); got != 900 {
					t.Errorf("once it is up: %d", got)
				}
			})
		}
		callers.Wait()
		if len(w.sent) != 1 {
			t.Errorf("%d requests", len(w.sent))
		}
	})
}
