package baton

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// Task is work for a team. It needs Text, or a State with a task.
type Task struct {
	// Team is who does it. [Client.Run] uses its worker's team.
	Team string
	// ID names the run; the default is a new one. The same task under the same id is the same run.
	ID   string
	Text string
	// Constraints reach every agent word for word, and no agent can retire them.
	Constraints []string
	// Context is for tools and function agents, which read it with [CallerOf]. No model sees it, and no handoff changes it.
	Context map[string]any
	// Priority, "high" or "low", decides who goes first when workers or a provider's rate are scarce.
	Priority events.Priority
	// State is a handoff to start from. Text replaces its task.
	State State
	// Files is a folder to copy. The run works on the copy, which travels with its handoffs.
	Files string
	// Campaign starts the run as the parallel branches of a coordination file. Only [Client.Run] takes it.
	Campaign *team.Coordination
}

// NewID returns a run id that nobody has used.
func NewID() string { return "r" + strings.ToLower(rand.Text()[:12]) }

// state returns the task as the state that its run starts from.
func (t Task) state() (State, error) {
	s := t.State
	s.Task = cmp.Or(t.Text, s.Task)
	if s.Task == "" && t.Campaign != nil {
		s.Task = t.Campaign.Task
	}
	s.Constraints = slices.Concat(s.Constraints, t.Constraints)
	switch {
	case len(s.Task) > handoff.MaxSize:
		return s, ErrTooLarge
	case strings.TrimSpace(s.Task) == "":
		return s, run.ErrEmptyTask
	}
	if _, err := events.ParsePriority(string(t.Priority)); err != nil {
		return s, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	var context handoff.Object
	encoded, err := json.Marshal(t.Context)
	if err == nil {
		err = context.UnmarshalJSON(encoded)
	}
	if err != nil {
		return s, fmt.Errorf("the task's context: %w", err)
	}
	return run.WithContext(run.Untrusted(s), context), events.CheckID(t.ID)
}

// priority returns the task's priority in its usual spelling. [Task.state] has checked it.
func (t Task) priority() events.Priority {
	p, _ := events.ParsePriority(string(t.Priority))
	return p
}

// Submit starts a run, and returns its id once the task is stored. It waits for no agent.
//
// It appends the run's first handoff itself if it can. If the team is not known
// yet, or the bus lets this client publish only tasks, it sends the task to the
// team's subject, where a coordinator admits or rejects it.
func (c *Client) Submit(ctx context.Context, t Task) (string, error) {
	t.ID = cmp.Or(t.ID, NewID())
	_, err := c.submit(ctx, t)
	return t.ID, err
}

// SubmitAndWait is [Client.Submit] and then [Client.Wait].
func (c *Client) SubmitAndWait(ctx context.Context, t Task) (Status, error) {
	t.ID = cmp.Or(t.ID, NewID())
	if err := cmp.Or(events.CheckID(t.ID), checkTeam(t.Team)); err != nil {
		return Status{}, err
	}
	ends, err := c.control.Journal.ListenForEnd(strings.ToLower(t.Team), t.ID)
	if err != nil {
		return Status{}, err
	}
	defer ends.Close()
	isNew, err := c.submit(ctx, t)
	if err != nil {
		return Status{}, err
	}
	return c.control.Journal.Await(ctx, t.ID, ends, !isNew)
}

func (c *Client) submit(ctx context.Context, t Task) (isNew bool, err error) {
	ctx = bus.RefuseWhenFull(ctx)
	state, err := t.state()
	err = cmp.Or(err, checkTeam(t.Team))
	if err != nil {
		return false, err
	}
	if t.Campaign != nil {
		return false, errors.New("a campaign needs its team file: start it with Run")
	}
	roster, err := c.control.Roster(ctx, t.Team)
	if err != nil && (!errors.Is(err, ErrUnknownTeam) || t.Files != "") {
		return false, err
	}
	if err == nil {
		direct, err := c.mayWriteLog(ctx)
		if err != nil {
			return false, err
		}
		if direct {
			first, err := c.firstHandoff(ctx, roster, t, state)
			if err != nil {
				return false, err
			}
			return c.control.Start(ctx, roster.Team, t.ID, state.Task, first)
		}
	}
	if t.Files != "" {
		return false, errors.New("a task with files needs a NATS user that may write the log")
	}
	state.Extra = state.Extra.With("id", json.RawMessage(`"`+t.ID+`"`))
	return false, c.control.Enqueue(ctx, strings.ToLower(t.Team), t.ID, run.WithPriority(state, t.priority()))
}

func checkTeam(name string) error {
	if !team.ValidName(name) {
		return fmt.Errorf("%w %.80q: that is not a team's name", ErrUnknownTeam, name)
	}
	return nil
}

func (c *Client) mayWriteLog(ctx context.Context) (bool, error) {
	if known := c.writesLog.Load(); known != nil {
		return *known, nil
	}
	may, err := c.control.Bus.MayPublish(ctx, events.Address{Team: "_", To: "_", Run: "_", Branch: "_"}.Subject())
	if err == nil {
		c.writesLog.Store(&may)
	}
	return may, err
}

// firstHandoff stores the task's files, if it has any, and returns its handoff.
func (c *Client) firstHandoff(ctx context.Context, roster run.Roster, t Task, state State) (events.Handoff, error) {
	var files *events.Files
	if t.Files != "" {
		var err error
		if files, err = c.seed(ctx, t.ID, t.Files, roster); err != nil {
			return events.Handoff{}, fmt.Errorf("the task's files: %w", err)
		}
	}
	first, err := roster.Start(state, files, time.Now())
	if err != nil {
		return first, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	first.Progress.Priority = cmp.Or(t.priority(), first.Progress.Priority)
	return first, nil
}
