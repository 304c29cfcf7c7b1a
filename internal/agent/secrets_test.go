package agent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

const workersKey = "k3y-0f-the-w0rker-5831"

// withKey gives a worker a secret that other clients do not know. No agent uses the server, so it is never called.
func withKey(t *testing.T, key, agents string, m provider.Provider) baton.Worker {
	return NewWorker(t, "mcp_servers: {crm: {url: 'http://127.0.0.1:1', headers: {X-Key: "+key+"}}}\nagents: "+agents, m)
}

func TestACallThatHoldsASecretIsNotRun(t *testing.T) {
	for name, written := range map[string]string{"plain": workersKey, "escaped": `\u006b` + workersKey[1:]} {
		t.Run(name, func(t *testing.T) {
			r := NewRig(t)
			m := Scripted(map[string][]provider.Reply{"a": {
				Call("write_file", `{"path":"f","content":"key: `+written+`"}`, "finish", `{"summary":"written"}`), Say("left out"),
			}})
			r.StartWorker(withKey(t, workersKey, "[{name: a, role: Write., tools: [write_file]}]", m))
			id := r.Send("Write")
			Equal(t, "output", r.Ends(id, events.Completed).Output, "left out")
			Equal(t, "the file", r.Read("f"), "")
			Contains(t, m.LastText(), "the arguments of write_file hold a secret")
			Equal(t, "the log holds the key", bytes.Contains(Must(json.Marshal(Must(r.Events(r.Ctx, id))(t)))(t), []byte(workersKey[1:])), false)
		})
	}
}

func TestATaskThatHoldsASecretIsRefused(t *testing.T) {
	r := NewRig(t)
	w := NewWorker(t, "agents: [{name: a, role: Work.}]", Replying(func(provider.Request) provider.Reply { return Say("done") }))
	r.StartWorker(w)
	for want, task := range map[string]baton.Task{
		"the task holds a secret":                     {Team: "t", Text: "Use " + r.Token()},
		"a constraint holds a secret":                 {Team: "t", Text: "Work", Constraints: []string{"Use " + r.Token()}},
		"the task holds a secret (a token or passwor": {Team: "unknown", Text: "Use " + r.Token()},
	} {
		_, err := r.Submit(r.Ctx, task)
		Equal(t, "refused", errors.Is(err, baton.ErrRefused), true)
		Contains(t, fmt.Sprint(err), want)
	}
	campaign := Must(team.ParseCoordination([]byte("task: Work\nagents: [{id: a, scope: 'Use " + r.Token() + "'}]")))(t)
	w.Workspace = r.Workspace
	_, err := r.Run(r.Ctx, w, baton.Task{Campaign: &campaign})
	Contains(t, fmt.Sprint(err), "the task holds a secret")

	id := r.Send("Work")
	r.Ends(id, events.Completed)
	_, err = r.Fork(r.Ctx, id, baton.Fork{Hop: 1, State: &baton.State{Task: "Use " + r.Token(), To: "a"}})
	Contains(t, fmt.Sprint(err), "the task holds a secret")
}

func TestAWorkerDoesNotWorkFromAConstraintThatItWouldAlter(t *testing.T) {
	r := NewRig(t)
	m := Replying(func(provider.Request) provider.Reply { return Say("done") })
	far := *r
	far.Client = r.Connect()
	far.StartWorker(withKey(t, workersKey, "[{name: a, role: Work.}]", m))
	id := r.Send("Work", "Log in with "+workersKey)
	Contains(t, r.Ends(id, events.Failed).Error, "a constraint holds a secret")
	Must(r.Retry(r.Ctx, id))(t)
	Contains(t, r.Ends(id, events.Failed).Error, "a constraint holds a secret")
	Equal(t, "requests", len(m.Asked()), 0)
}

func TestAWeakSecretGetsOneWarningAndIsLeftAlone(t *testing.T) {
	t.Setenv("PGPASSWORD", "postgres")
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	var log bytes.Buffer
	c := Must(baton.Connect(ctx, baton.Options{DataDir: t.TempDir(), SyncInterval: true, Logger: new(zerolog.New(zerolog.SyncWriter(&log)))}))(t)
	r := &Rig{Client: c, T: t, Ctx: ctx, Workspace: t.TempDir()}
	m := Scripted(map[string][]provider.Reply{"a": {Call("write_file", `{"path":"f","content":"image: postgres:16"}`), Say("done")}})
	w := NewWorker(t, "agents: [{name: a, role: Write., tools: [write_file], env: [PGPASSWORD]}]", m)
	w.Workspace = r.Workspace
	s := Must(c.Run(ctx, w, baton.Task{Text: "Write", Constraints: []string{"Use postgres"}}))(t)
	c.Close()
	Equal(t, "the file", r.Read("f"), "image: postgres:16")
	Equal(t, "the constraints", fmt.Sprint(s.State.Constraints), "[Use postgres]")
	Equal(t, "warnings", strings.Count(log.String(), "PGPASSWORD is too weak"), 1)
}
