package baton

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/baton/internal/run"
)

// Register makes a team known on the bus, so that tasks for it are admitted. Serving a team does that too.
// It first logs a warning for each agent that the team has lost while open runs need it.
func (c *Client) Register(ctx context.Context, t Team) error {
	t, err := resolve(t)
	if err != nil {
		return err
	}
	return c.register(ctx, run.RosterOf(t))
}

func (c *Client) register(ctx context.Context, roster run.Roster) error {
	stranded, err := c.control.WouldStrand(ctx, roster)
	if err != nil && ctx.Err() == nil {
		c.log.Warn().Err(err).Str("team", roster.Team).Msg("could not look for open runs that need an agent which the team has lost")
	}
	for _, agent := range slices.Sorted(maps.Keys(stranded)) {
		c.warnOfStranded(roster.Team, agent, stranded[agent]...)
	}
	return c.control.Register(ctx, roster, true)
}

func (c *Client) warnOfStranded(team, agent string, runs ...string) {
	const mostNamed = 10
	c.log.Warn().Str("team", team).Str("agent", agent).Int("open_runs", len(runs)).Strs("runs", runs[:min(len(runs), mostNamed)]).
		Msg("the team no longer has an agent that open runs need: move each with baton handoff RUN --to AGENT")
}

// registerPassing registers the team of a process that serves one run, unless a daemon has registered it.
func (c *Client) registerPassing(ctx context.Context, t Team, served Status) error {
	roster := run.RosterOf(t)
	roster.Passing = true
	known, err := c.control.Roster(ctx, t.Name)
	switch {
	case errors.Is(err, ErrUnknownTeam):
		return c.control.Register(ctx, roster, false)
	case err != nil:
		return err
	case known.Passing && known.Version != roster.Version:
		return c.register(ctx, roster)
	}
	for _, agent := range run.Needed(served) {
		if !slices.Contains(roster.Agents, agent) {
			c.warnOfStranded(t.Name, agent, served.ID)
		}
	}
	return nil
}

// resolve is [Team.Resolve] that also gives a version to a team that has none.
func resolve(t Team) (Team, error) {
	t, err := t.Resolve()
	if err != nil || t.Version != "" {
		return t, err
	}
	public := t
	public.Notify, public.MCPServers = nil, nil // they hold secrets, and the version is published
	fields, err := json.Marshal(public)
	sum := sha256.Sum256(fields)
	t.Version = fmt.Sprintf("%x", sum[:4])
	return t, err
}

// eachChange passes take what comes from changes, until that is closed or ctx ends.
func eachChange[T any](ctx context.Context, changes <-chan T, take func(T)) {
	for {
		select {
		case change, open := <-changes:
			if !open {
				return
			}
			take(change)
		case <-ctx.Done():
			return
		}
	}
}

// logChange says whether changed teams were taken up.
func (c *Client) logChange(ctx context.Context, refusal error, teams ...Team) {
	switch {
	case ctx.Err() != nil:
	case refusal != nil:
		c.log.Error().Err(refusal).Msg("not reloaded: the team stays as it was")
	default:
		for _, t := range teams {
			t, _ = resolve(t) // it was taken up, so it is sound
			c.log.Info().Str("team", t.Name).Str("team_version", t.Version).Msg("reloaded")
		}
	}
}
