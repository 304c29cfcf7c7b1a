package main

import (
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/mcpserver"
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
