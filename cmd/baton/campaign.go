package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/timeline"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func readCampaign(cmd *cobra.Command, file string) (*team.Coordination, error) {
	if file == "" {
		return nil, nil
	}
	data, err := cli.ReadInput(cmd, file)
	if err != nil {
		return nil, err
	}
	campaign, err := team.ParseCoordination(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return &campaign, nil
}

func printCampaign(cmd *cobra.Command, c *baton.Client, s baton.Status, asJSON bool) error {
	line := timeline.New(s.ID)
	err := c.EachEvent(cmd.Context(), s.ID, func(e baton.Event) bool {
		line.Apply(e)
		return true
	})
	if err != nil {
		return err
	}
	campaign, err := campaignOf(line)
	if err != nil {
		return err
	}
	shared, err := c.SharedState(cmd.Context(), s.ID)
	if err != nil {
		return err
	}
	for _, entry := range shared {
		campaign.SharedState = campaign.SharedState.With(entry.Key, entry.Value)
	}
	if asJSON {
		return cli.PrintJSON(cmd.OutOrStdout(), campaign)
	}
	text, err := campaign.YAML()
	term.Printf(cmd.OutOrStdout(), "%s", text)
	return err
}

// campaignOf returns the file that a run started from, or one that describes its latest fan-out, with live statuses.
func campaignOf(line *timeline.Timeline) (campaign team.Coordination, err error) {
	s, main := line.Status(), line.Branch(events.MainBranch)
	if main == nil || main.Fanout == nil {
		return campaign, fmt.Errorf("run %s has no parallel branches", s.ID)
	}
	fanout := main.Fanout.Fanout
	if fanout.Campaign != "" {
		if campaign, err = team.ParseCoordination([]byte(fanout.Campaign)); err != nil {
			return campaign, err
		}
	}
	campaign.Task = cmp.Or(campaign.Task, s.State.Task)
	for _, b := range fanout.Branches {
		named := func(id string) int {
			return slices.IndexFunc(campaign.Agents, func(a team.Assignment) bool { return a.ID == id })
		}
		i := named(b.Label)
		if i < 0 {
			entry := team.Assignment{ID: b.Agent, Scope: b.Task, Owns: b.Owns}
			if named(entry.ID) >= 0 {
				entry.ID += "-" + b.ID
			}
			i, campaign.Agents = len(campaign.Agents), append(campaign.Agents, entry)
		}
		campaign.Agents[i].Status = branchStatus(line, b.ID, s.Status.Ended())
	}
	return campaign, nil
}

// branchStatus returns where a branch stands, in the words of a coordination file.
func branchStatus(line *timeline.Timeline, branch string, runEnded bool) string {
	switch stage := line.Stage(branch); {
	case stage.Ended():
		return string(stage)
	case runEnded || line.Branch(branch).Abandoned:
		return string(events.Cancelled)
	case stage == events.Waiting:
		return string(stage)
	case line.Branch(branch).Begun:
		return "in_progress"
	}
	return "pending"
}
