package control_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/journal"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

// conversationSamples has one order at five points of its way, and one whose files are in a pack.
var conversationSamples = samples{
	runs: map[string]events.Stage{
		"asked": events.Waiting, "spoken-to": events.Running, "completed": events.Completed, "continued": events.Queued,
		"packed": events.Waiting, "paused": events.Waiting,
	},
	logged: []string{"asked", "spoken-to", "completed", "continued", "packed", "paused"},
	record: recordOrders,
	goOn:   finishOrders,
}

const (
	sampleName  = "front desk" // the default would name the machine
	packedFiles = 40
)

// orders is a team that asks, pays twice, has a branch pack, and gives a result. paid has a line for each payment.
func orders(r *Rig, agents ...string) (w baton.Worker, model *Model, paid chan string) {
	model, paid = Scripted(map[string][]provider.Reply{
		"clerk": {
			Call("ask", `{"question":"Which colour?","options":["red","blue"]}`),
			Call("pay", `{"amount":90}`),
			Call("fan_out", `{"branches":[{"agent":"packer","task":"Pack it"}]}`),
			Call("pay", `{"amount":5}`),
			Call("finish", `{"summary":"Sent","result":{"parcels":1}}`),
		},
		"packer": {Say("Packed")},
	}), make(chan string, 64)
	w = NewWorker(r.T, `workspace: per_run
agents:
  - {name: clerk, role: Sell., tools: [ask, pay], require_approval: [pay], fan_out: [packer], handoffs: [], finish: true, output: {type: object}}
  - {name: packer, role: Pack.}
`, model)
	type payment struct {
		Amount int `json:"amount"`
	}
	w.Agents, w.Tools = agents, []*tools.Tool{tools.New("pay", "Takes a payment.", func(ctx context.Context, in payment) (string, error) {
		caller := baton.CallerOf(ctx)
		paid <- fmt.Sprintln(caller.Run, in.Amount, caller.Context["customer"])
		return "paid", nil
	})}
	return w, model, paid
}

func order(id, files string) baton.Task {
	return baton.Task{Team: "t", ID: id, Text: "Order a teapot", Files: files, Context: map[string]any{"customer": 1042}}
}

func askedOrder(r *Rig, id, files string) string {
	Must(r.Submit(r.Ctx, order(id, files)))(r.T)
	AwaitNth[events.QuestionAsked](r, id, 1)
	return id
}

// settleOrder gives an order all that it needs of a person.
func settleOrder(r *Rig, id string) {
	NoError(r.T, r.Say(r.Ctx, id, baton.Message{Text: "No plastic", Constraint: true, By: sampleName}))
	Must(r.Answer(r.Ctx, id, baton.Answer{Text: "Dark blue", By: sampleName}))(r.T)
	AwaitNth[events.ApprovalRequested](r, id, 1)
	Must(r.Decide(r.Ctx, id, baton.Verdict{Approved: true, Always: true, Arguments: json.RawMessage(`{"amount":80}`), By: sampleName}))(r.T)
}

func recordOrders(r *Rig) {
	clerk, _, _ := orders(r, "clerk")
	packer, _, _ := orders(r, "packer")
	stopClerk, stopPacker, stopCoordinator := r.StartWorker(clerk), r.StartWorker(packer), r.StartCoordinator()
	for _, id := range []string{"completed", "continued"} {
		settleOrder(r, askedOrder(r, id, ""))
		r.Ends(id, events.Completed)
	}
	askedOrder(r, "asked", "")
	for i := range packedFiles {
		r.Write(fmt.Sprintf("seed/%d.txt", i), fmt.Sprintln("file", i))
	}
	askedOrder(r, "packed", filepath.Join(r.Workspace, "seed"))
	stopPacker()
	settleOrder(r, askedOrder(r, "spoken-to", ""))
	AwaitNth[events.Handoff](r, "spoken-to", 2)
	NoError(r.T, r.Say(r.Ctx, "spoken-to", baton.Message{Text: "Wrap it as a gift", Now: true, By: sampleName}))
	stopClerk()
	Must(r.Continue(r.Ctx, "continued", baton.FollowUp{Text: "Add a card", By: sampleName}))(r.T)
	stopCoordinator()

	b := Underneath(r)
	defer b.Close() // or it would serve the store on
	j := journal.New(b)
	Must(r.Submit(r.Ctx, order("paused", "")))(r.T)
	Must(j.Extend(r.Ctx, Must(j.Load(r.Ctx, "paused"))(r.T).Main(), events.TurnPaused{Reason: "a usage limit to lift", Until: time.Now().UTC()}))(r.T)
}

func finishOrders(r *Rig) {
	t := r.T
	Equal(t, "the files are in a pack", Must(r.Status(r.Ctx, "packed"))(t).Files.Packed, true)
	NoError(t, r.ExportFiles(r.Ctx, "packed", r.Workspace))
	Equal(t, "the files of the pack", fmt.Sprint(len(Must(os.ReadDir(r.Workspace))(t)), r.Read("7.txt")), fmt.Sprint(packedFiles, "file 7\n"))

	w, model, paid := orders(r)
	stop := r.StartWorker(w)
	r.StartCoordinator()
	settleOrder(r, "asked")
	settleOrder(r, "packed")
	AwaitNth[events.QuestionAsked](r, "paused", 1)
	settleOrder(r, "paused")
	for _, id := range []string{"asked", "spoken-to", "completed", "continued", "packed", "paused"} {
		s := r.Ends(id, events.Completed)
		Equal(t, "the end of "+id, fmt.Sprint(string(s.Result), s.State.Constraints), `{"parcels":1}[No plastic]`)
	}
	stop()
	var payments strings.Builder
	for len(paid) > 0 {
		payments.WriteString(<-paid)
	}
	Contains(t, payments.String(), "asked 80 1042", "spoken-to 5 1042") // the second under the stored permit
	shown := map[string]string{}
	for _, q := range model.Asked() {
		shown[q.Origin.Task] += TextOf(q)
	}
	Contains(t, shown["Pack it"], "Wrap it as a gift")
	Contains(t, shown["Add a card"], "Order a teapot", "Dark blue", "No plastic")
}
