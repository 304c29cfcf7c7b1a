// Command parallel has three agents work side by side in one repository. Each owns a folder,
// all add to one changelog, and the one that writes outside its folder is refused.
// The replies come from a script; the files and the rules are real.
//
//	go run ./examples/parallel
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/baton"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

//go:embed replies.yaml
var replies []byte

var fileTools = []string{"write_file", "append_file"}

var builders = baton.Team{
	Name: "builders",
	Agents: []baton.Agent{
		{Name: "lead", Role: "Split the work, then check it.", FanOut: []string{"backend", "frontend", "writer"}, Handoffs: []string{}, Finish: new(true)},
		{Name: "backend", Role: "Write the server.", Tools: fileTools, Handoffs: []string{}},
		{Name: "frontend", Role: "Write the page.", Tools: fileTools, Handoffs: []string{}},
		{Name: "writer", Role: "Write the manual.", Tools: fileTools},
	},
	ConflictZones: []team.Zone{{Path: "CHANGELOG.md", Rule: team.AppendOnly}},
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	repository, err := os.MkdirTemp("", "parallel-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(repository)
	script, err := provider.ParseScript(replies)
	if err != nil {
		return err
	}
	client, err := baton.Connect(ctx, baton.Options{DataDir: filepath.Join(repository, ".baton")})
	if err != nil {
		return err
	}
	defer client.Close()

	worker := baton.Worker{Team: builders, Workspace: repository, Providers: map[string]provider.Provider{"default": script}}
	status, err := client.Run(ctx, worker, baton.Task{Text: "Add a health check"})
	if err != nil {
		return err
	}
	history, err := client.Events(ctx, status.ID)
	if err != nil {
		return err
	}
	var lines []string
	for _, e := range history {
		if call, ok := e.Data.(events.ToolFinished); ok && call.Success {
			lines = append(lines, e.Agent+" wrote "+strings.Join(call.Wrote, ", "))
		} else if ok {
			lines = append(lines, e.Agent+" was refused: "+call.Error)
		}
	}
	slices.Sort(lines) // the branches ran in any order
	fmt.Println(strings.Join(lines, "\n"))

	changelog, err := os.ReadFile(filepath.Join(repository, "CHANGELOG.md"))
	fmt.Printf("CHANGELOG.md has %d lines\n%s: %s%s\n", strings.Count(string(changelog), "\n"), status.Status, status.Output, status.Error)
	return err
}
