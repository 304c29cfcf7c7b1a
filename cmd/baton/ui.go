package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/cmd/internal/web"
)

func uiCommand(bus *cli.Bus) *cobra.Command {
	var (
		o      = web.Options{Page: true}
		w      = baton.Worker{Grace: time.Second}
		models modelFlags
		config string
		serve  bool
	)
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve the web page and its API for a bus",
		Long: `Serve the web page and its API for a bus, and print the link that signs a browser in.

With --serve it also runs a team's agents and coordinates, so that no daemon is needed.
Without it, it only shows and steers what daemons or baton run do.
If the default port is taken, it uses a free one.`,
		Example: `  baton ui --serve
  baton ui --nats nats://bus:4222 --http 127.0.0.1:8080`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			for _, flag := range []string{"config", "workspace", "provider", "model"} {
				if cmd.Flags().Changed(flag) && !serve {
					return fmt.Errorf("--%s is for the agents that --serve runs: add --serve", flag)
				}
			}
			if !serve && bus.Absent() && !cmd.Flags().Changed("data") {
				return fmt.Errorf("there is no data directory %s, and no --nats: go to the project's folder, or add --serve to start a team here", bus.DataDir())
			}
			if serve {
				if w.Team, err = teamOrBuiltin(cmd, config); err != nil {
					return err
				}
				w.Team = models.apply(w.Team)
				if err := w.Check(cmd.Context()); err != nil {
					return err
				}
			}
			return bus.With(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
				server, err := startPage(cmd, c, o)
				if err != nil {
					return err
				}
				defer server.Close()
				w.Ready = func() { term.Printf(cmd.OutOrStdout(), "Open %s\n", server.Link()) }
				if serve {
					return serveAndCoordinate(cmd.Context(), c, w)
				}
				w.Ready()
				<-cmd.Context().Done()
				return nil
			})(cmd, args)
		},
	}
	models.bind(cmd)
	f := cmd.Flags()
	f.StringVar(&o.Address, "http", web.DefaultAddress, "serve at `HOST:PORT`")
	f.StringSliceVar(&o.Hosts, "http-host", nil, "also answer requests for the host `NAME`; may be repeated")
	f.BoolVar(&serve, "serve", false, "also run the team's agents, and coordinate")
	f.StringVar(&config, "config", "baton.yaml", "the team `FILE` to serve; without it, a built-in coding team")
	f.StringVar(&w.Workspace, "workspace", ".", "the `DIR` that agents work in")
	return cmd
}

func startPage(cmd *cobra.Command, c *baton.Client, o web.Options) (*web.Server, error) {
	o.Log = term.Logger(cmd.ErrOrStderr(), false)
	server, err := web.Start(c, o)
	if err != nil && !cmd.Flags().Changed("http") {
		o.Address = "127.0.0.1:0"
		return web.Start(c, o)
	}
	return server, err
}

func serveAndCoordinate(ctx context.Context, c *baton.Client, w baton.Worker) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.Serve(ctx, w) })
	group.Go(func() error { return c.Coordinate(ctx, baton.Coordinator{}) })
	return group.Wait()
}
