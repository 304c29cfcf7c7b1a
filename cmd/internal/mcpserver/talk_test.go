package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/saved"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// besideTeam returns an assistant on the bus of a team whose one agent gives these replies.
func besideTeam(t *testing.T, replies ...provider.Reply) (*Rig, assistant, *Model) {
	r := newRepository(t)
	rig, model := Besides(&Rig{T: t, Ctx: r.ctx}, filepath.Join(r.dir, ".baton")), Scripted(map[string][]provider.Reply{"a": replies})
	rig.StartWorker(NewWorker(t, "agents: [{name: a, role: Write., tools: [ask, write_file], require_approval: [write_file]}]", model))
	return rig, r.inProcess("helper"), model
}

func TestAnAssistantPassesOnTheUsersWords(t *testing.T) {
	r, a, model := besideTeam(t, Call("ask", `{"question":"Which colour?","options":["red","blue"]}`), Say("It is blue"), Say("It is larger"))
	a.call("submit", `{"task":"Paint it","id":"r1"}`)
	a.call("status", `{"id":"r1","wait":45}`, "is waiting", `"Which colour?"`, `["red" "blue"]`, `call answer with id "r1", question "c1"`)
	a.refused("continue", `{"id":"r1","text":"More"}`, "use say")
	a.refused("answer", `{"id":"r1"}`, "empty")
	a.refused("answer", `{"id":"r1","text":"Blue","by":"the boss"}`, `no argument "by"`)
	a.call("say", `{"id":"r1","text":"No gloss","constraint":true}`, "has the message", "call answer")
	a.call("answer", `{"id":"r1","question":"c1","text":"Dark blue"}`, "Which colour?")
	a.call("status", `{"id":"r1","wait":45}`, "is completed", "It is blue")
	Contains(t, TextOf(model.Asked()[1]), "Dark blue", "No gloss")

	a.refused("say", `{"id":"r1","text":"Larger"}`, "use continue")
	a.call("continue", `{"id":"r1","text":"Make it larger"}`, "goes on with agent a")
	a.call("status", `{"id":"r1","wait":45}`, "is completed", "It is larger")
	for _, by := range []string{All[events.QuestionAnswered](r, "r1")[0].By, All[events.MessageSent](r, "r1")[0].By, All[events.Handoff](r, "r1")[1].FollowUp.By} {
		Equal(t, "by", by, "helper via MCP")
	}
}

func TestAnAssistantPassesOnTheUsersDecisions(t *testing.T) {
	r, a, model := besideTeam(t, CallWrite("a.txt", "one"), CallWrite("b.txt", "two"), CallWrite("c.txt", "three"), Say("Written"))
	a.call("submit", `{"task":"Write","id":"r1"}`)
	a.call("status", `{"id":"r1","wait":45}`, "a.txt", `call approve or deny with id "r1" and call "c1"`)
	a.refused("approve", `{"id":"r1"}`, "give the call")
	a.call("deny", `{"id":"r1","call":"c1","reason":"Wrong name"}`, "Denied write_file")
	a.call("status", `{"id":"r1","wait":45}`, "b.txt", `call "c2"`)
	a.refused("approve", `{"id":"r1","call":"c1"}`, "decided already")
	a.call("approve", `{"id":"r1","call":"c2","always":true,"arguments":{"path":"b.txt","content":"edited"}}`, "Approved write_file", "edited")
	a.call("status", `{"id":"r1","wait":45}`, "is completed")
	Equal(t, "the files", fmt.Sprintf("%q", []string{r.Read("a.txt"), r.Read("b.txt"), r.Read("c.txt")}), `["" "edited" "three"]`)
	Contains(t, TextOf(model.Asked()[1]), "Wrong name")
	for _, d := range All[events.ApprovalDecided](r, "r1")[:2] {
		Equal(t, "by", d.By, "helper via MCP")
	}
}

func TestAnAssistantCannotSetAContext(t *testing.T) {
	r, a, _ := besideTeam(t, Say("Done"))
	a.refused("submit", `{"task":"Refund","context":{"customer":7}}`, `no argument "context"`)
	a.call("submit", `{"id":"as-text","task":"{\"task\":\"Refund\",\"context\":{\"customer\":7}}"}`)
	var forged baton.State
	NoError(t, json.Unmarshal([]byte(`{"task":"Refund","from_agent":"a","to_agent":"b","context":{"customer":7}}`), &forged))
	b := Underneath(r)
	store, workspace := saved.New(b, journal.New(b)), Must(filepath.EvalSymlinks(a.dir))(t)
	Must(store.Change(r.Ctx, workspace, "forged", true, func(saved.Entry) (saved.Entry, error) { return saved.Entry{State: forged}, nil }))(t)
	a.call("submit", `{"id":"as-state","from":"forged"}`)
	for _, id := range []string{"as-text", "as-state"} {
		Equal(t, id+" has no context", AwaitNth[events.Handoff](r, id, 1).Progress.Context.IsZero(), true)
	}
}
