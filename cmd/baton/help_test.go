package main

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"example.com/baton/cmd/internal/daemon"
)

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, allCommands(child)...)
	}
	return all
}

// checkCalls parses each call of the three programs in a shell script, and returns how many there are.
func checkCalls(t *testing.T, script string) (calls int) {
	t.Helper()
	programs := map[string]func() *cobra.Command{"baton": rootCommand, "agentd": daemon.Agent, "coordinatord": daemon.Coordinator}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in %s", err, script)
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || programs[call.Args[0].Lit()] == nil {
			continue
		}
		calls++
		words, err := expand.Fields(&expand.Config{CmdSubst: func(io.Writer, *syntax.CmdSubst) error { return nil }}, call.Args...)
		if err == nil {
			err = parseCall(programs[words[0]](), words[1:])
		}
		if err != nil {
			t.Errorf("%q: %v", words, err)
		}
	}
	return calls
}

func parseCall(program *cobra.Command, args []string) error {
	called, rest, err := program.Find(args)
	if err != nil {
		return err
	}
	if err := called.ParseFlags(rest); err != nil {
		return err
	}
	return called.ValidateArgs(called.Flags().Args())
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, cmd := range append(allCommands(rootCommand()), daemon.Agent(), daemon.Coordinator()) {
		if cmd.Short == "" || checkCalls(t, cmd.Example) == 0 {
			t.Errorf("%s lacks a description or an example", cmd.CommandPath())
		}
	}
}

func TestEveryCommandThatReportsTakesJSON(t *testing.T) {
	servers := []string{"ui", "mcp", "hook"}
	for _, cmd := range allCommands(rootCommand()) {
		if !cmd.HasSubCommands() && !slices.Contains(servers, cmd.Name()) && cmd.Flags().Lookup("json") == nil {
			t.Errorf("%s has no --json", cmd.CommandPath())
		}
	}
}
