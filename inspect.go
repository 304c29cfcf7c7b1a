package baton

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/baton/internal/index"
	"example.com/baton/internal/run"
	"example.com/baton/internal/source"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// Status returns where a run stands, or [ErrNotFound]. It reads the log, never a cache.
func (c *Client) Status(ctx context.Context, id string) (Status, error) {
	return c.control.Status(ctx, id)
}

// Wait returns a run's status once it has ended, however it did, or [ErrNotFound].
// For a run that was continued or retried, that is its next end.
func (c *Client) Wait(ctx context.Context, id string) (Status, error) {
	if err := events.CheckID(id); err != nil {
		return Status{}, err
	}
	id, err := c.control.RunOf(ctx, id)
	if err != nil {
		return Status{}, err
	}
	ends, err := c.control.Journal.ListenForEnd("*", id)
	if err != nil {
		return Status{}, err
	}
	defer ends.Close()
	if s, err := c.Status(ctx, id); err != nil || s.Status.Ended() {
		return s, err
	}
	return c.control.Journal.Await(ctx, id, ends, false)
}

// WaitForPerson is [Client.Wait] that also returns when the run has a question, or a call that needs approval.
func (c *Client) WaitForPerson(ctx context.Context, id string) (Status, error) {
	id, err := c.control.RunOf(ctx, id)
	if err != nil {
		return Status{}, err
	}
	if s, err := c.Status(ctx, id); err != nil || needsPerson(s) {
		return s, err
	}
	return c.control.Journal.Until(ctx, id, needsPerson)
}

func needsPerson(s Status) bool {
	return s.Status.Ended() || len(s.Questions) > 0 || len(s.Approvals) > 0
}

// Filter picks runs. Its zero value picks all.
type Filter struct {
	Team   string
	Status events.Stage
	// Open picks only runs that have not ended.
	Open bool
	// Workspace picks the runs that last worked in this folder.
	Workspace string
	// Limit, if positive, is the most runs to return.
	Limit int
}

// Runs returns runs in brief, the most recently active first.
func (c *Client) Runs(ctx context.Context, f Filter) (list []Status, err error) {
	if f.Workspace != "" {
		if f.Workspace, err = realFolder(f.Workspace); err != nil {
			return nil, err
		}
	}
	waiting, err := c.control.Unadmitted(ctx)
	if err != nil {
		return nil, err
	}
	// A client that may not write relies on a coordinator to keep the index.
	if may, err := c.mayWriteLog(ctx); err != nil {
		return nil, err
	} else if may {
		if err := c.control.Index.CatchUp(ctx); err != nil {
			return nil, err
		}
	}
	if list, err = c.indexed(ctx, index.Filter(f)); err != nil {
		return nil, err
	}
	for _, s := range waiting {
		if index.Filter(f).Matches(s) && !slices.ContainsFunc(list, func(known Status) bool { return known.ID == s.ID }) {
			list = append(list, index.Listed(s))
		}
	}
	slices.SortStableFunc(list, func(a, b Status) int { return b.Updated.Compare(a.Updated) })
	if f.Limit > 0 {
		list = list[:min(f.Limit, len(list))]
	}
	return list, nil
}

// indexed lists runs as [Client.Status] has them. The index does not know which wait for an agent that is gone.
func (c *Client) indexed(ctx context.Context, f index.Filter) ([]Status, error) {
	wider := f
	if f.Status != "" && !f.Status.Ended() {
		wider.Status, wider.Open, wider.Limit = "", true, 0
	}
	list, err := c.control.Index.List(ctx, wider)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(c.control.WithStranded(ctx, list...), func(s Status) bool { return !f.Matches(s) }), nil
}

// Events returns every event of a run in the order of the log, or [ErrNotFound].
func (c *Client) Events(ctx context.Context, id string) ([]Event, error) {
	return c.control.Journal.History(ctx, id)
}

// EachEvent passes see what [Client.Events] returns, until see returns false.
// It holds one event at a time, so it suits a run of any length.
func (c *Client) EachEvent(ctx context.Context, id string, see func(Event) bool) error {
	return c.control.Journal.Each(ctx, id, see)
}

