// Command ollama has a local model answer a question about the files of the current folder.
//
//	ollama pull llama3.1
//	go run ./examples/ollama -model llama3.1 "Which module is this?"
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
	url := flag.String("url", "http://localhost:11434", "the Ollama server")
	model := flag.String("model", "llama3.1", "a model that can call tools")
	flag.Parse()
	answer, err := ask(context.Background(), *url, *model, cmp.Or(flag.Arg(0), "Read go.mod. Which module is this?"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func ask(ctx context.Context, url, model, question string) (string, error) {
	readers := baton.Team{
		Name: "readers",
		// Ollama is asked for this window, and Baton hands off before a conversation outgrows it.
		Providers: map[string]team.Provider{"default": {Type: "ollama", BaseURL: url, Model: model, ContextWindow: 8192}},
		Agents:    []baton.Agent{{Name: "reader", Role: "Answer from the files. Be brief.", Tools: []string{"list_files", "read_file"}}},
	}
	status, err := baton.Run(ctx, baton.Worker{Team: readers}, question)
	if err == nil && status.Status != events.Completed {
		err = errors.New(status.Error)
	}
	return status.Output, err
}
