package baton_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"example.com/baton"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

// script stands in for a model, so that the examples need no key. Without it, a team uses OpenAI.
func script(replies string) map[string]provider.Provider {
	model, err := provider.ParseScript([]byte(replies))
	if err != nil {
		log.Fatal(err)
	}
	return map[string]provider.Provider{"default": model}
}

// A team with a tool of its own. The tool's schema comes from its argument's type.
func Example() {
	type order struct {
		ID string `json:"id"`
	}
	refund := tools.New("refund", "Refund an order.", func(_ context.Context, o order) (string, error) {
		fmt.Println("refunding", o.ID)
		return "refunded", nil
	})
	support := baton.Team{Name: "support", Agents: []baton.Agent{
		{Name: "triage", Role: "Find out what the customer needs."},
		{Name: "billing", Role: "Settle it.", Tools: []string{"refund"}},
	}}
	model := script(`
triage: [{text: The customer wants a refund for A7.}]
billing: [{calls: [{tool: refund, arguments: {id: A7}}]}, {text: Order A7 is refunded.}]`)

	worker := baton.Worker{Team: support, Tools: []*tools.Tool{refund}, Providers: model}
	status, err := baton.Run(context.Background(), worker, "Order A7 came broken")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.Status, status.Output)
	// Output:
	// refunding A7
	// completed Order A7 is refunded.
}

// The smallest team. A reply in plain text ends the run.
func Example_oneAgent() {
	solo := baton.Team{Name: "solo", Agents: []baton.Agent{{Name: "poet", Role: "Write one line."}}}
	model := script(`poet: [{text: The tide keeps its own time.}]`)

	status, err := baton.Run(context.Background(), baton.Worker{Team: solo, Providers: model}, "The sea")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.Output)
	// Output: The tide keeps its own time.
}

// One handoff, between agents that are Go functions. The second does not repeat the decision, and it is kept.
func Example_handoff() {
	plan := func(context.Context, baton.State) (baton.Update, error) {
		return baton.Update{
			Summary:   "The design is settled.",
			Decisions: []baton.Decision{{Decision: "Use encoding/csv", Rationale: "No new dependency"}},
			NextSteps: []string{"Write export.go"},
		}, nil
	}
	build := func(_ context.Context, s baton.State) (baton.Update, error) {
		fmt.Printf("%s to %s: %s\n", s.From, s.To, s.NextSteps[0])
		return baton.Update{Summary: "The export works."}, nil
	}
	pair := baton.Team{Name: "pair", Agents: []baton.Agent{{Name: "architect", Func: plan}, {Name: "coder", Func: build}}}

	status, err := baton.Run(context.Background(), baton.Worker{Team: pair}, "Add CSV export")
	if err != nil {
		log.Fatal(err)
	}
	kept := status.State.Decisions[0]
	fmt.Printf("%s\n%s, by %s: %s\n", status.Output, kept.Decision, kept.By, kept.Rationale)
	// Output:
	// architect to coder: Write export.go
	// The export works.
	// Use encoding/csv, by architect: No new dependency
}

