package notify

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"example.com/baton/pkg/events"
)

// These keep a message within the 2,000 characters of Discord, and the 4,096 bytes of ntfy.
const longestLine, mostWaits = 200, 3

// notice is the data of the CloudEvent that a receiver gets: a status in brief, and the same in words.
type notice struct {
	events.Status
	Text string `json:"text"`
}

func (n notice) Type() string { return "baton.run." + string(n.Status.Status) }

// causesOf returns the kinds of event that bring a run to a stage.
func causesOf(stage events.Stage) []events.Data {
	if stage == events.Waiting {
		return []events.Data{events.ApprovalRequested{}, events.QuestionAsked{}}
	}
	return []events.Data{events.RunEnded{Status: stage}}
}

// statusAt returns what an event says of its run. It has no stage unless the event calls for a notice.
func statusAt(e events.Event) events.Status {
	var s events.Status
	switch d := e.Data.(type) {
	case events.RunEnded:
		s = events.Status(d)
	case events.ApprovalRequested:
		s = events.Status{Status: events.Waiting, Agent: e.Agent, WaitingFor: "approval", Approvals: d.Approvals, WaitDeadline: d.Deadline}
	case events.QuestionAsked:
		s = events.Status{Status: events.Waiting, Agent: e.Agent, WaitingFor: "an answer", Questions: d.Questions, WaitDeadline: d.Deadline}
	}
	s.ID, s.Team = e.Run, e.Team
	return s
}

// noticeOf returns the notice of an event. It keeps the event's id, by which a receiver knows a repeat.
func noticeOf(e events.Event, s events.Status) events.Event {
	if events.CheckID(e.ID) != nil { // an external worker's id may not suit a header
		e.ID = fmt.Sprintf("%x", sha256.Sum256([]byte(e.ID)))
	}
	e.Data = notice{Status: s.Brief(), Text: describe(s)}
	return e
}

// describe says where a run stands, and which command carries it on.
func describe(s events.Status) string {
	id := word(s.ID)
	lines := []string{fmt.Sprintf("Run %s of team %s %s: %s", id, s.Team, predicates[s.Status], line(s.Title))}
	waits := waitsOf(s)
	lines = append(lines, waits[:min(len(waits), mostWaits)]...)
	if more := len(waits) - mostWaits; more > 0 {
		lines = append(lines, fmt.Sprintf("And %d more.", more))
	}
	if s.Error != "" {
		lines = append(lines, "Cause: "+line(s.Error))
	} else if s.Output != "" {
		lines = append(lines, "Output: "+line(s.Output))
	}
	if s.Status == events.Failed && (s.Agent != "" || len(s.Branches) > 0) { // a task that was rejected has no turn to go on with
		lines = append(lines, "Once that is mended: baton retry "+id)
	}
	return strings.Join(append(lines, "In full: baton status "+id), "\n")
}

var predicates = map[events.Stage]string{
	events.Waiting:   "waits for a person",
	events.Completed: "is completed",
	events.Failed:    "has failed",
	events.Cancelled: "was cancelled",
}

// waitsOf says of each thing that a person must settle what it is, and how to settle it.
func waitsOf(s events.Status) []string {
	var waits []string
	for _, a := range s.Approvals {
		what, call := a.Preview, word(s.ID)+" "+word(a.ID)
		if what == "" || strings.Contains(what, "\n") {
			what = string(a.Arguments)
		}
		waits = append(waits, fmt.Sprintf("%s\n  baton approve %s\n  baton deny %s", line(s.Agent+" wants to call "+a.Name+": "+what), call, call))
	}
	for _, q := range s.Questions {
		question := s.Agent + " asks: " + q.Question
		if len(q.Options) > 0 {
			question += " (" + strings.Join(q.Options, ", ") + ")"
		}
		waits = append(waits, fmt.Sprintf("%s\n  baton answer %s --id %s TEXT", line(question), word(s.ID), word(q.ID)))
	}
	return waits
}

// line puts people's and models' text on one short line, where it cannot pass for Baton's own words.
func line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, events.Shorten(strings.Join(strings.Fields(text), " "), longestLine))
}

// word returns an id as one word of a command that is safe to paste into a shell.
func word(id string) string {
	quoted, _ := syntax.Quote(line(id), syntax.LangBash) // it fails only on a NUL, and line leaves none
	return quoted
}
