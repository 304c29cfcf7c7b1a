//go:build unix

package agent_test

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

const finishPaid = `{"summary":"paid"}`

func TestACallThatIsCutOffHasAnUnknownOutcomeAndBlocksTheFinish(t *testing.T) {
	for name, c := range map[string]struct {
		limit string
		reply provider.Reply
	}{
		"a hung Go tool":          {"tool_timeout: 100ms", Call("hang", `{}`, "finish", finishPaid)},
		"a Go tool that gives up": {"tool_timeout: 100ms", Call("wait", `{}`, "finish", finishPaid)},
		"a Go tool that says so":  {"tool_timeout: 1m", Call("unsure", `{}`, "finish", finishPaid)},
		"a command":               {"tool_timeout: 2s", Call("run_command", `{"command":"sleep 600"}`, "finish", finishPaid)},
		"the end of the turn":     {"turn_timeout: 5s", Call("wait", `{}`, "finish", finishPaid)},
	} {
		t.Run(name, func(t *testing.T) {
			r := NewRig(t)
			m := Scripted(map[string][]provider.Reply{"a": {c.reply, Say("I will check")}})
			w := NewWorker(t, "limits: {"+c.limit+"}\nagents: [{name: a, role: Pay., tools: [hang, wait, unsure, run_command]}]", m)
			w.Tools = []*tools.Tool{
				tools.New("hang", "Pay.", func(context.Context, struct{}) (string, error) { <-t.Context().Done(); return "", nil }),
				tools.New("wait", "Pay.", func(ctx context.Context, _ struct{}) (string, error) { <-ctx.Done(); return "", ctx.Err() }),
				tools.New("unsure", "Pay.", func(context.Context, struct{}) (string, error) { return "", tools.ErrUnknown }),
			}
			r.StartWorker(w)
			id := r.Send("Pay")
			Equal(t, "output", r.Ends(id, events.Completed).Output, "I will check")
			Equal(t, "outcome unknown", All[events.ToolFinished](r, id)[0].Unknown, true)
			Contains(t, m.LastText(), "unknown")
		})
	}
}

func TestAnAgentThatIsCutOffHasAnUnknownOutcome(t *testing.T) {
	for _, kind := range []string{"command", "function"} {
		t.Run(kind, func(t *testing.T) {
			r := NewRig(t)
			w := NewWorker(t, "limits: {turn_timeout: 3s}\nagents: [{name: a, command: [sleep, '600']}]", nil)
			if kind == "function" {
				w.Team.Agents[0].Command, w.Team.Agents[0].Input = nil, ""
				w.Team.Agents[0].Func = func(context.Context, baton.State) (handoff.Update, error) {
					<-t.Context().Done()
					return handoff.Update{}, nil
				}
			}
			r.StartWorker(w)
			id := r.Send("Pay")
			Contains(t, r.Ends(id, events.Failed).Error, "turn_timeout", "outcome is unknown")
			Equal(t, "outcome unknown", All[events.ToolFinished](r, id)[0].Unknown, true)
		})
	}
}

func TestAProgramThatCannotStartHasPlainlyFailed(t *testing.T) {
	r := NewRig(t)
	NoError(t, os.WriteFile(filepath.Join(r.Workspace, "broken"), []byte{0, 1, 2}, 0o755))
	r.StartWorker(NewWorker(t, "sandbox: 'off'\nagents: [{name: a, command: [./broken]}]", nil))
	id := r.Send("Go")
	Contains(t, r.Ends(id, events.Failed).Error, "not started")
	Equal(t, "outcome unknown", All[events.ToolFinished](r, id)[0].Unknown, false)
}

