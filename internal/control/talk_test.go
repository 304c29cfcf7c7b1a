package control_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

func wantRefused(t *testing.T, err error, words string) {
	t.Helper()
	if !errors.Is(err, baton.ErrRefused) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
}

func wantOnce(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if n := strings.Count(text, part); n != 1 {
			t.Errorf("%q is there %d times:\n%s", part, n, text)
		}
	}
}

// held is a model whose nth call waits until it is let go or cut off.
func held(n int, inner *Model) (m *Model, entered, letGo chan struct{}) {
	m, entered, letGo = &Model{}, make(chan struct{}), make(chan struct{})
	m.Reply = func(ctx context.Context, q provider.Request) (provider.Reply, error) {
		if len(m.Asked()) == n {
			close(entered)
			select {
			case <-letGo:
			case <-ctx.Done():
				return provider.Reply{}, ctx.Err()
			}
		}
		return inner.Reply(ctx, q)
	}
	return m, entered, letGo
}

func TestAQuestionParksTheRunAndItsAnswerReachesLaterAgents(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{
		"a": {Call("ask", `{"question":"Which colour?","options":["red","teal"]}`, "handoff", `{"summary":"guessed"}`), Say("Over to b")},
		"b": {Say("done")},
	})
	w := NewWorker(t, "agents: [{name: a, role: A., tools: [ask]}, {name: b, role: B.}]", m)
	stop := r.StartWorker(w)
	id := r.Send("Paint")
	AwaitNth[events.QuestionAsked](r, id, 1)
	stop()
	s := Must(r.Status(r.Ctx, id))(t)
	Equal(t, "status", fmt.Sprint(s.Status, s.Questions), "waiting[{c1 Which colour? [red teal] a main}]")

	_, err := r.Approve(r.Ctx, id, "")
	wantRefused(t, err, "it waits for an answer")
	_, err = r.Answer(r.Ctx, id, baton.Answer{Text: " "})
	wantRefused(t, err, "empty")
	NoError(t, r.Say(r.Ctx, id, baton.Message{Text: "Use a roller"}))
	Must(r.Answer(r.Ctx, id, baton.Answer{Text: "ochre", By: "ada"}))(t)
	_, err = r.Answer(r.Ctx, id, baton.Answer{Text: "blue", ID: "c1"})
	wantRefused(t, err, "answered already")

	r.StartWorker(w)
	Equal(t, "notes", len(r.Ends(id, events.Completed).State.Notes), 2)
	asked := m.Asked()
	Equal(t, "model calls", len(asked), 3)
	wantOnce(t, TextOf(asked[1]), "ochre", "Use a roller", "another call of this reply was a question")
	wantOnce(t, TextOf(asked[2]), "ochre", "Use a roller", "Which colour?")
	Equal(t, "by", All[events.QuestionAnswered](r, id)[0].By, "ada")
	Contains(t, All[events.MessageSent](r, id)[0].By, "@")
}

func TestATurnCannotEndWithoutHavingSeenAMessage(t *testing.T) {
	for name, ending := range map[string]provider.Reply{"text": Say("first"), "call": Call("finish", `{"summary":"first"}`)} {
		t.Run(name, func(t *testing.T) {
			r := NewRig(t)
			m, entered, letGo := held(1, Scripted(map[string][]provider.Reply{"a": {ending, Say("second")}}))
			r.StartWorker(NewWorker(t, "limits: {max_steps: 1}\nagents: [{name: a, role: A.}]", m))
			id := r.Send("Go")
			<-entered
			for range 2 {
				NoError(t, r.Say(r.Ctx, id, baton.Message{Text: "In French", ID: "m1"}))
			}
			wantRefused(t, r.Say(r.Ctx, id, baton.Message{Text: "In Dutch", ID: "m1"}), "a different message")
			close(letGo)
			Equal(t, "output", r.Ends(id, events.Completed).Output, "second")
			wantOnce(t, m.LastText(), "In French")
			wantOnce(t, m.LastText(), map[string]string{"text": "was not delivered", "call": "has not seen this"}[name])
			messages := m.Asked()[1].Messages
			Equal(t, "the last message", fmt.Sprint(messages[len(messages)-1].Role, " ", messages[len(messages)-1].Content), "user In French")

			NoError(t, r.Say(r.Ctx, id, baton.Message{Text: "In French", ID: "m1"}))
			wantRefused(t, r.Say(r.Ctx, id, baton.Message{Text: "Too late"}), "use continue")
		})
	}
}

func TestNowCutsTheModelCallShort(t *testing.T) {
	r := NewRig(t)
	m, entered, _ := held(1, Scripted(map[string][]provider.Reply{"a": {Say("done")}}))
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: A.}]", m))
	id := r.Send("Go")
	<-entered
	NoError(t, r.Say(r.Ctx, id, baton.Message{Text: "Stop that", Now: true}))
	r.Ends(id, events.Completed)
	wantOnce(t, m.LastText(), "Stop that")
	Equal(t, "failed calls", len(All[events.ModelFailed](r, id)), 0)
}

