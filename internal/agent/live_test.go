package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

func writes(r provider.Request, text string) {
	r.Stream(provider.Delta{Kind: provider.TextDelta, Text: text})
}

// followLive follows a run that need not exist yet. It returns each event and piece in turn.
func followLive(r *Rig, id string) <-chan any {
	seen := make(chan any, 1000)
	go func() {
		defer close(seen)
		_ = r.FollowLive(r.Ctx, id, func(e baton.Event) bool { seen <- e; return true }, func(p baton.Piece) { seen <- p })
	}()
	return seen
}

// nextPiece skips events.
func nextPiece(t *testing.T, seen <-chan any) baton.Piece {
	t.Helper()
	for next := range seen {
		if p, ok := next.(baton.Piece); ok {
			return p
		}
	}
	t.Fatal("no piece came")
	return baton.Piece{}
}

func TestRunStreamsEveryPartOfAReplyWithoutItsSecrets(t *testing.T) {
	r := NewBareRig(t)
	long := strings.Repeat("é", 600<<10) // more than one message holds
	heard := make(chan struct{}, 100)
	w := NewWorker(t, "agents: [{name: a, role: Work.}]", provider.Func(func(_ context.Context, in provider.Request) (provider.Reply, error) {
		token := r.Token()
		in.Stream(provider.Delta{Kind: provider.ReasoningDelta, Text: "It is " + token[:9]})
		<-heard
		in.Stream(provider.Delta{Kind: provider.ReasoningDelta, Text: token[9:] + ". " + long})
		writes(in, "Caf\xc3")
		in.Stream(provider.Delta{Kind: provider.CallDelta, Name: "finish", Text: `{"summary":`})
		writes(in, "\xa9 "+token[:3])
		in.Stream(provider.Delta{Kind: provider.CallDelta, Text: ` "done"}`})
		return Call("finish", `{"summary": "done"}`), nil
	}))
	got := map[string]string{}
	w.Workspace, w.Stream = r.Workspace, func(p baton.Piece) {
		Equal(t, "a gap", p.Gap, false)
		got[string(p.Kind)+p.Name] += p.Text
		heard <- struct{}{}
	}
	s := Must(r.Run(r.Ctx, w, baton.Task{Text: "work"}))(t)
	Equal(t, "the reasoning is whole and redacted", got["reasoning"] == "It is [redacted]. "+long, true)
	Equal(t, "text", got["text"], "Café "+r.Token()[:3])
	Equal(t, "call", got["callfinish"], `{"summary": "done"}`)
	Equal(t, "the log", fmt.Sprint(r.Types(s.ID)), "[handoff turn.started model.replied run.completed]")
}

func TestARetryStartsTheTextAgain(t *testing.T) {
	r := NewRig(t)
	step := make(chan struct{})
	failed := false
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: Work.}]", provider.Func(func(_ context.Context, in provider.Request) (provider.Reply, error) {
		if <-step; failed {
			writes(in, "three.")
			return Say("three."), nil
		}
		writes(in, "one.")
		<-step
		in.Stream(provider.Delta{Kind: provider.RestartDelta})
		writes(in, "two.")
		<-step
		failed = true
		return provider.Reply{}, errors.New("the line dropped")
	})))
	seen := followLive(r, r.Send("work"))
	<-seen
	for _, want := range []string{"text one.", "restart ", "text two.", "restart ", "text three."} {
		if want == "restart " || want == "text one." || want == "text three." {
			step <- struct{}{}
		}
		p := nextPiece(t, seen)
		Equal(t, "piece", string(p.Kind)+" "+p.Text, want)
	}
}

func TestBranchesStreamAtOnceToFollowersWhoComeLateOrAreStuck(t *testing.T) {
	r := NewRig(t)
	begin, end := make(chan struct{}), make(chan struct{})
	r.StartWorker(NewWorker(t, "agents: [{name: lead, role: Split., fan_out: [hand], finish: true}, {name: hand, role: Work.}]",
		provider.Func(func(_ context.Context, in provider.Request) (provider.Reply, error) {
			switch {
			case in.Origin.Agent == "hand":
				<-begin
				writes(in, in.Origin.Task+" begins.")
				<-end
				writes(in, in.Origin.Task+" ends.")
			case in.Origin.Replies == 0:
				return Call("fan_out", `{"branches": [{"agent": "hand", "task": "left"}, {"agent": "hand", "task": "right"}]}`), nil
			}
			return Say("done"), nil
		})))
	id := r.Send("work")
	early, stuck := followLive(r, id), make(chan struct{})
	isStuck := sync.OnceFunc(func() { close(stuck) })
	go r.FollowLive(r.Ctx, id, func(baton.Event) bool { isStuck(); <-r.Ctx.Done(); return false }, func(baton.Piece) {}) //nolint:errcheck // it ends with the test
	<-early
	<-stuck
	close(begin)
	first, second := nextPiece(t, early), nextPiece(t, early)
	Contains(t, first.Text+second.Text, "left begins.", "right begins.")
	Equal(t, "the branches differ", first.Branch != second.Branch, true)

	late := followLive(r, id)
	<-late
	close(end)
	for _, follower := range []<-chan any{early, early, late, late} {
		p := nextPiece(t, follower)
		Contains(t, p.Text, " ends.")
		Equal(t, "a gap", p.Gap, follower == late)
	}
	r.Ends(id, events.Completed)
}
