package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/team"
)

// ErrUnknownTeam means that no daemon has registered a team of that name.
var ErrUnknownTeam = errors.New("unknown team")

// rosterTTL is how long a roster is used without reading it again.
const rosterTTL = time.Second

type cachedRoster struct {
	run.Roster
	read time.Time
}

// Register makes a team known on the bus. Without replace, one that is known stays as it is.
func (c *Control) Register(ctx context.Context, r run.Roster, replace bool) error {
	value, err := json.Marshal(r)
	if err != nil {
		return err
	}
	c.rosters.Delete(r.Team)
	c.registered.Store(r.Team, r)
	bucket := c.Bus.KV.Bucket(kvstate.TeamsBucket)
	return c.Bus.Retry(ctx, func(ctx context.Context) error {
		old, revision, err := bucket.Get(ctx, r.Team)
		if err == nil && (!replace || string(old) == string(value)) {
			return nil
		}
		if err == nil || errors.Is(err, kvstate.ErrNotFound) {
			_, err = bucket.Swap(ctx, r.Team, value, revision)
		}
		if err != nil {
			_ = c.Bus.CreateMissing(ctx)
		}
		return err
	})
}

// Roster returns a registered team, or [ErrUnknownTeam].
func (c *Control) Roster(ctx context.Context, name string) (run.Roster, error) {
	name = strings.ToLower(name)
	if cached, ok := c.rosters.Load(name); ok && time.Since(cached.(cachedRoster).read) < rosterTTL {
		return cached.(cachedRoster).Roster, nil
	}
	unknown := fmt.Errorf("%w %.80q: start coordinatord or agentd with its team file", ErrUnknownTeam, name)
	var r run.Roster
	if !team.ValidName(name) {
		return r, unknown
	}
	err := c.Bus.Retry(ctx, func(ctx context.Context) error {
		value, _, err := c.Bus.KV.Bucket(kvstate.TeamsBucket).Get(ctx, name)
		switch {
		case errors.Is(err, kvstate.ErrNotFound):
			return bus.Final(unknown)
		case err != nil:
			_ = c.Bus.CreateMissing(ctx)
			return err
		case json.Unmarshal(value, &r) != nil || len(r.Agents) == 0:
			return bus.Final(unknown)
		}
		c.rosters.Store(name, cachedRoster{r, time.Now()})
		return nil
	})
	// A team of this process is unknown only if its bucket was deleted. Its tasks must not be rejected for that.
	if own, ok := c.registered.Load(name); ok && errors.Is(err, ErrUnknownTeam) {
		return own.(run.Roster), c.Register(ctx, own.(run.Roster), false)
	}
	return r, err
}

// Rosters returns every registered team, by name.
func (c *Control) Rosters(ctx context.Context) ([]run.Roster, error) {
	all, err := c.Bus.KV.Bucket(kvstate.TeamsBucket).All(ctx, ">")
	list := []run.Roster{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		var r run.Roster
		if json.Unmarshal(all[name], &r) == nil {
			list = append(list, r)
		}
	}
	return list, err
}
