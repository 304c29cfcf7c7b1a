package provider_test

import (
	"slices"
	"testing"

	"example.com/baton/pkg/provider"
)

var echoTools = []provider.Tool{{Name: "read_file"}, {Name: "list_files"}, {Name: "write_file"}, {Name: "run_command"}}

// echoTurn runs a whole turn, answering each call with "ok".
func echoTurn(t *testing.T, r provider.Request) (calls []provider.Call, text string) {
	t.Helper()
	for ; ; r.Origin.Replies++ {
		reply, err := provider.Echo{}.Complete(t.Context(), r)
		if err != nil {
			t.Fatal(err)
		}
		if len(reply.Calls) == 0 {
			return calls, reply.Content
		}
		calls = append(calls, reply.Calls...)
		r.Messages = append(r.Messages,
			provider.Message{Role: provider.Assistant, Calls: reply.Calls},
			provider.Message{Role: provider.ToolResult, CallID: reply.Calls[0].ID, Content: "ok"})
	}
}

// spelled returns each call as its name and arguments.
func spelled(calls []provider.Call) (out []string) {
	for _, c := range calls {
		out = append(out, c.Name+c.Arguments)
	}
	return out
}

func TestEchoInstructions(t *testing.T) {
	for task, want := range map[string][]string{
		"tidy the thread file":                   nil,
		"read file":                              nil,
		"Now Read File 'to do.md', thanks":       {`read_file{"path":"to do.md"}`},
		"read file go.mod and explain it":        {`read_file{"path":"go.mod"}`},
		"Just read file Ann's.md.":               {`read_file{"path":"Ann's.md"}`},
		"list files and stop":                    {`list_files{"path":"."}`},
		"list files under ../..":                 {`list_files{"path":"../.."}`},
		"run command `go vet`":                   {`run_command{"command":"go vet"}`},
		`run command "a b" "c"`:                  {`run_command{"command":"\"a b\" \"c\""}`},
		"do write file contents.md content a\nb": {`write_file{"content":"a\nb","path":"contents.md"}`},
		"write file x content run command ls":    {`write_file{"content":"run command ls","path":"x"}`},
		"write file x content 1\r\nlist files\r\n  read file x": {
			`write_file{"content":"1","path":"x"}`, `list_files{"path":"."}`, `read_file{"path":"x"}`,
		},
	} {
		calls, _ := echoTurn(t, provider.Request{Tools: echoTools, Origin: provider.Origin{Task: task}})
		if got := spelled(calls); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", task, got, want)
		}
	}
}

func TestEchoPassesTheStateOn(t *testing.T) {
	for want, r := range map[string]provider.Request{
		"Echo of the task: read file a": {Origin: provider.Origin{Task: "read file a"}},
		"Echo of the task: Hello":       {Messages: []provider.Message{{Role: provider.User, Content: "Hello"}}},
		"so far":                        {Origin: provider.Origin{Task: "read file a", Summary: "so far"}},
		"Called read_file (a): ok":      {Origin: provider.Origin{Task: "read file a", Summary: "so far"}, Tools: echoTools},
	} {
		if _, got := echoTurn(t, r); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
