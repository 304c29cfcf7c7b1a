package timeline

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"example.com/baton/internal/logtest"
	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

func words(parts ...any) string { return strings.Join(strings.Fields(fmt.Sprintln(parts...)), " ") }

func span(start, end time.Time) string {
	if end.IsZero() {
		return "open"
	}
	return end.Sub(start).String()
}

// transcript has each event, then what it changed, then what the open branches do.
func transcript(id string, history []events.Event) string {
	var out strings.Builder
	line := New(id)
	for _, e := range history {
		c := line.Apply(e)
		fmt.Fprintln(&out, words(e.Seq, e.Branch, e.Type()))
		say := func(parts ...any) { fmt.Fprintln(&out, "\t"+words(parts...)) }
		for _, s := range slices.Concat(c.Steps, c.CutOff) {
			about := s.Name
			switch {
			case s.Call != nil:
				about = s.Call.ID
			case s.State != nil:
				about = fmt.Sprintf("after [%s]", s.Before)
			}
			if s.From != nil {
				about += fmt.Sprint(" from ", s.From)
			}
			say("step", s.ID, s.Kind, about, s.Status, span(s.Start, s.End), s.Text)
		}
		for _, b := range c.Branches {
			say("branch", b.ID, b.Label, "of", b.Parent)
		}
		for _, t := range c.Turns {
			say("turn", t.ID, t.Agent, "from", t.From, t.Status, span(t.Start, t.End), t.Outcome, t.To)
		}
		var now []string
		for _, b := range line.Branches() {
			if b.Now.Call != nil {
				now = append(now, words(b.ID, b.Now.Status, b.Now.Call.ID))
			} else if b.Now.Status != "" {
				now = append(now, words(b.ID, b.Now.Status, b.Now.WaitingFor))
			}
		}
		say("now:", strings.Join(now, "; "))
	}
	return out.String()
}

func TestTranscripts(t *testing.T) {
	for _, log := range logtest.Logs(t) {
		logtest.Golden(t, "testdata/"+log.Run+".txt", transcript(log.Run, log.Events()))
	}
}

func TestItAgreesWithTheFoldAtEveryEvent(t *testing.T) {
	for _, log := range logtest.Logs(t) {
		line, fold := New(log.Run), run.New(log.Run)
		for _, e := range log.Events() {
			line.Apply(e)
			fold.Apply(e)
			status := fold.Status()
			at := fmt.Sprint(log.Run, " after event ", e.Seq)
			Equal(t, at+": the status", string(Must(json.Marshal(line.Status()))(t)), string(Must(json.Marshal(status))(t)))
			Equal(t, at+": open", line.Open(), !status.Status.Ended())
			if main := line.Branch(events.MainBranch); main.Fanout == nil {
				Equal(t, at+": the turn", main.Turn.Status, status.Status)
			}
		}
	}
}

// A follower of all runs comes to each at any event.
func TestItMayStartAnywhere(t *testing.T) {
	for _, log := range logtest.Logs(t) {
		history := log.Events()
		for first := range history {
			line := New(log.Run)
			var last Change
			for _, e := range history[first:] {
				last = line.Apply(e)
				if started, ok := e.Data.(events.ToolStarted); ok && e.Seq > history[first].Seq {
					Equal(t, "the call that runs", line.Branch(e.Branch).Now.Call.ID, started.CallID)
				}
			}
			Equal(t, fmt.Sprint(log.Run, " from ", first, " has ended"), last.End != "" && !line.Open(), true)
		}
	}
}

// after returns a timeline of the review log up to an event, and a function that applies one more.
func after(t *testing.T, seq int) (*Timeline, func(events.Data) Change) {
	line, history := New("review"), logtest.Read(t, "review").Events()[:seq]
	for _, e := range history {
		line.Apply(e)
	}
	next := history[seq-1]
	return line, func(d events.Data) Change {
		next.Seq++
		next.To, next.Data = events.Nobody, d
		if h, ok := d.(events.Handoff); ok {
			next.To = h.State.To
		}
		return line.Apply(next)
	}
}

const secondOfThreeApproved = 11

func TestTheFirstAnswerStands(t *testing.T) {
	_, apply := after(t, secondOfThreeApproved)
	Equal(t, "steps", len(apply(events.ApprovalDecided{CallID: "c4"}).Steps), 0)
}

func TestACallThatIsRefusedNoLongerWaitsForApproval(t *testing.T) {
	_, apply := after(t, secondOfThreeApproved)
	cut := apply(events.ToolFinished{CallID: "c3", Name: "write_file", Error: "not run"}).CutOff
	Equal(t, "cut off", words(len(cut), cut[0].Kind, cut[0].Call.ID), "1 approval c3")
}

func TestAStrayMessageIsAStepAndNoMore(t *testing.T) {
	line, apply := after(t, secondOfThreeApproved)
	before := line.Branch(events.MainBranch).Now
	Equal(t, "kind", apply(events.Malformed{Cause: "no fence", Stray: true}).Steps[0].Kind, Malformed)
	Equal(t, "activity", line.Branch(events.MainBranch).Now, before)
}

func TestItHoldsNoHandoffOfAnEarlierTurn(t *testing.T) {
	line, apply := after(t, 1)
	hop := events.Handoff{State: handoff.State{Task: "Go on", From: "coder", To: "coder"}}
	earlier := weak.Make(apply(hop).Steps[0].State)
	apply(hop)
	runtime.GC()
	Equal(t, "it is held", earlier.Value() != nil, false)
	runtime.KeepAlive(line)
}
