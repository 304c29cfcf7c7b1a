package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/kvstate"
)

const (
	longestWait = 45 // seconds; hosts commonly give up on a call after a minute
	latestRuns  = 20
)

type submitArgs struct {
	Task        string   `json:"task"`
	Team        string   `json:"team"`
	Constraints []string `json:"constraints"`
	From        string   `json:"from"`
	ID          string   `json:"id"`
}

func (c call) submit(ctx context.Context, in submitArgs) (_ string, err error) {
	task := baton.Task{Team: in.Team, ID: in.ID, Text: in.Task, Constraints: in.Constraints}
	if task.Team == "" {
		if task.Team, err = c.onlyTeam(ctx); err != nil {
			return "", err
		}
	}
	if in.From != "" {
		saved, err := c.client.Saved(ctx, c.workspace, in.From)
		if err != nil {
			return "", err
		}
		task.State = saved.State
	}
	id, err := c.client.Submit(ctx, task)
	if err != nil {
		return "", err
	}
	return paragraphs(fmt.Sprintf("Submitted run %s to team %s. Follow it with status.", id, task.Team), c.unserved(ctx, task.Team)), nil
}

func (c call) onlyTeam(ctx context.Context) (string, error) {
	queues, err := c.client.Queues(ctx)
	if err != nil {
		return "", err
	}
	var teams []string
	for _, q := range queues {
		teams = append(teams, q.Team)
	}
	switch teams = slices.Compact(teams); len(teams) {
	case 0:
		return "", errors.New("no team is registered: the user can start one with coordinatord and agentd --config FILE")
	case 1:
		return teams[0], nil
	}
	return "", fmt.Errorf("give a team: %s", strings.Join(teams, ", "))
}

// unserved warns if a team has no worker. If that cannot be found out, it says nothing.
func (c call) unserved(ctx context.Context, team string) string {
	workers, err := c.client.Agents(ctx)
	if err != nil || slices.ContainsFunc(workers, func(w kvstate.Presence) bool { return strings.EqualFold(w.Team, team) }) {
		return ""
	}
	return "No worker serves this team now. The run waits until the user starts coordinatord and agentd --config FILE."
}

type statusArgs struct {
	ID   string `json:"id"`
	Wait int    `json:"wait"`
}

func (c call) status(ctx context.Context, in statusArgs) (string, error) {
	if in.ID == "" {
		runs, err := c.client.Runs(ctx, baton.Filter{Limit: latestRuns})
		var lines []string
		for _, s := range runs {
			lines = append(lines, "- "+headline(s))
		}
		return cmp.Or(strings.Join(lines, "\n"), "There are no runs."), err
	}
	if in.Wait > 0 {
		waiting, cancel := context.WithTimeout(ctx, time.Duration(min(in.Wait, longestWait))*time.Second)
		defer cancel()
		if _, err := c.client.WaitForPerson(waiting, in.ID); err != nil && waiting.Err() == nil {
			return "", err
		}
	}
	s, err := c.client.Status(ctx, in.ID)
	if err != nil {
		return "", err
	}
	parts := []string{headline(s)}
	for _, field := range [][2]string{{"Waiting for", s.WaitingFor}, {"Error", s.Error}, {"Result", s.Output}, {"Result as JSON", string(s.Result)}} {
		if field[1] != "" {
			parts = append(parts, field[0]+": "+clipped(field[1], handoff.Standard.Tokens()))
		}
	}
	parts = append(parts, waitsOf(s)...)
	if !s.Status.Ended() {
		parts = append(parts, c.unserved(ctx, s.Team))
	}
	return paragraphs(parts...), nil
}

// waitsOf says of each thing that a person must settle what it is, and what the assistant should do about it.
func waitsOf(s baton.Status) []string {
	var waits []string
	for _, q := range s.Questions {
		asked := fmt.Sprintf("Agent %s asks the user: %q", q.Agent, clipped(q.Question, handoff.Standard.Tokens()))
		if len(q.Options) > 0 {
			asked += "\nIt suggests: " + clipped(fmt.Sprintf("%q", q.Options), handoff.Minimal.Tokens())
		}
		waits = append(waits, fmt.Sprintf("%s\nPut this to the user, unless they have told you already. Then call answer with id %q, question %q and their text.", asked, s.ID, q.ID))
	}
	for _, a := range s.Approvals {
		waits = append(waits, fmt.Sprintf("Only the user can allow this call: %s %s\n"+
			"Show it to them, and as they decide call approve or deny with id %q and call %q. They can also see all of it with baton status %s, and run: baton approve %s %s (or baton deny)",
			a.Name, clipped(string(a.Arguments), handoff.Standard.Tokens()), s.ID, a.ID, s.ID, s.ID, argument(a.ID)))
	}
	if !s.WaitDeadline.IsZero() {
		waits = append(waits, "Unless the user decides by "+s.WaitDeadline.Format(time.RFC3339)+", the run goes on without them, and a call is denied.")
	}
	return waits
}

func headline(s baton.Status) string {
	return fmt.Sprintf("Run %s of team %s is %s (agent %s, hops %d): %s", s.ID, s.Team, s.Status, cmp.Or(s.Agent, "none"), s.Hops, term.Line(s.Title))
}
