package daemon

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/internal/run"
)

// Agent returns the agentd command.
func Agent() *cobra.Command {
	var (
		flags   common
		watched monitor
		config  string
		w       = baton.Worker{RequireModel: true}
	)
	cmd := &cobra.Command{
		Use:   "agentd",
		Short: "Serve the agents of a team",
		Long: `Serve the agents of a team. Copies that serve the same agent share its work.

It waits for a bus: the one of --nats, or the server of the data directory.
On SIGTERM it finishes the steps under way and gives its turns back. After a
second signal, or a crash, another copy goes on from the last event.
On SIGHUP it takes up a changed team file, unless that is wrong.`,
		Example: `  agentd --config baton.yaml
  agentd --config baton.yaml --agent coder --workspace ~/src/app --nats nats://bus:4222`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := flags.options(cmd)
			if err != nil {
				return err
			}
			w.Changes = onHangup(cmd.Context(), o.Logger, func() (baton.Team, error) { return loadTeam(config) })
			if w.Team, err = loadTeam(config); err != nil {
				return err
			}
			if err := w.Check(cmd.Context()); err != nil {
				return err
			}
			o.Hosting = baton.HostNever
			return watched.connect(cmd, o, func(c *baton.Client) error {
				w.Ready = func() {
					watched.ready.Store(true)
					o.Logger.Info().Str("team", w.Team.Name).Str("team_version", w.Team.Version).Strs("agents", served(w)).
						Str("bus", c.Address()).Str("version", baton.Version()).Msg("ready")
				}
				defer context.AfterFunc(cmd.Context(), func() { o.Logger.Info().Msg("stopping once the steps under way are done") })()
				return c.Serve(cmd.Context(), w)
			})
		},
	}
	flags.bind(cmd)
	watched.bind(cmd, false)
	f := cmd.Flags()
	f.StringVar(&config, "config", "baton.yaml", "the team `FILE`")
	f.StringSliceVar(&w.Agents, "agent", nil, "serve only the agent `NAME`; may be repeated (default all)")
	f.StringVar(&w.Workspace, "workspace", ".", "the `DIR` that agents work in")
	f.IntVar(&w.Concurrency, "concurrency", 64, "run at most `N` turns at once")
	f.DurationVar(&w.Lease, "lease", 15*time.Second, "how long a silent worker keeps a handoff and its paths")
	f.DurationVar(&w.Grace, "grace", 0, "how long calls may go on after SIGTERM (default until they end)")
	return cmd
}

func served(w baton.Worker) []string {
	if len(w.Agents) > 0 {
		return w.Agents
	}
	var names []string
	for _, a := range w.Team.Agents {
		if run.KindOf(a).Served {
			names = append(names, a.Name)
		}
	}
	return names
}
