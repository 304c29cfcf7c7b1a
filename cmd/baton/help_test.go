package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, allCommands(child)...)
	}
	return all
}

// batonCalls returns the arguments of each call of baton in a shell script.
func batonCalls(t *testing.T, script string) (calls [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in %s", err, script)
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			words, _ := expand.Fields(nil, call.Args...)
			if len(words) > 0 && words[0] == "baton" {
				calls = append(calls, words[1:])
			}
		}
	}
	return calls
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, cmd := range allCommands(rootCommand()) {
		calls := batonCalls(t, cmd.Example)
		if cmd.Short == "" || len(calls) == 0 {
			t.Errorf("%s lacks a description or an example", cmd.CommandPath())
		}
		for _, args := range calls {
			called, rest, err := rootCommand().Find(args)
			if err == nil {
				err = called.ParseFlags(rest)
			}
			if err == nil {
				err = called.ValidateArgs(called.Flags().Args())
			}
			if err != nil {
				t.Errorf("baton %q: %v", args, err)
			}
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

func TestTheManualNamesEveryCommand(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cmd := range rootCommand().Commands() {
		if name := "`" + cmd.Name(); !strings.Contains(string(manual), name+" ") && !strings.Contains(string(manual), name+"`") {
			t.Errorf("docs/commands.md lacks %s", cmd.Name())
		}
	}
}
