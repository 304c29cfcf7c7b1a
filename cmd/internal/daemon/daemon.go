// Package daemon holds the commands agentd and coordinatord. Each checks its
// input, joins the bus, logs "ready", and works until its context ends.
package daemon

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/notify"
	"example.com/baton/pkg/team"
)

// common is the flags that both daemons have.
type common struct {
	bus   cli.Bus
	level string
}

var levels = []string{"debug", "info", "warn", "error"}

func (c *common) bind(cmd *cobra.Command) {
	c.bus.Bind(cmd)
	cmd.Flags().StringVar(&c.level, "log-level", "info", "the least `LEVEL` to log: "+strings.Join(levels, ", "))
	cli.Choices(cmd, "log-level", levels...)
}

// options returns how a daemon joins its bus: it waits for it, and logs to
// standard error, as text on a terminal and as JSON elsewhere.
func (c *common) options(cmd *cobra.Command) (baton.Options, error) {
	o := c.bus.Options()
	level, err := zerolog.ParseLevel(c.level)
	if err != nil || !slices.Contains(levels, level.String()) {
		return o, fmt.Errorf("--log-level is one of %s, not %q", strings.Join(levels, ", "), c.level)
	}
	log := zerolog.New(term.Cleaner(cmd.ErrOrStderr()))
	if term.IsTerminal(cmd.ErrOrStderr()) {
		log = term.Logger(cmd.ErrOrStderr(), true)
	}
	o.Logger, o.Wait = new(log.Level(level).With().Timestamp().Logger()), true
	return o, nil
}

// loadTeam reads a team file, and checks that this process has the secrets of its receivers.
func loadTeam(file string) (baton.Team, error) {
	t, err := team.Load(file)
	if err != nil {
		return t, err
	}
	return t, notify.Check(t)
}

// connect joins the bus and runs work. A daemon that is told to stop while it waits has not failed.
func connect(cmd *cobra.Command, o baton.Options, work func(*baton.Client) error) error {
	c, err := baton.Connect(cmd.Context(), o)
	if err == nil {
		err = work(c)
		c.Close()
	} else if cmd.Context().Err() != nil {
		err = nil
	}
	if err == nil {
		o.Logger.Info().Msg("stopped")
	}
	return err
}
