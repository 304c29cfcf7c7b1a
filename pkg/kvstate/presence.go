package kvstate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Presence says that a worker serves one agent of a team.
type Presence struct {
	Worker  string    `json:"worker"`
	Team    string    `json:"team"`
	Agent   string    `json:"agent"`
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Busy    int       `json:"busy"`  // turns of this agent under way
	Slots   int       `json:"slots"` // turns it can run at once, of all its agents together
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	Seen    time.Time `json:"seen"` // set by Announce
	// ReadsPacks is set if the worker can find a run's files in packs.
	ReadsPacks bool `json:"reads_packs,omitempty"`
	// TeamVersion is that of the team as the worker has it, and MaxCostPerDay its limit, if it has one.
	TeamVersion   string  `json:"team_version,omitempty"`
	MaxCostPerDay float64 `json:"max_cost_per_day,omitempty"`
}

func (p Presence) key() string {
	return keyPart(p.Team) + "." + keyPart(p.Agent) + "." + keyPart(p.Worker)
}

// Announce lists p until ttl has passed, rounded up to whole seconds.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) Announce(ctx context.Context, p Presence, ttl time.Duration) error {
	p.Seen = time.Now().UTC()
	data, err := encode(p)
	if err != nil {
		return err
	}
	// The server would round down, and drop a worker before its next beat.
	ttl = max(time.Second, (ttl + time.Second - 1).Truncate(time.Second))
	_, err = s.Bucket(AgentsBucket).publish(ctx, p.key(), data, nats.Header{jetstream.MsgTTLHeader: {ttl.String()}})
	return err
}

// Withdraw takes p off the list at once.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) Withdraw(ctx context.Context, p Presence) error {
	return s.Bucket(AgentsBucket).Remove(ctx, p.key())
}

// Agents returns who is present, sorted by team, agent and worker.
func (s *Store) Agents(ctx context.Context) ([]Presence, error) {
	present, err := loadAll[Presence](ctx, s.Bucket(AgentsBucket), ">")
	slices.SortFunc(present, func(a, b Presence) int {
		return cmp.Or(cmp.Compare(a.Team, b.Team), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Worker, b.Worker))
	})
	return present, err
}
