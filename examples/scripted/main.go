// Command scripted runs a team on replies from a script, which is how to test a team with no model.
//
//	go run ./examples/scripted
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"

	"example.com/baton"
	"example.com/baton/pkg/provider"
)

//go:embed replies.yaml
var replies []byte

func main() {
	script, err := provider.ParseScript(replies)
	if err != nil {
		log.Fatal(err)
	}
	team := baton.Team{Name: "writing", Agents: []baton.Agent{
		{Name: "writer", Role: "Draft the text."},
		{Name: "editor", Role: "Accept the draft, or send it back.", Handoffs: []string{"writer"}},
	}}
	worker := baton.Worker{Team: team, Providers: map[string]provider.Provider{"default": script}}

	status, err := baton.Run(context.Background(), worker, "Write a slogan for a bakery")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s after %d handoffs: %s%s\n", status.Status, status.Hops, status.Output, status.Error)
	for _, d := range status.State.Decisions {
		fmt.Printf("%s decided: %s (%s)\n", d.By, d.Decision, d.Rationale)
	}
}
