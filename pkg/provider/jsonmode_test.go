package provider_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/baton/internal/mockmodel"
	"example.com/baton/pkg/provider"
)

const addCall = `{"tool_calls": [{"tool_name": "add", "arguments": {"n":1}}], "final": null}`

func TestJSONRepliesWithCalls(t *testing.T) {
	for text, prose := range map[string]string{
		addCall:                                "",
		"```json\n" + addCall + "\n```":        "",
		"With {x} and {a: b}: " + addCall:      "With {x} and {a: b}:",
		`Given {"n": 1}, ` + addCall + " Done": `Given {"n": 1},  Done`,
		`<tool_call>{"name": "add", "arguments": {"n":1}}</tool_call>`:                               "",
		`[{"tool_name": "add", "parameters": {"n":1}}]`:                                              "",
		`{"why": "x", "tool_calls": {"name": "add", "arguments": "{\"n\":1}"}}`:                      "",
		`{"final": "early", "tool_calls": [3, {"function": {"name": "add", "arguments": {"n":1}}}]}`: "",
	} {
		content, calls, unusable := provider.ParseJSONReply(text)
		if content != prose || unusable != "" || !slices.Equal(spelled(calls), []string{`add{"n":1}`}) {
			t.Errorf("%s: %q, %v, %q", text, content, calls, unusable)
		}
	}
}

func TestJSONRepliesWithAnAnswer(t *testing.T) {
	quoted := `{"final": "Write {\"tool_name\": \"add\"}"}`
	many := strings.Repeat(`{"a":`, 5000)
	for text, want := range map[string]string{
		`Here: {"tool_calls": [], "final": "Yes"}`: "Yes",
		`{"final": {"ok": true}}`:                  `{"ok": true}`,
		quoted:                                     `Write {"tool_name": "add"}`,
		"Just words.":                              "Just words.",
		`{"name": "Ada", "age": 36}`:               `{"name": "Ada", "age": 36}`,
		many:                                       many,
	} {
		if content, calls, unusable := provider.ParseJSONReply(text); content != want || calls != nil || unusable != "" {
			t.Errorf("%.80s: %.80q, %v, %q", text, content, calls, unusable)
		}
	}
}

func TestJSONRepliesThatNeedCorrecting(t *testing.T) {
	for _, text := range []string{
		"{}",
		`{"tool_calls": 1}`,
		`{"tool_calls": [], "final": null}`,
		`{'tool_calls': [{'tool_name': 'add'}]}`,
		`{"tool_calls": [{"tool_name": "add", "arguments": {}}, {"tool_name": "su`,
		addCall + `{"tool_name": "su`,
		`<tool_call>{"name": "add", "arguments": {"n":`,
	} {
		if _, calls, unusable := provider.ParseJSONReply(text); calls != nil || !strings.Contains(unusable, "not valid JSON") {
			t.Errorf("%s: %v, %q", text, calls, unusable)
		}
	}
}

func FuzzJSONReply(f *testing.F) {
	f.Add(addCall)
	f.Add(`x {"a": {"final": 1} {"tool_name": "b"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, calls, unusable := provider.ParseJSONReply(text); unusable != "" && calls != nil {
			t.Errorf("an unusable reply has calls: %v", calls)
		}
	})
}

func TestJSONModeToolLoop(t *testing.T) {
	server := mockmodel.Start(t, mockmodel.Options{Reply: mockmodel.InOrder(
		mockmodel.Say(`<think>Not {"tool_name": "wipe"}</think>`+addCall),
		mockmodel.Say(`{"final": "Two."}`),
	)})
	config := server.Config()
	config.ToolMode = "json"
	p := mustNew(t, config)
	r := ask("hi", weather)
	reply := complete(t, p, r)
	if len(reply.Calls) != 1 || reply.Calls[0].ID == "" {
		t.Fatalf("got %+v", reply)
	}
	if reply = complete(t, p, answered(r, reply, "2")); reply.Content != "Two." {
		t.Errorf("got %+v", reply)
	}
	last := server.Requests()[1]
	if len(last.Tools) != 0 || !strings.Contains(last.Messages[0].Content, string(weather.Parameters)) ||
		last.Messages[2].Content != addCall || last.Last().Content != "Result of add:\n2" {
		t.Errorf("sent %s", last.Body)
	}
}
