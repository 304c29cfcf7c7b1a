package provider_test

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/provider"
)

func vector(t *testing.T, name string) string {
	t.Helper()
	return string(Must(os.ReadFile(Vector(t, name)))(t))
}

// outcome names the way in which a call ended.
func outcome(reply provider.Reply, err error) string {
	switch {
	case errors.As(err, new(*provider.OverflowError)):
		return "overflow"
	case provider.IsPermanent(err):
		return "permanent"
	case err != nil:
		return err.Error()
	case reply.Unusable != "":
		return "unusable"
	case len(reply.Calls) > 0:
		return "call"
	}
	return "text"
}

func TestRecordedResponses(t *testing.T) {
	for want, names := range map[string][]string{
		"text":     {"llama-server/plain", "ollama/plain", "ollama/native-plain"},
		"call":     {"llama-server/tool-call", "llama-server/tool-choice-required", "ollama/tool-call", "ollama/native-tool-call"},
		"overflow": {"llama-server/overflow-one-message", "ollama/native-overflow-truncate-false"},
		"unusable": {
			"llama-server/length-in-tool-args", "llama-server/window-fills-mid-reply", "llama-server/tool-choice-none",
			"ollama/length-in-tool-args", "ollama/unoffered-tool", "ollama/native-length-in-tool-args", "ollama/native-window-fills-shift-false",
		},
		"permanent": {
			"llama-server/no-jinja-tools", "llama-server/history-broken-args", "llama-server/two-assistant-last", "ollama/unknown-model",
			"ollama/no-tool-support", "ollama/native-unknown-model", "ollama/native-no-tool-support", "ollama/native-string-args",
		},
	} {
		for _, name := range names {
			lines := strings.SplitN(vector(t, "providers/"+name+".txt"), "\n", 4) // request, status, blank, body
			status, _ := strconv.Atoi(lines[1][:3])
			var config provider.Config
			if strings.Contains(name, "native") {
				config.Type = "ollama"
			}
			p, _ := connect(t, config, inTurn(answer{status: status, body: lines[3]}))
			if got := outcome(p.Complete(t.Context(), ask("hi", weather))); got != want {
				t.Errorf("%s: %s, want %s", name, got, want)
			}
		}
	}
}

type kitCall struct {
	Name      string          `json:"tool_name"`
	Arguments json.RawMessage `json:"arguments"`
}

func sameCall(got provider.Call, want kitCall) bool {
	decoded := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&value)
		return value
	}
	return got.Name == want.Name && reflect.DeepEqual(decoded(got.Arguments), decoded(string(want.Arguments)))
}

// Baton agrees with HandoffKit, except where the vectors mark a defect, and on
// a call in a bare array, which HandoffKit takes for an answer.
func TestHandoffKitVectors(t *testing.T) {
	var vectors struct {
		Replies, Local []struct {
			Name, Reply, Task, Final, Quirk string
			Calls                           []kitCall
		}
	}
	if err := json.Unmarshal([]byte(vector(t, "handoffkit/tool_calls.json")), &vectors); err != nil || len(vectors.Replies) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, v := range vectors.Replies {
		content, calls, unusable := provider.ParseJSONReply(v.Reply)
		if v.Quirk == "" && v.Name != "json_array" {
			if content != v.Final || unusable != "" || !slices.EqualFunc(calls, v.Calls, sameCall) {
				t.Errorf("%s: %q, %v, %q", v.Name, content, calls, unusable)
			}
		} else if strings.Contains(v.Reply, "Ada") && !slices.Equal(spelled(calls), []string{`greet{"name":"Ada"}`}) {
			t.Errorf("%s: the call was lost: %v", v.Name, calls)
		}
	}
	for _, v := range vectors.Local {
		calls, _ := echoTurn(t, provider.Request{Tools: echoTools, Origin: provider.Origin{Task: v.Task}})
		if same := slices.EqualFunc(calls, v.Calls, sameCall); same != (v.Quirk == "") {
			t.Errorf("%q (quirk: %q): %v", v.Task, v.Quirk, calls)
		}
	}
}
