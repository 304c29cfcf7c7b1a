// Command openai runs two agents on OpenAI, or on any server with its API: llama.cpp, vLLM, LM Studio.
// The key, where the server wants one, comes from OPENAI_API_KEY.
//
//	go run ./examples/openai "Explain leases in two sentences"
//	go run ./examples/openai -url http://localhost:8080/v1 -model qwen3
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"

	"example.com/baton"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func main() {
	url := flag.String("url", "https://api.openai.com/v1", "the server's base URL")
	model := flag.String("model", "gpt-4o-mini", "the model")
	flag.Parse()
	status, err := write(context.Background(), *url, *model, cmp.Or(flag.Arg(0), "Explain leases in two sentences"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n(%d handoffs, %d tokens)\n", status.Output, status.Hops, status.Usage.Tokens())
}

func write(ctx context.Context, url, model, task string) (baton.Status, error) {
	writing := baton.Team{
		Name:      "writing",
		Providers: map[string]team.Provider{"default": {Type: "openai", BaseURL: url, Model: model}},
		Agents: []baton.Agent{
			{Name: "writer", Role: "Draft the text, and hand it off as your summary."},
			{Name: "editor", Role: "Tighten the draft, and finish with it as your summary."},
		},
		Limits: team.Limits{MaxTokens: 20_000},
	}
	status, err := baton.Run(ctx, baton.Worker{Team: writing}, task)
	if err == nil && status.Status != events.Completed {
		err = errors.New(status.Error)
	}
	return status, err
}
