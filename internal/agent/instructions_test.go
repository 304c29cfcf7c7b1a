package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

func TestWhichInstructionsAnAgentGets(t *testing.T) {
	const reader = "agents: [{name: a, role: A., tools: [read_file]}]"
	both := map[string]string{"AGENTS.md": "RULE-A", "CLAUDE.md": "RULE-C", "docs/style.md": "RULE-S"}
	for name, c := range map[string]struct {
		yaml  string
		files map[string]string
		want  string
	}{
		"AGENTS.md first":      {reader, both, "RULE-A"},
		"else CLAUDE.md":       {reader, map[string]string{"AGENTS.md": "", "CLAUDE.md": "RULE-C"}, "RULE-C"},
		"as Windows saves it":  {reader, map[string]string{"Agents.MD": "\ufeffRULE-A\r\n"}, "RULE-A"},
		"named by the team":    {"instructions: [docs/style.md, missing.md]\n" + reader, both, "RULE-S"},
		"none":                 {"instructions: none\n" + reader, both, ""},
		"none for one agent":   {"agents: [{name: a, role: A., tools: [read_file], instructions: []}]", both, ""},
		"no file tools":        {"agents: [{name: a, role: A.}]", both, ""},
		"named with no tools":  {"agents: [{name: a, role: A., instructions: CLAUDE.md}]", both, "RULE-C"},
		"a folder of the task": {reader, map[string]string{"web/CLAUDE.md": "RULE-C", "db/AGENTS.md": "RULE-A"}, "RULE-C"},
	} {
		t.Run(name, func(t *testing.T) {
			r, m := NewRig(t), Scripted(map[string][]provider.Reply{"a": {Say("done")}})
			for path, text := range c.files {
				r.Write(path, text)
			}
			r.StartWorker(NewWorker(t, c.yaml, m))
			r.Ends(r.Send("Add web/new/page.js."), events.Completed)
			for _, rule := range []string{"RULE-A", "RULE-C", "RULE-S"} {
				Equal(t, rule, strings.Contains(m.Asked()[0].Messages[0].Content, ">\n"+rule+"\n<"), rule == c.want)
			}
		})
	}
}

func TestAFoldersInstructionsComeWithTheWorkAndOutlastATrigger(t *testing.T) {
	r := NewRig(t)
	r.Write("AGENTS.md", "TOP-RULE")
	r.Write("db/AGENTS.md", "DB-RULE")
	r.Write("db/deep/schema.sql", "select 1")
	m := Scripted(map[string][]provider.Reply{"a": {
		Call("read_file", `{"path":"db/deep/schema.sql"}`), Call("list_files", `{"path":"db"}`), Call("note", `{"phase":"build"}`), Say("saved"), Say("done"),
	}})
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: A., tools: [read_file, list_files]}]", m))
	id := r.Send("Go")
	r.Ends(id, events.Completed)
	Equal(t, "triggers", triggers(r, id), "phase")
	Equal(t, "requests", len(m.Asked()), 5)
	for i, q := range m.Asked() {
		Equal(t, "the top's rules", strings.Count(TextOf(q), "TOP-RULE"), 1)
		Equal(t, "the folder's rules", strings.Count(TextOf(q), "DB-RULE"), min(i, 1))
	}
}

func TestInstructionsAreNotReadThroughALinkOutOfTheWorkspace(t *testing.T) {
	r, m := NewRig(t), Scripted(map[string][]provider.Reply{"a": {Say("done")}})
	outside := filepath.Join(t.TempDir(), "private")
	NoError(t, os.WriteFile(outside, []byte("PRIVATE"), 0o600))
	if err := os.Symlink(outside, filepath.Join(r.Workspace, "AGENTS.md")); err != nil {
		t.Skip(err)
	}
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: A., tools: [read_file]}]", m))
	r.Ends(r.Send("Go"), events.Completed)
	Equal(t, "shown", strings.Contains(m.LastText(), "PRIVATE"), false)
}

func TestAnAgentInARepositoryGetsItsBearings(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	r, m := NewRig(t), Scripted(map[string][]provider.Reply{"a": {Say("done")}})
	NoError(t, exec.Command("git", "init", "--quiet", "--initial-branch=topic", r.Workspace).Run())
	r.Write("AGENTS.md", "RULE-ABOVE")
	r.Write("service/cmd/main.go", "package main")
	w := NewWorker(t, "agents: [{name: a, role: A., tools: [read_file]}]", m)
	w.Workspace = filepath.Join(r.Workspace, "service")
	r.StartWorker(w)
	r.Ends(r.Send("One"), events.Completed)
	Contains(t, m.LastText(), "RULE-ABOVE", w.Workspace, "branch topic", "uncommitted: cmd/main.go", ": cmd/\n", "Date: 2")

	r.Write("service/new.go", "package service")
	r.Ends(r.Send("Two"), events.Completed)
	Equal(t, "the system message, which caches hold", m.Asked()[1].Messages[0].Content, m.Asked()[0].Messages[0].Content)
}
