package report

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"example.com/baton"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// history runs a team on a script, denying every gated call, and returns the events.
func history(t *testing.T, file, replies string) []events.Event {
	t.Helper()
	declared, err := team.Parse([]byte(file))
	script, err2 := provider.ParseScript([]byte(replies))
	c, err3 := baton.Connect(t.Context(), baton.Options{DataDir: t.TempDir(), SyncInterval: true})
	if err := errors.Join(err, err2, err3); err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	w := baton.Worker{Team: declared, Workspace: t.TempDir(), Providers: map[string]provider.Provider{"default": script},
		Approve: func(context.Context, baton.Approval) error { return errors.New("not today") }}
	_, err = c.Run(t.Context(), w, baton.Task{ID: "r1", Text: "Do it", Constraints: []string{"Be brief"}})
	all, err2 := c.Events(t.Context(), "r1")
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	return all
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func of(history []events.Event) Report {
	w := newWriter("r1")
	for _, e := range history {
		w.take(e)
	}
	return w.finish()
}

func outline(r Report) (turns []string) {
	for _, t := range r.Turns {
		line := fmt.Sprintf("%s %s %t:", t.Agent, t.Outcome, t.Success)
		for _, result := range t.Results {
			line += fmt.Sprintf(" %s=%t", result.Name, result.Success)
		}
		turns = append(turns, line)
	}
	return turns
}

func TestReportOfARun(t *testing.T) {
	log := history(t, `
team: pair
protocol: hybrid_min
agents:
  - {name: coder, role: Code., tools: [write_file, run_command, append_file], require_approval: [append_file]}
  - {name: reviewer, role: Review.}`, `
coder:
  - calls:
      - {tool: write_file, arguments: {path: a.txt, content: AA}}
      - {tool: write_file, arguments: "{broken"}
      - {tool: run_command, arguments: {command: exit 3}}
      - {tool: append_file, arguments: {path: b.txt, content: B}}
  - calls:
      - {tool: handoff, arguments: {summary: Written, decisions: [{decision: Use A, rationale: It is first}], next_steps: [Review]}}
      - {tool: handoff, arguments: {summary: Twice}}
reviewer: [{text: Fine, usage: {prompt_tokens: 7}}]`)
	r := of(log)
	same(t, "turns", outline(r), []string{
		"coder handed off to reviewer true: write_file=true write_file=false run_command=false append_file=false handoff=true handoff=false",
		"reviewer finished true:"})
	same(t, "run", []any{r.Task, r.Status, r.Output, r.Model, r.Usage.Tokens(), r.Files}, []any{"Do it", events.Completed, "Fine", "script", 7, []string{"a.txt"}})
	same(t, "commands", r.Commands, []Command{{"coder", events.Command{Command: "exit 3", Cwd: ".", ExitCode: 3}}})
	calls := r.Turns[0].Calls
	same(t, "metadata", []Metadata{calls[1].Metadata, calls[3].Metadata}, []Metadata{{RawArguments: "{broken"}, {ApprovalRequired: true, Approved: new(false)}})
	// The state has a constraint, a decision, a step, a note, a file and a command. hybrid_min shows the constraint and the step.
	if h := r.Handoffs[1]; h.Facts != 6 || h.View.Facts != 2 || h.View.Tokens >= h.Tokens {
		t.Errorf("got %+v with the view %+v", h, h.View)
	}

	var written struct{ Turns []map[string]json.RawMessage }
	data, err := json.Marshal(r)
	if err := errors.Join(err, json.Unmarshal(data, &written)); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"task", "agent_name", "tool_calls", "tool_results", "final_output", "success", "steps"} {
		if value := string(written.Turns[1][key]); value == "" || value == "null" {
			t.Errorf("a turn's %s is %q", key, value)
		}
	}
	for _, want := range []string{
		`{"tool_name":"run_command","arguments":{"command":"exit 3"},"call_id":"` + calls[2].CallID + `","metadata":{}}`,
		`{"tool_name":"write_file","success":true,"result":"Wrote a.txt (2 bytes)","error":null,"call_id":"` + calls[0].CallID + `","metadata":{}}`,
	} {
		if !bytes.Contains(data, []byte(want)) {
			t.Errorf("no %s in %s", want, data)
		}
	}

	t.Run("at every moment", func(t *testing.T) {
		for n := 1; n < len(log); n++ {
			if r := of(log[:n]); r.Status.Ended() || !strings.Contains(r.Markdown(), ", not ended") {
				t.Errorf("after %d events:\n%s", n, r.Markdown())
			}
		}
	})
	t.Run("cancelled in a call", func(t *testing.T) {
		started := slices.IndexFunc(log, func(e events.Event) bool { return e.Type() == "baton.tool.started" })
		end := log[len(log)-1]
		end.Data = events.RunEnded{Status: events.Cancelled}
		results := of(append(slices.Clone(log[:started+1]), end)).Turns[0].Results
		same(t, "unknown", []any{len(results), results[0].Metadata.Unknown, results[1].Metadata.Unknown}, []any{4, true, false})
	})
}

