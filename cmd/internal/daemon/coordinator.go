package daemon

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/internal/source"
	"example.com/baton/pkg/team"
)

// Coordinator returns the coordinatord command.
func Coordinator() *cobra.Command {
	var (
		flags   common
		watched monitor
		server  serverFlags
		configs []string
		retain  string
	)
	cmd := &cobra.Command{
		Use:   "coordinatord",
		Short: "Serve the bus, admit tasks and join parallel branches",
		Long: `Admit tasks, start and join parallel branches, end overdue runs and keep the run index.
Serve the sources of the teams in --config: their subjects, webhooks and schedules.
On SIGHUP it takes up changed team files, unless one is wrong.

Without --nats it also serves the data directory with an embedded NATS server,
and writes that server's URL, with its token, to bus.url there.

It serves the web page too, and prints the link that signs a browser in on standard output.`,
		Example: `  coordinatord --config baton.yaml
  coordinatord --nats nats://a:4222,nats://b:4222,nats://c:4222 --replicas 3`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := flags.options(cmd)
			if err != nil {
				return err
			}
			if err := server.apply(&o); err != nil {
				return err
			}
			load := func() ([]baton.Team, error) {
				teams, err := loadTeams(configs)
				if watched.web.Address == off && slices.ContainsFunc(teams, hasWebhook) {
					o.Logger.Warn().Msg("with --http off, no webhook reaches this coordinator")
				}
				return teams, err
			}
			coordinator := baton.Coordinator{Changes: onHangup(cmd.Context(), o.Logger, load)}
			if coordinator.Retain, err = parseRetention(retain); err != nil {
				return err
			}
			if coordinator.Teams, err = load(); err != nil {
				return err
			}
			return watched.connect(cmd, o, func(c *baton.Client) error {
				coordinator.Ready = func() {
					watched.ready.Store(true)
					o.Logger.Info().Strs("teams", namesOf(coordinator.Teams)).Str("bus", c.Address()).Str("version", baton.Version()).Msg("ready")
				}
				return c.Coordinate(cmd.Context(), coordinator)
			})
		},
	}
	flags.bind(cmd)
	watched.bind(cmd, true)
	server.bind(cmd)
	cmd.Flags().StringArrayVar(&configs, "config", nil, "register the team in `FILE`, and serve its sources; may be repeated")
	cmd.Flags().StringVar(&retain, "retain", "", "prune the runs that ended more than `AGE` ago, such as 30d (default keep all)")
	return cmd
}

func parseRetention(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	age, err := cli.ParseAge("--retain", text)
	if err == nil && age == 0 {
		return 0, errors.New("--retain must be above 0: to keep all runs, leave it out")
	}
	return age, err
}

// serverFlags say how the bus is served and stored.
type serverFlags struct {
	listen, sync, config string
	replicas             int
}

func (s *serverFlags) bind(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&s.listen, "listen", "", "the embedded server's `HOST:PORT` (default 127.0.0.1:4222)")
	f.StringVar(&s.sync, "sync", "always", "`WHEN` the embedded server syncs: always (before it acknowledges) or interval (every second)")
	f.StringVar(&s.config, "nats-config", "", "a nats-server configuration `FILE` for the embedded server")
	f.IntVar(&s.replicas, "replicas", 0, "keep `N` copies of each new stream (default 3 in a cluster, else 1)")
	cli.Choices(cmd, "sync", "always", "interval")
}

func (s serverFlags) apply(o *baton.Options) error {
	switch {
	case s.sync != "always" && s.sync != "interval":
		return fmt.Errorf("--sync is always or interval, not %q", s.sync)
	case s.replicas < 0 || s.replicas > 5:
		return fmt.Errorf("--replicas is 1 to 5, not %d", s.replicas)
	case (o.URL != "" || o.NATSContext != "") && (s.listen != "" || s.config != ""):
		o.Logger.Warn().Msg("--listen and --nats-config are for the embedded server, and have no effect on a bus that is joined")
	}
	o.Hosting, o.Listen, o.SyncInterval, o.ServerConfig, o.Replicas = baton.HostAlways, s.listen, s.sync == "interval", s.config, s.replicas
	return nil
}

func loadTeams(files []string) (teams []baton.Team, err error) {
	for _, file := range files {
		t, err := loadTeam(file)
		if err != nil {
			return nil, err
		}
		if i := slices.Index(namesOf(teams), t.Name); i >= 0 {
			return nil, fmt.Errorf("%s and %s both declare the team %s", files[i], file, t.Name)
		}
		teams = append(teams, t)
	}
	return teams, source.Check(teams...)
}

func namesOf(teams []baton.Team) (names []string) {
	for _, t := range teams {
		names = append(names, t.Name)
	}
	return names
}

func hasWebhook(t baton.Team) bool {
	return slices.ContainsFunc(t.Sources, func(s team.Source) bool { return s.Webhook })
}
