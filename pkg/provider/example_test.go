package provider_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/baton/pkg/provider"
)

// A script stands in for a model. This is the loop that the runtime runs for
// each agent: ask, run the calls, and ask again with their results.
func ExampleParseScript() {
	script, err := provider.ParseScript([]byte(`
forecaster:
  - calls:
      - tool: get_weather
        arguments: {city: Oslo}
  - text: Take a coat.
`))
	if err != nil {
		log.Fatal(err)
	}
	request := provider.Request{
		Messages: []provider.Message{{Role: provider.User, Content: "What should I wear in Oslo?"}},
		Origin:   provider.Origin{Agent: "forecaster"},
	}
	for ; ; request.Origin.Replies++ {
		reply, err := script.Complete(context.Background(), request)
		if err != nil {
			log.Fatal(err)
		}
		if len(reply.Calls) == 0 {
			fmt.Println(reply.Content)
			return
		}
		request.Messages = append(request.Messages,
			provider.Message{Role: provider.Assistant, Content: reply.Content, Calls: reply.Calls, Opaque: reply.Opaque})
		for _, call := range reply.Calls {
			fmt.Println(call.Name, call.Arguments)
			request.Messages = append(request.Messages, provider.Message{Role: provider.ToolResult, CallID: call.ID, Content: "2 °C"})
		}
	}
	// Output:
	// get_weather {"city":"Oslo"}
	// Take a coat.
}

func ExampleEcho() {
	reply, err := provider.Echo{}.Complete(context.Background(), provider.Request{
		Tools:  []provider.Tool{{Name: "read_file"}},
		Origin: provider.Origin{Task: "Please read file notes.txt and sum it up."},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Calls[0].Name, reply.Calls[0].Arguments)
	// Output: read_file {"path":"notes.txt"}
}

// This needs Ollama on this machine, after "ollama pull llama3.1".
func ExampleNew_ollama() {
	model, err := provider.New(provider.Config{Type: "ollama", Model: "llama3.1", ContextWindow: 16_384})
	if err != nil {
		log.Fatal(err)
	}
	reply, err := model.Complete(context.Background(), provider.Request{
		Messages: []provider.Message{{Role: provider.User, Content: "Name a prime."}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Content)
}

// This needs a server such as llama-server or vLLM on port 8080.
func ExampleNew_openAICompatible() {
	model, err := provider.New(provider.Config{
		Type:        "openai",
		BaseURL:     "http://localhost:8080/v1",
		Model:       "qwen3-8b",
		APIKey:      os.Getenv("MODEL_API_KEY"), // most local servers need none
		Temperature: new(0.0),
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	reply, err := model.Complete(ctx, provider.Request{
		Messages: []provider.Message{{Role: provider.User, Content: "Name a prime."}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s (%d of %d tokens)\n", reply.Content, reply.PromptTokens+reply.CompletionTokens, provider.Window(ctx, model))
}
