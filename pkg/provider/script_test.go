package provider_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/baton/pkg/provider"
)

const sampleScript = `
Coder:
  - when: export
    text: Only for exports.
  - calls:
      - tool: write_file
        arguments:
          path: a.go
          content: |
            if a < b {
            	return
            }
      - {tool: list_files, id: mine}
      - {tool: broken, arguments: '{"a":'}
    usage: {prompt_tokens: 7, completion_tokens: 3}
  - text: Done.
"*":
  - {text: Again., repeat: true}
slow:
  - {text: Late., delay: 1m}
  - error: out of luck
`

func scripted(ctx context.Context, t *testing.T, text string, o provider.Origin) (provider.Reply, error) {
	t.Helper()
	script, err := provider.ParseScript([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return script.Complete(ctx, provider.Request{Origin: o})
}

func TestScriptPicksByOrigin(t *testing.T) {
	for origin, want := range map[provider.Origin]string{
		{Agent: "coder", Task: "add export"}:             "Only for exports.",
		{Agent: "coder", Task: "add export", Replies: 2}: "Done.",
		{Agent: "CODER", Task: "other", Replies: 1}:      "Done.",
		{Agent: "stranger", Replies: 40}:                 "Again.",
	} {
		if reply, err := scripted(t.Context(), t, sampleScript, origin); err != nil || reply.Content != want {
			t.Errorf("%+v: got %q, %v; want %q", origin, reply.Content, err, want)
		}
	}
	_, err := scripted(t.Context(), t, sampleScript, provider.Origin{Agent: "coder", Replies: 2})
	if !provider.IsPermanent(err) || !strings.Contains(err.Error(), `no reply 3 for agent "coder"`) {
		t.Errorf("running out: %v", err)
	}
}

func TestScriptCalls(t *testing.T) {
	windows := "\ufeff" + strings.ReplaceAll(sampleScript, "\n", "\r\n")
	for _, text := range []string{sampleScript, windows} {
		reply, err := scripted(t.Context(), t, text, provider.Origin{Agent: "coder"})
		if err != nil || len(reply.Calls) != 3 || reply.PromptTokens != 7 || reply.CompletionTokens != 3 {
			t.Fatalf("got %+v, %v", reply, err)
		}
		for i, want := range []string{`{"content":"if a < b {\n\treturn\n}\n","path":"a.go"}`, `{}`, `{"a":`} {
			if got := reply.Calls[i].Arguments; got != want {
				t.Errorf("call %d has %s, want %s", i, got, want)
			}
		}
		if c := reply.Calls; c[1].ID != "mine" || c[0].ID == c[2].ID {
			t.Errorf("ids: %+v", c)
		}
	}
}

func TestScriptDelayAndError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		slow := provider.Origin{Agent: "slow"}
		if reply, err := scripted(ctx, t, sampleScript, slow); err != nil || reply.Content != "Late." {
			t.Errorf("first minute: %+v, %v", reply, err)
		}
		if _, err := scripted(ctx, t, sampleScript, slow); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("second minute: %v", err)
		}
		slow.Replies++
		if _, err := scripted(t.Context(), t, sampleScript, slow); !provider.IsPermanent(err) || err.Error() != "out of luck" {
			t.Errorf("scripted error: %v", err)
		}
	})
}

func TestBadScriptsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "names no agent",
		"a:\n  - txt: hi":                 `[2:5] unknown field "txt"`,
		"a: [{when: x}]":                  `reply 1 of "a"`,
		"a: [{text: x, error: y}]":        "or else an error",
		"a: [{calls: [{arguments: {}}]}]": "names no tool",
		"a: []\nA: []":                    "named twice",
		"a: [{calls: [{tool: t, arguments: {n: .nan}}]}]": "cannot be written as JSON",
	} {
		if _, err := provider.ParseScript([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestNewLoadsAScriptInJSON(t *testing.T) {
	file := filepath.Join(t.TempDir(), "replies.json")
	if err := os.WriteFile(file, []byte(`{"a": [{"text": "caf\u00e9"}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := provider.New(provider.Config{Type: "script", File: file, ContextWindow: 900})
	if err != nil {
		t.Fatal(err)
	}
	reply, err := p.Complete(t.Context(), provider.Request{Origin: provider.Origin{Agent: "a"}})
	if window := provider.Window(t.Context(), p); err != nil || reply.Content != "café" || window != 900 {
		t.Errorf("got %+v, %v, window %d", reply, err, window)
	}
}