// The tool loop: the model calls, reads the result, and calls again. A failed call is a result too.
func Example_toolLoop() {
	type item struct {
		Name string `json:"name"`
	}
	stock := tools.New("stock", "Count an item.", func(_ context.Context, in item) (int, error) {
		if in.Name != "pears" {
			return 0, errors.New("there are only pears")
		}
		return 12, nil
	})
	model := provider.Func(func(_ context.Context, r provider.Request) (provider.Reply, error) {
		last, name := r.Messages[len(r.Messages)-1], "pairs"
		if last.Role == provider.ToolResult {
			fmt.Println("the model reads:", last.Content)
			if name = "pears"; !strings.Contains(last.Content, "only pears") {
				return provider.Reply{Content: "We have " + last.Content + "."}, nil
			}
		}
		return provider.Reply{Calls: []provider.Call{{ID: name, Name: "stock", Arguments: `{"name": "` + name + `"}`}}}, nil
	})
	shop := baton.Team{Name: "shop", Agents: []baton.Agent{{Name: "clerk", Role: "Answer from the stock.", Tools: []string{"stock"}}}}

	worker := baton.Worker{Team: shop, Tools: []*tools.Tool{stock}, Providers: map[string]provider.Provider{"default": model}}
	status, err := baton.Run(context.Background(), worker, "How many pairs?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.Output)
	// Output:
	// the model reads: Error: Tool 'stock' failed: there are only pears
	// the model reads: 12
	// We have 12.
}

// A gated call waits for a decision. A denial goes back to the model with its reason.
func Example_approvals() {
	dir, err := os.MkdirTemp("", "approvals-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	writer := baton.Agent{Name: "writer", Role: "Keep the notes.", Tools: []string{"write_file"}}
	writer.RequireApproval.All = true
	model := script(`
writer:
  - calls: [{tool: write_file, arguments: {path: .env, content: DEBUG=1}}]
  - calls: [{tool: write_file, arguments: {path: notes.txt, content: Set DEBUG}}]
  - text: I left a note instead.`)
	approve := func(_ context.Context, call baton.Approval) error {
		if strings.Contains(string(call.Arguments), ".env") {
			return errors.New("leave the settings alone")
		}
		return nil
	}

	notes := baton.Team{Name: "notes", Agents: []baton.Agent{writer}}
	status, err := baton.Run(context.Background(), baton.Worker{Team: notes, Workspace: dir, Providers: model, Approve: approve}, "Turn on debugging")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.Output, status.State.Evidence.Written)
	// Output: I left a note instead. [notes.txt]
}

// A service: this process coordinates and serves a team, and any client of the bus submits tasks.
func ExampleClient_Serve() {
	dir, err := os.MkdirTemp("", "service-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	client, err := baton.Connect(ctx, baton.Options{DataDir: dir}) // or URL, to join a NATS cluster
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	shout := func(_ context.Context, s baton.State) (baton.Update, error) {
		return baton.Update{Summary: strings.ToUpper(s.Task)}, nil
	}
	criers := baton.Team{Name: "criers", Agents: []baton.Agent{{Name: "crier", Func: shout}}}
	if err := client.Register(ctx, criers); err != nil {
		log.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- client.Coordinate(ctx, baton.Coordinator{}) }()
	go func() { stopped <- client.Serve(ctx, baton.Worker{Team: criers}) }()

	status, err := client.SubmitAndWait(ctx, baton.Task{Team: "criers", ID: "news-1", Text: "hear ye"})
	stop()
	if err := errors.Join(err, <-stopped, <-stopped); err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.ID, status.Output)
	// Output: news-1 HEAR YE
}

// A run on a data directory can be taken up again: here from its second handoff, with one more constraint.
func ExampleClient_Fork() {
	dir, err := os.MkdirTemp("", "fork-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx := context.Background()
	client, err := baton.Connect(ctx, baton.Options{DataDir: dir})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	step := func(_ context.Context, s baton.State) (baton.Update, error) {
		fmt.Println(s.To, "works under", s.Constraints)
		return baton.Update{Summary: "Done by " + s.To}, nil
	}
	worker := baton.Worker{Team: baton.Team{Name: "pair", Agents: []baton.Agent{{Name: "architect", Func: step}, {Name: "coder", Func: step}}}}
	first, err := client.Run(ctx, worker, baton.Task{ID: "export", Text: "Add CSV export"})
	if err != nil {
		log.Fatal(err)
	}

	edited := first.State
	edited.Constraints = append(edited.Constraints, "Use semicolons")
	id, err := client.Fork(ctx, "export", baton.Fork{Hop: 2, State: &edited})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := client.Run(ctx, worker, baton.Task{ID: id}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// architect works under []
	// coder works under []
	// coder works under [Use semicolons]
}

// A tool that knows its customer and asks a person about large amounts, and a result of a known shape.
func ExampleCallerOf() {
	type order struct {
		Amount int `json:"amount"`
	}
	type verdict struct {
		Refunded bool `json:"refunded"`
	}
	refund := tools.New("refund", "Refund an order.", func(ctx context.Context, o order) (string, error) {
		caller := baton.CallerOf(ctx) // Team, Run, Branch, Agent and Context
		fmt.Println("refunding", o.Amount, "to", caller.Context["customer"])
		return "refunded", nil
	})
	refund.NeedsApproval = tools.When(func(_ context.Context, o order) bool { return o.Amount > 50 })
	worker := baton.Worker{
		Team:  baton.Team{Name: "support", Agents: []baton.Agent{{Name: "billing", Role: "Settle it.", Tools: []string{"refund"}, Output: baton.OutputOf[verdict]()}}},
		Tools: []*tools.Tool{refund},
		Providers: script(`
billing:
  - calls: [{tool: refund, arguments: {amount: 20}}, {tool: refund, arguments: {amount: 80}}]
  - calls: [{tool: finish, arguments: {summary: Both are refunded., result: {refunded: true}}}]`),
		Approve: func(_ context.Context, call baton.Approval) error {
			fmt.Println("approving", string(call.Arguments))
			return nil
		},
	}

	dir, err := os.MkdirTemp("", "baton-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx := context.Background()
	client, err := baton.Connect(ctx, baton.Options{DataDir: dir})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	status, err := client.Run(ctx, worker, baton.Task{Text: "Two orders came broken", Context: map[string]any{"customer": "c-42"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(baton.ResultOf[verdict](status))
	// Output:
	// refunding 20 to c-42
	// approving {"amount":80}
	// refunding 80 to c-42
	// {true} <nil>
}