func TestARetryDoesNotChangeWhatAHandoffHeld(t *testing.T) {
	started := func(facts int) events.Event {
		return events.Event{Data: events.TurnStarted{Prompt: &events.Prompt{Facts: facts, Shown: facts}}}
	}
	h := of([]events.Event{{Data: events.Handoff{}}, started(1), {Data: events.RunRetried{}}, started(3)}).Handoffs[0]
	same(t, "facts", []int{h.Facts, h.View.Facts}, []int{1, 1})
}

func TestParallelBranchesKeepTheirOwnTurns(t *testing.T) {
	r := of(history(t, `
team: split
agents:
  - {name: lead, role: Split., fan_out: [worker], finish: true}
  - {name: worker, role: Work.}`, `
lead:
  - calls: [{tool: fan_out, arguments: {branches: [{agent: worker, task: one}, {agent: worker, task: two}]}}]
  - text: Joined
worker:
  - {when: two, calls: [{tool: finish, arguments: {summary: No, failed: true}}]}
  - text: Done`))
	turns := outline(r)
	slices.Sort(turns)
	same(t, "turns", turns, []string{"lead fanned out true: fan_out=true", "lead finished true:", "worker failed false: finish=true", "worker finished true:"})
}

func TestForeignTextStaysText(t *testing.T) {
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
	// read returns the kinds of node in a report that has foreign in every place, and its last list item's text.
	read := func(foreign string) (kinds []string, item string) {
		result := &ToolResult{Result: foreign}
		source := []byte(Report{
			Task: "x" + foreign, Output: foreign, Model: foreign, Risks: []string{foreign},
			Decisions: []handoff.Decision{{Decision: foreign, Rationale: foreign}},
			Handoffs:  []*Handoff{{From: foreign, Reason: foreign}},
			Commands:  []Command{{Command: events.Command{Command: foreign, Cwd: foreign, Stdout: foreign}}},
			Turns:     []*Turn{{Output: foreign, Outcome: foreign, Calls: []*ToolCall{{Name: foreign, result: result}}}},
		}.Markdown())
		if bytes.ContainsAny(source, "\x1b\r") {
			t.Errorf("%q reaches the terminal", foreign)
		}
		_ = ast.Walk(parser.Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			if entering && n.Kind() != ast.KindText {
				kinds = append(kinds, n.Kind().String())
			}
			if n.Kind() == ast.KindTextBlock && item == "" {
				item = string(util.UnescapePunctuations(n.Lines().Value(source)))
			}
			return ast.WalkContinue, nil
		})
		return kinds, item
	}
	plain, _ := read("plain")
	for _, foreign := range []string{
		"<img src=x>", "[a](http://x.test) ![b](y)", "https://x.test www.x.test me@x.test", "a | b \\| c\\", "```\n# out\n````", "a\n\n# Heading #",
		"*a* __b__ _c_ ~~d~~ `e` é_f_é", "- a", "12. a", "3) a", "[x] a", "> a", "---", "&lt;", "\x1b[31mred\rover", "snake_case 1.5",
	} {
		kinds, item := read(foreign)
		same(t, foreign, kinds, plain)
		same(t, foreign, item, term.Line(foreign))
	}
}
