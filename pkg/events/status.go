package events

import (
	"encoding/json"
	"slices"
	"time"

	"example.com/baton/pkg/handoff"
)

// Stage is where a run or a branch stands.
type Stage string

// The stages. The last three are ends.
const (
	Queued    Stage = "queued"  // no worker has taken the next turn yet
	Running   Stage = "running" // a worker has it
	Waiting   Stage = "waiting" // for a person, a provider, or paths that others hold
	Completed Stage = "completed"
	Failed    Stage = "failed"
	Cancelled Stage = "cancelled"
)

// Ended reports whether nothing more will happen without a retry.
func (s Stage) Ended() bool { return s == Completed || s == Failed || s == Cancelled }

// Status is a run at one moment.
type Status struct {
	ID     string `json:"id"`
	Team   string `json:"team"`
	Status Stage  `json:"status"`
	Agent  string `json:"agent"`
	// Hops counts handoffs. The task's own is the first.
	Hops   int    `json:"hops"`
	Output string `json:"output"`
	Error  string `json:"error"`
	// State is left out of a status in brief.
	State     handoff.State `json:"state,omitzero"`
	Usage     Usage         `json:"usage"`
	Approvals []Approval    `json:"approvals"` // the open ones

	// Result is the latest that an agent with an output schema gave. It fits that schema.
	Result json.RawMessage `json:"result,omitempty"`
	// Questions are those that wait for an answer.
	Questions []Question `json:"questions,omitempty"`
	// Continued is the time of the latest follow-up.
	Continued time.Time `json:"continued,omitzero"`
	// WaitDeadline is when the first of its waits runs out.
	WaitDeadline time.Time `json:"wait_deadline,omitzero"`

	// Excerpt is set in a list of runs, if the task is more than its title. It has the first 2,000 characters.
	Excerpt string `json:"excerpt,omitempty"`
	// Title is the start of the task.
	Title      string         `json:"title,omitempty"`
	Priority   Priority       `json:"priority,omitempty"`
	WaitingFor string         `json:"waiting_for,omitempty"`
	Branches   []BranchStatus `json:"branches,omitempty"` // those not yet joined, and those that were joined in failure
	Warnings   []string       `json:"warnings,omitempty"`
	Workspace  string         `json:"workspace,omitempty"`
	Files      *Files         `json:"files,omitzero"`
	Created    time.Time      `json:"created,omitzero"`
	Updated    time.Time      `json:"updated,omitzero"`
	Deadline   time.Time      `json:"deadline,omitzero"`
}

// Brief returns s without what can be large: for lists.
//
// Deprecated: Only Baton's runtime needs this.
func (s Status) Brief() Status {
	const most = 500
	s.State = handoff.State{}
	s.Output, s.Error = Shorten(s.Output, most), Shorten(s.Error, most)
	open := make([]Approval, len(s.Approvals))
	for i, a := range s.Approvals {
		a.Preview = ""
		if len(a.Arguments) > most {
			a.Arguments = []byte("{}")
		}
		open[i] = a
	}
	s.Approvals = open
	if len(s.Result) > most {
		s.Result = nil // a part of it would not fit its schema
	}
	s.Questions = slices.Clone(s.Questions)
	for i, q := range s.Questions {
		s.Questions[i].Question = Shorten(q.Question, most)
	}
	return s
}

// Shorten cuts text to at most n characters, and marks the cut.
//
// Deprecated: Only Baton's runtime needs this.
func Shorten(text string, n int) string {
	count, cut := 0, 0
	for i := range text {
		if count++; count == n {
			cut = i
		} else if count > n {
			return text[:cut] + "…"
		}
	}
	return text
}

// BranchStatus is a parallel branch at one moment.
type BranchStatus struct {
	ID         string `json:"id"`
	Parent     string `json:"parent"`
	Label      string `json:"label,omitempty"`
	Agent      string `json:"agent"`
	Status     Stage  `json:"status"`
	Title      string `json:"title"`
	WaitingFor string `json:"waiting_for,omitempty"`
	// Error is the start of the cause, if the branch has failed.
	Error string `json:"error,omitempty"`
}

// RunEnded ends a run. It goes to [Done].
type RunEnded Status

// RunRetried opens a run again, with fresh limits.
// It stands on the main branch, and on every branch that was open or had failed.
type RunRetried struct {
	Retries  int       `json:"retries"` // this one included
	Spent    Tally     `json:"spent"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Redo is set if the branch does not go on at once, but first waits for failed branches again.
	Redo *Redo `json:"redo,omitzero"`
}

func (r RunRetried) validate() error {
	if r.Redo == nil {
		return nil
	}
	return r.Redo.Fanout.validate()
}

// Redo is a second wait for parallel branches that exist already.
type Redo struct {
	Fanout Fanout `json:"fanout"`
	// Joined has, by id, how each branch stood when it was joined before. The next join adds only what is new.
	Joined map[string]BranchFinished `json:"joined,omitempty"`
}

// RunPruned is all that stays of a pruned run. It keeps a late append from reviving it.
type RunPruned struct{}