// Follow passes see every event of a run, the stored ones first, until the run has ended or see
// returns false. The run need not exist yet. Each branch's events come in order, and once.
func (c *Client) Follow(ctx context.Context, id string, see func(Event) bool) error {
	return c.FollowLive(ctx, id, see, nil)
}

// FollowLive is [Client.Follow] that also passes hear the pieces of each model's reply while it is written.
//
// The two functions are called one at a time, and a reply's pieces come before its event, never after.
// Pieces that no reply comes of are followed by an [events.RestartPiece]. A follower who comes late or
// falls behind holds nothing up: it misses pieces, and [Piece.Gap] says so. The event has the whole reply.
func (c *Client) FollowLive(ctx context.Context, id string, see func(Event) bool, hear func(Piece)) error {
	if err := events.CheckID(id); err != nil {
		return err
	}
	return c.control.Journal.FollowLive(ctx, id, see, hear)
}

// FollowAll passes see the new events of every run, until it returns false or ctx ends.
// It misses events while the connection is down, or when see is slow.
func (c *Client) FollowAll(ctx context.Context, see func(Event) bool) error {
	return c.FollowAllLive(ctx, see, nil)
}

// FollowAllLive is [Client.FollowAll] with pieces, as [Client.FollowLive] gives them.
func (c *Client) FollowAllLive(ctx context.Context, see func(Event) bool, hear func(Piece)) error {
	return c.control.Journal.FollowAll(ctx, see, hear)
}

// Output returns the whole of a call's result, of which a long one's event has only head and tail.
func (c *Client) Output(ctx context.Context, f events.ToolFinished) (string, error) {
	return c.control.Journal.Output(ctx, f)
}

// SharedState returns a run's shared state, sorted by key.
func (c *Client) SharedState(ctx context.Context, id string) ([]kvstate.Entry, error) {
	var shared run.Shared
	_, err := c.control.Journal.Load(ctx, id)
	err = errors.Join(err, c.control.Journal.SyncShared(ctx, id, &shared))
	return shared.Entries(), err
}

// Agents returns the workers that are up, once for each agent that they serve.
func (c *Client) Agents(ctx context.Context) ([]kvstate.Presence, error) {
	return c.control.Bus.KV.Agents(ctx)
}

// Locks returns who holds paths and who waits for them, in every workspace.
func (c *Client) Locks(ctx context.Context) (holders, waiters []kvstate.Lease, err error) {
	return c.control.Bus.KV.Locks(ctx, "")
}

// Queue is the work that waits for one agent.
type Queue struct {
	Team  string `json:"team"`
	Agent string `json:"agent"`
	// External is set if a program of the user's serves the agent, and not one of Baton's workers.
	External bool `json:"external,omitempty"`
	// Served is false until a daemon has served the agent. The counts are then not known.
	Served bool `json:"served"`
	// Waiting counts deliveries that no worker has taken, and Taken those that are not settled yet.
	Waiting int `json:"waiting"`
	Taken   int `json:"taken"`
}

// Queues returns the queue of every agent of every registered team, in the team's order.
func (c *Client) Queues(ctx context.Context) ([]Queue, error) {
	rosters, err := c.control.Rosters(ctx)
	if err != nil {
		return nil, err
	}
	queues := []Queue{}
	for _, r := range rosters {
		for _, name := range r.Agents {
			q := Queue{Team: r.Team, Agent: name, External: slices.Contains(r.External, name)}
			info, err := c.control.Bus.QueueInfo(ctx, r.Team, name)
			if err != nil {
				return nil, err
			}
			if info != nil {
				q.Served, q.Waiting, q.Taken = true, int(info.NumPending), info.NumAckPending
			}
			queues = append(queues, q)
		}
	}
	return queues, nil
}

// ListedSource is a subject, a webhook or a schedule that starts runs.
type ListedSource = source.Listed

// Sources returns the sources of every registered team, without their tasks. Only a coordinator that has the team serves them.
func (c *Client) Sources(ctx context.Context) ([]ListedSource, error) {
	rosters, err := c.control.Rosters(ctx)
	if err != nil {
		return nil, err
	}
	all := []ListedSource{}
	for _, r := range rosters {
		list, err := source.List(r.Team, r.Sources, time.Now())
		if err != nil {
			return nil, err
		}
		all = append(all, list...)
	}
	return all, nil
}