func TestAParkedModelThatBecomesACommandRunsIt(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{"a": {Call("list_files", `{}`, "write_file", `{"path":"f","content":"x"}`)}})
	stop := r.StartWorker(NewWorker(t, "agents: [{name: a, role: A., tools: [list_files, write_file], require_approval: true}]", m))
	id := r.Send("Go")
	asked := AwaitNth[events.ApprovalRequested](r, id, 1)
	stop()
	r.StartWorker(NewWorker(t, "agents: [{name: a, command: [echo, ran]}]", nil))
	Must(r.Approve(r.Ctx, id, asked.Approvals[0].ID))(t)
	Equal(t, "output", r.Ends(id, events.Completed).Output, "ran")
	for _, f := range All[events.ToolFinished](r, id) {
		Equal(t, "outcome unknown of "+f.Name, f.Unknown, false)
	}
	Equal(t, "the file", r.Read("f"), "")
}

// slowCommand opens the pipe "go" when it has started, and ends when that is closed.
const slowCommand = "cat go && echo passed"

// awaitCommand returns once slowCommand runs.
func awaitCommand(r *Rig) *os.File {
	return Must(os.OpenFile(filepath.Join(r.Workspace, "go"), os.O_WRONLY, 0))(r.T)
}

func TestACommandGoesOnWhileTheOnlyServerRestarts(t *testing.T) {
	for _, join := range []string{"by URL", "by data directory"} {
		t.Run(join, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(context.Background(), Patience)
			t.Cleanup(cancel)
			r := &Rig{T: t, Ctx: ctx, DataDir: t.TempDir(), Workspace: t.TempDir()}
			NoError(t, syscall.Mkfifo(filepath.Join(r.Workspace, "go"), 0o600))
			address := natstest.Reserve(t)
			serve := func() *baton.Client {
				c := Must(baton.Connect(ctx, baton.Options{DataDir: r.DataDir, Hosting: baton.HostAlways, Listen: address, SyncInterval: true}))(t)
				t.Cleanup(c.Close)
				return c
			}
			server := serve()
			options := baton.Options{DataDir: r.DataDir, Hosting: baton.HostNever, Logger: new(zerolog.Nop())}
			if join == "by URL" {
				options.URL = "nats://" + server.Token() + "@" + address
			}
			r.Client = Must(baton.Connect(ctx, options))(t)
			t.Cleanup(r.Close)
			w := NewWorker(t, "agents: [{name: tests, owns: [src], command: [sh, -c, '"+slowCommand+"']}]", nil)
			w.Lease = 2 * time.Second
			stop := r.StartWorker(w)
			id := r.Send("Test")
			command := awaitCommand(r)

			server.Close()
			time.Sleep(2 * w.Lease) // the length of the outage is what is tested
			serve()
			NoError(t, command.Close())
			Equal(t, "output", r.Ends(id, events.Completed).Output, "passed")
			stop()
		})
	}
}

func TestACommandEndsAsUnknownWhenOthersMayHaveTakenOver(t *testing.T) {
	r := NewRig(t)
	NoError(t, syscall.Mkfifo(filepath.Join(r.Workspace, "go"), 0o600))
	m := Scripted(map[string][]provider.Reply{"a": {Call("run_command", `{"command":"`+slowCommand+`"}`, "finish", finishPaid), Say("I will check")}})
	w := NewWorker(t, "agents: [{name: a, role: Test., tools: [run_command]}]", m)
	w.Lease = 2 * time.Second
	far, link := r.BehindProxy(func(*natstest.Proxy, baton.Event) {})
	far.StartWorker(w)
	id := r.Send("Test")
	command := awaitCommand(r)
	defer func() { _ = command.Close() }()

	reopen := link.Refuse()
	for { // until nobody reads the pipe
		if _, err := command.WriteString("."); err != nil {
			break
		}
		time.Sleep(w.Lease / 20)
	}
	reopen()
	Equal(t, "output", r.Ends(id, events.Completed).Output, "I will check")
	result := All[events.ToolFinished](r, id)[0]
	Equal(t, "outcome unknown", result.Unknown, true)
	Contains(t, m.LastText(), "outcome is unknown")
}
