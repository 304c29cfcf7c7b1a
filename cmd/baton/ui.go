package main

import (
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/cmd/internal/web"
)

func uiCommand(bus *cli.Bus) *cobra.Command {
	o := web.Options{Page: true}
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve the web page and its API for a bus",
		Long: `Serve the web page and its API for a bus, and print the link that signs a browser in.

It runs no agent and coordinates nothing, so it is safe beside any daemon, and beside baton run.
If the default port is taken, it uses a free one.`,
		Example: `  baton ui
  baton ui --nats nats://bus:4222 --http 127.0.0.1:8080`,
		Args: cobra.NoArgs,
		RunE: bus.With(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
			o.Log = term.Logger(cmd.ErrOrStderr(), false)
			server, err := web.Start(c, o)
			if err != nil && !cmd.Flags().Changed("http") {
				o.Address = "127.0.0.1:0"
				server, err = web.Start(c, o)
			}
			if err != nil {
				return err
			}
			defer server.Close()
			term.Printf(cmd.OutOrStdout(), "Open %s\n", server.Link())
			<-cmd.Context().Done()
			return nil
		}),
	}
	cmd.Flags().StringVar(&o.Address, "http", web.DefaultAddress, "serve at `HOST:PORT`")
	cmd.Flags().StringSliceVar(&o.Hosts, "http-host", nil, "also answer requests for the host `NAME`; may be repeated")
	return cmd
}
