package control

import (
	"context"
	"slices"

	"example.com/baton/pkg/kvstate"
)

// Workers returns who serves a team, once for each agent.
func (c *Control) Workers(ctx context.Context, team string) ([]kvstate.Presence, error) {
	all, err := c.Bus.KV.Agents(ctx)
	return slices.DeleteFunc(all, func(p kvstate.Presence) bool { return p.Team != team }), err
}

// TeamVersions returns the versions that workers have of each team. A worker of the first release names none.
func TeamVersions(workers []kvstate.Presence) map[string][]string {
	versions := map[string][]string{}
	for _, p := range workers {
		if p.TeamVersion != "" && !slices.Contains(versions[p.Team], p.TeamVersion) {
			versions[p.Team] = append(versions[p.Team], p.TeamVersion)
		}
	}
	return versions
}
