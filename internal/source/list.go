package source

import (
	"fmt"
	"time"

	"example.com/baton/pkg/team"
)

// Listed is a source as a list shows it.
type Listed struct {
	Team string `json:"team"`
	Name string `json:"name"`
	// Kind is "subject", "webhook" or "schedule", and From the subject, the path or the cron expression.
	Kind          string    `json:"kind"`
	From          string    `json:"from"`
	Timezone      string    `json:"timezone,omitempty"`
	Next          time.Time `json:"next,omitzero"`
	RunsPerMinute int       `json:"runs_per_minute"`
	// RunPrefix begins the id of each of its runs.
	RunPrefix string `json:"run_prefix"`
	Task      string `json:"task,omitempty"`
}

// List returns a team's sources, with each schedule's next tick.
func List(teamName string, sources []team.Source, now time.Time) ([]Listed, error) {
	list := []Listed{}
	for _, s := range sources {
		line := Listed{Team: teamName, Name: s.Name, Kind: "subject", From: s.Subject, Timezone: s.Timezone, RunsPerMinute: s.RunsPerMinute, Task: s.Task}
		line.RunPrefix = fmt.Sprintf("%.*s", keptOfPrefix, runPrefix(teamName, s.Name))
		if s.Webhook {
			line.Kind, line.From = "webhook", HookPath(teamName, s.Name)
		} else if s.Schedule != "" {
			schedule, err := ScheduleOf(s)
			if err != nil {
				return nil, err
			}
			line.Kind, line.From, line.Next = "schedule", s.Schedule, schedule.Next(now)
		}
		list = append(list, line)
	}
	return list, nil
}
