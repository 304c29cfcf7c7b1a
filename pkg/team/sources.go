package team

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/source/syntax"
	"example.com/baton/pkg/handoff"
)

// Source starts a run for each message on a Subject, each delivery of a Webhook, or each tick of a Schedule.
// Task, ID, Constraints and the texts in Context are Go templates over the payload.
type Source struct {
	Name      string `json:"name"`
	Subject   string `json:"subject,omitempty"`
	Webhook   bool   `json:"webhook,omitempty"`    // POST /hooks/TEAM/NAME
	SecretEnv string `json:"secret_env,omitempty"` // the name of the variable with the webhook's secret
	Schedule  string `json:"schedule,omitempty"`   // a cron expression
	Timezone  string `json:"timezone,omitempty"`   // of Schedule; default UTC

	When          handoff.Object `json:"when,omitzero"` // the values that fields of the payload must have
	Task          string         `json:"task"`
	ID            string         `json:"id,omitempty"` // events that give the same one are one run
	Constraints   []string       `json:"constraints,omitempty"`
	Context       handoff.Object `json:"context,omitzero"`
	Priority      string         `json:"priority,omitempty"`        // of its runs: high, normal or low
	RunsPerMinute int            `json:"runs_per_minute,omitempty"` // default 300
}

func (f *faults) sources(at place, t Team) []Source {
	var names []string
	return each(at, t.Sources, func(at place, s Source) Source {
		s.Name = f.name(at.key("name"), s.Name)
		if slices.Contains(names, s.Name) {
			f.add(at.key("name"), "%q is given twice; names ignore letter case", s.Name)
		}
		names = append(names, s.Name)
		s = f.origin(at, t.Name, s)
		for key, value := range s.When.All() {
			if strings.HasPrefix(key, ".") {
				f.add(at.key("when"), "%.80q is written as in a template: leave out its first dot", key)
			}
			if string(value) == "[]" {
				f.add(at.key("when"), "%.80q lists no value, so no event could meet it", key)
			}
		}
		s.Task = f.template(at.key("task"), f.filled(at.key("task"), s.Task))
		s.ID = f.template(at.key("id"), strings.TrimSpace(s.ID))
		if s.ID != "" && !strings.Contains(s.ID, "{{") {
			f.add(at.key("id"), `would make all events one run: name a field, as in "{{.id}}"`)
		}
		s.Constraints = each(at.key("constraints"), s.Constraints, func(at place, text string) string { return f.template(at, f.filled(at, text)) })
		for key, value := range s.Context.All() {
			f.templatesIn(at.key("context"), key, value)
		}
		s.Priority = f.choice(at, "priority", s.Priority)
		given := s.RunsPerMinute != 0 || f.lines[at.key("runs_per_minute")] > 0
		if given && s.RunsPerMinute < 1 {
			f.add(at.key("runs_per_minute"), "must be at least 1: a source's rate always has a bound")
		}
		s.RunsPerMinute = cmp.Or(s.RunsPerMinute, 300)
		return s
	})
}

// origin checks the keys that say where a source's events come from.
func (f *faults) origin(at place, teamName string, s Source) Source {
	s.Subject, s.Schedule, s.Timezone = strings.TrimSpace(s.Subject), strings.TrimSpace(s.Schedule), strings.TrimSpace(s.Timezone)
	kinds := slices.DeleteFunc([]bool{s.Subject != "", s.Webhook, s.Schedule != ""}, func(given bool) bool { return !given })
	if len(kinds) != 1 && !f.unread[at.key("subject")] && !f.unread[at.key("webhook")] && !f.unread[at.key("schedule")] {
		f.add(at, "needs exactly one of subject, webhook: true and schedule")
	}
	if s.Subject != "" {
		f.subject(at.key("subject"), teamName, s.Subject)
	}
	switch {
	case s.Webhook && s.SecretEnv == "":
		f.add(at.key("secret_env"), "is required for a webhook, or anybody could start runs")
	case s.Webhook:
		s.SecretEnv = f.variable(at.key("secret_env"), s.SecretEnv)
	case s.SecretEnv != "":
		f.add(at.key("secret_env"), "is only for a webhook")
	}
	if s.Schedule == "" {
		if s.Timezone != "" {
			f.add(at.key("timezone"), "is only for a schedule")
		}
		return s
	}
	s.Timezone = cmp.Or(s.Timezone, "UTC")
	if _, err := syntax.ParseZone(s.Timezone); err != nil {
		f.add(at.key("timezone"), "%v", err)
	}
	if _, err := syntax.ParseSchedule(s.Schedule, time.UTC); err != nil {
		f.add(at.key("schedule"), "%v", err)
	}
	return s
}

// subject refuses what a team's own runs write to: Baton's subjects, and those of NATS itself.
// Another team's log and a bucket that is not Baton's are neither.
func (f *faults) subject(at place, teamName, subject string) {
	if err := syntax.CheckSubject(subject); err != nil {
		f.add(at, "%.80q %v", subject, err)
		return
	}
	part := append(strings.Split(subject, "."), "", "")
	named := func(token string) bool { return token != "" && token != "*" && token != ">" }
	switch {
	case part[0] == "baton" && part[1] == "log" && named(part[2]) && lower(part[2]) != teamName:
	case part[0] == "$KV" && named(part[1]) && !strings.HasPrefix(part[1], "BATON_"):
	case part[0] == "baton":
		f.add(at, "%.80q could feed on the team's own runs. Of Baton's subjects, a source may read only another team's log, as in baton.log.OTHER._done.>", subject)
	case !named(part[0]) || part[0] == "_INBOX" || strings.HasPrefix(part[0], "$"):
		f.add(at, "%.80q could feed on the team's own runs, which also travel over NATS: start it with a word of your own, as in alerts.>", subject)
	}
}

func (f *faults) template(at place, text string) string {
	if err := syntax.CheckTemplate(text); err != nil {
		f.add(at, "is not a template: %v", err)
	}
	return text
}

// templatesIn checks each text in a JSON value.
func (f *faults) templatesIn(at place, key string, value json.RawMessage) {
	if _, err := syntax.MapTexts(value, func(text string) (string, error) { return text, syntax.CheckTemplate(text) }); err != nil {
		f.add(at, "%.80q is not a template: %v", key, err)
	}
}
