package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

const reasonFollowUp = "the user has a new request, which follows on the work so far"

// FollowUp is a new request to a run that has ended.
type FollowUp struct {
	Text, To, By string
}

// Continue returns the handoff that carries an ended run on, or why there is none.
// The fold of main must not start at its end. branches counts those that the run has started.
func (r *Run) Continue(f FollowUp, roster Roster, branches int, now time.Time) (events.Handoff, error) {
	main := r.Main()
	to := strings.ToLower(cmp.Or(f.To, roster.Agents[0]))
	switch {
	case main.End == nil:
		return events.Handoff{}, fmt.Errorf("run %s has not ended: use say to tell it more", r.ID)
	case !main.started():
		return events.Handoff{}, fmt.Errorf("run %s never started (%s): submit the task again under another id", r.ID, main.End.Error)
	case !slices.Contains(roster.Agents, to):
		return events.Handoff{}, fmt.Errorf("team %s has no agent %.80q: it has %s", main.Team, to, strings.Join(roster.Agents, ", "))
	}
	state, p := r.leftBehind()
	state, p = withRequestClosed(state, p, r.outcome())
	state.Task, state.From, state.To, state.Date = f.Text, User, to, Date(now)
	state.Reason, state.Phase, state.NextSteps = reasonFollowUp, "", nil

	p.Spent = r.Total()
	if end := main.End; end.Hops > p.Spent.Hops || end.Usage.Tokens() > p.Spent.Usage.Tokens() { // the read of a branch was stale
		p.Spent = events.Tally{Hops: end.Hops, Usage: end.Usage}
	}
	p.SpentBranches, p.Continued, p.Deadline = branches, now.UTC(), roster.Deadline(now)
	p.Tally = p.Spent.Plus(events.Tally{Hops: 1})
	p.Retries++ // so that branches which are still open are no longer wanted
	p.Trail, p.Restarted, p.Failed, p.PartlyRead, p.Result = nil, false, nil, nil, nil
	p.Turns = withTurn(p.Turns, main.Turn.Arrived)
	return events.Handoff{State: state, Progress: p, FollowUp: &events.FollowUp{By: f.By}}, state.Validate()
}

// leftBehind returns all that an ended run knows, the work that its end cut short included.
func (r *Run) leftBehind() (handoff.State, events.Progress) {
	main := r.Main()
	state, p := main.State, main.Progress
	if main.End.State.Task != "" {
		state = main.End.State
	}
	p.Files = cmp.Or(main.End.Files, p.Files)
	if main.Fanout == nil && main.End.Status != events.Completed {
		cutShort := *main
		cutShort.reopen()
		return cutShort.stateWithDeeds(), p
	}
	children := r.Live()[1:]
	joined := main.End.Status != events.Cancelled && !slices.ContainsFunc(children, func(b *Branch) bool { return b.Finished == nil })
	for _, child := range children {
		if !joined {
			state = state.Join(since(main.State, child.State))
		}
		if files := child.Progress.Files; !joined && files != nil && *files != *main.Progress.Files {
			state.Risks = append(slices.Clip(state.Risks), "The run ended before branch "+child.ID+" was joined, so its changes to files are not here.")
		}
		state, p = withRemarksOf(state, withChild(p, child.Progress), child.Progress)
	}
	return state, p
}

// outcome says how an ended run's request ended, with the questions that a follow-up may be the answer to.
func (r *Run) outcome() string {
	end := r.Main().End
	if end.Status == events.Completed {
		return end.Output
	}
	text := fmt.Sprintf("(%s) %s", end.Status, end.Error)
	for _, b := range r.Live() {
		for _, q := range b.Turn.Questions() {
			text += "\nThis question was still open: " + q.Question + bullets("", q.Options)
		}
	}
	return text
}

// withRequestClosed moves the task, and how it ended, into the conversation.
func withRequestClosed(s handoff.State, p events.Progress, outcome string) (handoff.State, events.Progress) {
	const longest = 4000 // the notes have them whole
	request := events.Remark{ID: fmt.Sprint("request-", p.Hops), Kind: events.RequestRemark, Text: s.Task}
	reply := events.Remark{ID: fmt.Sprint("outcome-", p.Hops), Kind: events.OutcomeRemark, Text: outcome}
	s, _ = s.Merge(handoff.Update{Notes: []handoff.Note{noteOf(request), noteOf(reply)}}, User, p.Fixed) // it retires nothing
	request.Text, reply.Text = events.Shorten(request.Text, longest), events.Shorten(reply.Text, longest)

	// The request came before whatever was said while it was worked on.
	began := len(p.Conversation)
	for began > 0 && p.Conversation[began-1].Seq != 0 {
		began--
	}
	p.Conversation = latestRemarks(slices.Concat(p.Conversation[:began], []events.Remark{request}, p.Conversation[began:], []events.Remark{reply}))
	return s, p
}
