package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/templates"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/agent"
	"example.com/baton/internal/arguments"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
	"example.com/baton/pkg/tools"
)

func toolsCommand(bus *cli.Bus) *cobra.Command {
	return parentCommand("tools", "List the tools, call one, or ask the command guard", toolsListCommand(), toolsCallCommand(bus), toolsCheckCommand())
}

// listedTool is a tool as a model is told of it, and how the runtime treats it.
type listedTool struct {
	events.ToolSpec
	// Runtime is set for a tool that works only within a run.
	Runtime    bool `json:"runtime"`
	ReadOnly   bool `json:"read_only"`
	Repeatable bool `json:"repeatable"`
}

func allTools() (list []listedTool) {
	anyone := []string{"AGENT"} // in a run, the schemas name the team's agents
	rules := run.Rules{Agent: team.Agent{Name: anyone[0], Handoffs: anyone, FanOut: anyone, Finish: new(true)}, Asks: true}
	for _, spec := range rules.Specs(run.NewBranch("", events.MainBranch), math.MaxInt) {
		list = append(list, listedTool{ToolSpec: spec, Runtime: true, ReadOnly: true, Repeatable: true})
	}
	builtins := tools.Builtins()
	for i, t := range append(builtins, agent.RuntimeTools()...) {
		list = append(list, listedTool{events.ToolSpec{Name: t.Name, Description: t.Description, Parameters: t.Schema}, i >= len(builtins), t.ReadOnly, t.Repeatable})
	}
	slices.SortFunc(list, func(a, b listedTool) int { return strings.Compare(a.Name, b.Name) })
	return list
}

func toolsListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the built-in tools and the runtime's",
		Example: "  baton tools list\n  baton tools list --json    # with each tool's JSON Schema",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), allTools())
			}
			for i, title := range []string{"Built in:", "\nOnly within a run:"} {
				term.Printf(cmd.OutOrStdout(), "%s\n", title)
				for _, t := range allTools() {
					if t.Runtime == (i == 1) {
						term.Printf(cmd.OutOrStdout(), "  %-18s%s\n", t.Name, t.Description)
					}
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the tools and their schemas as JSON")
	return cmd
}

func toolsCallCommand(bus *cli.Bus) *cobra.Command {
	var config, dir string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "call NAME [JSON]",
		Short: "Run one call of a built-in tool, as an agent would",
		Long: `Run one call of a built-in tool as an agent would: inside the workspace, behind the guard
and in the sandbox, with the team file's settings. Exit status 1 means that the call failed.`,
		Example: `  baton tools call read_file '{"path": "go.mod"}'
  baton tools call run_command '{"command": "go test ./..."}' --workspace ~/src/app --json`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			call := tools.Call{ID: "call", Name: args[0], Arguments: json.RawMessage(append(args, "{}")[1])}
			registry, err := tools.NewRegistry(tools.Builtins()...)
			if err != nil {
				return err
			}
			if err := checkCall(call); err != nil {
				return err
			}
			t, err := teamOrDefault(cmd, config)
			if err != nil {
				return err
			}
			if call.Env, err = toolEnv(t, dir, bus); err != nil {
				return err
			}
			result := registry.Call(cmd.Context(), call)
			if asJSON {
				err = cli.PrintJSON(cmd.OutOrStdout(), result)
			} else if result.Text != "" {
				term.Printf(cmd.OutOrStdout(), "%s\n", strings.TrimSuffix(result.Text, "\n"))
			}
			if !result.Success {
				return cli.Failed(errors.New(result.Error))
			}
			return err
		},
	}
	for _, t := range tools.Builtins() {
		cmd.ValidArgs = append(cmd.ValidArgs, t.Name)
	}
	f := cmd.Flags()
	f.StringVar(&dir, "workspace", ".", "the `DIR` that the tool works in")
	f.StringVar(&config, "config", "baton.yaml", "the team `FILE` with the settings of the guard and the sandbox")
	f.BoolVar(&asJSON, "json", false, "print the result as JSON, with the fields of HandoffKit's ToolResult")
	return cmd
}

// checkCall refuses what is bad usage, as opposed to a call that fails.
func checkCall(call tools.Call) error {
	list := allTools()
	i := slices.IndexFunc(list, func(t listedTool) bool { return t.Name == call.Name })
	switch {
	case i < 0:
		return fmt.Errorf("there is no tool %.80q: baton tools list names them", call.Name)
	case list[i].Runtime:
		return fmt.Errorf("%s works only within a run", call.Name)
	}
	if err := json.Unmarshal(arguments.Repair(list[i].Parameters, call.Arguments), new(map[string]json.RawMessage)); err != nil {
		return fmt.Errorf(`the arguments must be a JSON object, such as '{"path": "go.mod"}': %w`, err)
	}
	return nil
}

func toolEnv(t team.Team, dir string, bus *cli.Bus) (tools.Env, error) {
	if err := checkWorkspace(dir); err != nil {
		return tools.Env{}, err
	}
	data, err := filepath.Abs(dataDirOf(bus))
	dir, err2 := filepath.Abs(dir)
	return tools.Env{
		Dir: dir, Hidden: []string{data, filepath.Join(dir, ".baton")}, Secrets: agent.SecretsOf(t),
		Sandbox: tools.SandboxMode(t.Sandbox), Caches: t.Caches, AllowCommands: t.AllowCommands, Timeout: max(0, t.Limits.ToolTimeout),
	}, cmp.Or(err, err2)
}

// teamOrDefault is [teamOrBuiltin] for a command that starts no run, and so has nothing to announce.
func teamOrDefault(cmd *cobra.Command, file string) (team.Team, error) {
	t, err := team.Load(file)
	if errors.Is(err, fs.ErrNotExist) && !cmd.Flags().Changed("config") {
		return templates.Coding(), nil
	}
	return t, err
}

func dataDirOf(bus *cli.Bus) string { return cmp.Or(bus.Options().DataDir, baton.DefaultDataDir()) }

func toolsCheckCommand() *cobra.Command {
	var config string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check -- COMMAND",
		Short: "Ask whether the guard would block a command, without running it",
		Long: `Ask whether the guard would block a shell command. The command is never run.
The team file's allow_commands count. Exit status 1 means blocked.`,
		Example: "  baton tools check -- 'find . -delete'\n  baton tools check -- git log --format=%H",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := teamOrDefault(cmd, config)
			if err != nil {
				return err
			}
			line := commandLine(args)
			verdict := struct {
				Command string `json:"command"`
				Blocked bool   `json:"blocked"`
				Reason  string `json:"reason"`
			}{Command: line}
			blocked := tools.CheckCommand(line, t.AllowCommands)
			if blocked != nil {
				verdict.Blocked, verdict.Reason, blocked = true, blocked.Error(), cli.Failed(blocked)
			}
			switch {
			case asJSON:
				err = cli.PrintJSON(cmd.OutOrStdout(), verdict)
			case verdict.Blocked:
				term.Printf(cmd.OutOrStdout(), "blocked\n")
			default:
				term.Printf(cmd.OutOrStdout(), "allowed\n")
			}
			return cmp.Or(err, blocked)
		},
	}
	cmd.Flags().StringVar(&config, "config", "baton.yaml", "the team `FILE` whose allow_commands count")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	return cmd
}

// commandLine takes one argument as a whole line, and several as words whose quotes the user's shell has removed.
func commandLine(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = shellWord(arg)
	}
	return strings.Join(words, " ")
}

// shellWord quotes a word that a shell would otherwise split.
func shellWord(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\n'\"") {
		return word
	}
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		return strconv.Quote(word)
	}
	return quoted
}