func TestAPinnedMessageToAQueuedRunCannotBeRetired(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{
		"a": {Call("handoff", `{"summary":"s","retire":[{"item":"No new files","why":"awkward"}]}`), Say("Over")},
		"b": {Say("done")},
	})
	w := NewWorker(t, "agents: [{name: a, role: A.}, {name: b, role: B.}]", m)
	NoError(t, r.Register(r.Ctx, w.Team))
	id := r.Send("Go", "Be brief")
	NoError(t, r.Say(r.Ctx, id, baton.Message{Text: "No new files", Constraint: true}))
	r.StartWorker(w)
	Equal(t, "constraints", fmt.Sprint(r.Ends(id, events.Completed).State.Constraints), "[Be brief No new files]")
	wantOnce(t, TextOf(m.Asked()[0]), "No new files")
	wantOnce(t, m.LastText(), "No new files")
}

func TestAMessageReachesEveryOpenBranchOrTheOneNamed(t *testing.T) {
	r := NewRig(t)
	question := Call("ask", `{"question":"Ready?"}`)
	m := ByTask(map[string][]provider.Reply{"Go": {FanOut("one", "two")}, "one": {question}, "two": {question}, "joined": {Say("done")}})
	r.StartWorker(NewWorker(t, "agents: [{name: lead, role: L., fan_out: [hand], finish: true}, {name: hand, role: H., tools: [ask]}]", m))
	id := r.Send("Go")
	AwaitNth[events.QuestionAsked](r, id, 2)
	NoError(t, r.Say(r.Ctx, id, baton.Message{Text: "For b2", Branch: "b2"}))
	NoError(t, r.Say(r.Ctx, id, baton.Message{Text: "For all"}))
	wantRefused(t, r.Say(r.Ctx, id, baton.Message{Text: "Lost", Branch: "b9"}), "no open branch")
	for range 2 {
		Must(r.Answer(r.Ctx, id, baton.Answer{Text: "yes"}))(t)
	}
	r.Ends(id, events.Completed)
	var heard []string
	for _, q := range m.Asked()[3:] {
		heard = append(heard, fmt.Sprint(q.Origin.Task, strings.Count(TextOf(q), "For all"), strings.Count(TextOf(q), "For b2")))
	}
	slices.Sort(heard)
	Equal(t, "who heard what", fmt.Sprint(heard), "[Go1 1 one1 0 two1 1]")
	Contains(t, m.LastText(), "- To the parallel branch b2, the user said: For b2\n- The user said: For all\n- Asked")
}

func TestAMessageThatRacesTheEndIsSeenOrRefused(t *testing.T) {
	r := NewRig(t)
	m := Replying(func(q provider.Request) provider.Reply {
		return Say(fmt.Sprint(strings.Count(TextOf(q), "One more thing")))
	})
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: A.}]", m))
	for i := range 30 {
		id := r.Send("Go")
		for range i % 6 { // each read lets the run get a little further
			Must(r.Status(r.Ctx, id))(t)
		}
		want := "1"
		if err := r.Say(r.Ctx, id, baton.Message{Text: "One more thing"}); err != nil {
			wantRefused(t, err, "use continue")
			want = "0"
		}
		Equal(t, "times that the last reply's request had it", r.Ends(id, events.Completed).Output, want)
	}
}

func TestContinueKeepsTheLedgerAndStartsLimitsAfresh(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{
		"a": {Call("handoff", `{"summary":"Built","decisions":["Use tabs"],"next_steps":["Stale step"]}`), Say("Changed")},
		"b": {Say("It is a chart"), Say("It is blue")},
	})
	w := NewWorker(t, "limits: {max_hops: 2}\nagents: [{name: a, role: A.}, {name: b, role: B.}]", m)
	NoError(t, r.Register(r.Ctx, w.Team))
	id := r.Send("Draw sales", "Be brief")
	_, err := r.Continue(r.Ctx, id, baton.FollowUp{Text: "Early"})
	wantRefused(t, err, "use say")
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	_, err = r.Continue(r.Ctx, id, baton.FollowUp{Text: "More", To: "c"})
	wantRefused(t, err, "no agent")

	Must(r.Continue(r.Ctx, id, baton.FollowUp{Text: "Make it blue"}))(t)
	s := r.Ends(id, events.Completed)
	Equal(t, "output and hops", fmt.Sprint(s.Output, " ", s.Hops), "It is blue 4")
	prompt := m.Asked()[2].Messages[1].Content
	wantOnce(t, prompt, "Make it blue", "Draw sales", "Use tabs", "Be brief")
	Contains(t, prompt, "It is a chart")
	if strings.Contains(prompt, "Stale step") || strings.Index(prompt, "Make it blue") > strings.Index(prompt, "Draw sales") {
		t.Errorf("the new request is not in front, or stale steps remain:\n%s", prompt)
	}

	Must(r.Continue(r.Ctx, id, baton.FollowUp{Text: "Add a title"}))(t)
	r.Ends(id, events.Completed)
	if strings.Contains(m.LastText(), "- user:") {
		t.Errorf("a reply of the team's passes for the user's words:\n%s", m.LastText())
	}
}

func TestAFollowUpIsShownTheQuestionThatWasOpen(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{"a": {Call("ask", `{"question":"Which colour?"}`), Say("done")}})
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: A., tools: [ask]}]", m))
	id := r.Send("Paint")
	AwaitNth[events.QuestionAsked](r, id, 1)
	Must(r.Cancel(r.Ctx, id))(t)
	Must(r.Continue(r.Ctx, id, baton.FollowUp{Text: "Teal"}))(t)
	r.Ends(id, events.Completed)
	Contains(t, m.LastText(), "still open: Which colour?")
}
