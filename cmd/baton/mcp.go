package main

import (
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/mcpserver"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/handoff"
)

func mcpCommand(bus *cli.Bus) *cobra.Command {
	var o mcpserver.Options
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve a coding assistant over MCP, so that it can hand work to others",
		Long: `Serve the Model Context Protocol on standard input and output. An assistant starts this
command, and gets the tools handoff, resume, note, recall, list, claim, release, submit and
status. It needs no daemon, and any number may run in one repository.`,
		Example: `  claude mcp add baton -- baton mcp
  baton mcp --workspace ~/shop --data ~/shop/.baton`,
		Args: cobra.NoArgs,
		RunE: bus.With(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
			o.Workspace = assistantWorkspace(o.Workspace)
			// A longer message ends the session, so leave room to refuse a state that is too large.
			return mcpserver.Serve(cmd.Context(), c, o, &mcp.StdioTransport{MaxLineLength: 8 * handoff.MaxSize})
		}),
	}
	cmd.PersistentFlags().StringVar(&o.Workspace, "workspace", "", "the `DIR` that the assistant works in (default the Git root, else here)")
	cmd.Flags().DurationVar(&o.Lease, "lease", 15*time.Second, "how long claims outlast a server that is killed")
	cmd.AddCommand(mcpHookCommand(bus, &o.Workspace))
	return cmd
}

func mcpHookCommand(bus *cli.Bus, dir *string) *cobra.Command {
	var name string
	hook := bus.With(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
		text, err := mcpserver.Hook(cmd.Context(), c, assistantWorkspace(*dir), name, cmd.InOrStdin())
		term.Printf(cmd.OutOrStdout(), "%s", text)
		return err
	})
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Save before Claude Code compacts its context, and resume afterwards",
		Long: `Act on a Claude Code hook, whose JSON comes on standard input. PreCompact saves the user's
messages, the last reply and the names of the edited files. SessionStart prints the saved handoff.`,
		Example: `  echo '{"hook_event_name": "SessionStart"}' | baton mcp hook`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := hook(cmd, args); err != nil {
				return cli.Failed(err) // exit status 2 would tell Claude Code to block the compaction
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the saved handoff's `NAME` (default the Git branch)")
	return cmd
}
