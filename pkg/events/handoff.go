package events

import (
	"encoding/json"
	"errors"
	"time"

	"example.com/baton/pkg/handoff"
)

// Handoff ends one turn and queues the next.
type Handoff struct {
	State handoff.State `json:"state"`
	// Progress may be left out by a worker, and is then carried on from the handoff before.
	Progress Progress `json:"progress,omitzero"`
	// Cause is the trigger that forced the handoff, if one did.
	Cause TriggerKind `json:"cause,omitempty"`
	// FollowUp is set if the handoff opens an ended run again.
	FollowUp *FollowUp `json:"follow_up,omitzero"`
	// ForkOf is set on the first handoff of a fork.
	ForkOf *ForkOf `json:"fork_of,omitzero"`
}

// ForkOf names the handoff from which a run was forked.
type ForkOf struct {
	Run string `json:"run"`
	Hop int    `json:"hop"`
}

func (h Handoff) validate() error { return h.State.Validate() }

// HandoffRequested is an operator's wish that the working agent hand off.
type HandoffRequested struct {
	To string `json:"to,omitempty"` // default: the same agent
}

// Progress is the runtime's own account of a branch. It travels beside the state.
type Progress struct {
	Tally
	// Spent is the run's tally at its latest retry or follow-up. Limits count from there.
	Spent    Tally     `json:"spent,omitzero"`
	Retries  int       `json:"retries,omitzero"`
	Created  time.Time `json:"created,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
	Priority Priority  `json:"priority,omitempty"`
	// Fixed counts the leading constraints that came with the task, or that a person pinned.
	Fixed int `json:"fixed,omitzero"`
	// Calls counts the branch's tool calls, and so numbers the next one.
	Calls int `json:"calls,omitzero"`
	// Replies counts each agent's model replies.
	Replies map[string]int `json:"replies,omitempty"`
	// Density is how many tokens an agent's model counts for each one estimated, where that is over 1.
	Density map[string]float64 `json:"density,omitempty"`
	// Windows has the context window of each agent whose model overflowed a larger one.
	Windows map[string]int `json:"windows,omitempty"`
	// Trail marks the latest handoffs, to notice a cycle.
	Trail []string `json:"trail,omitempty"`
	// Turns has a line for each of the latest turns whose summary the state no longer holds, oldest first.
	Turns []PastTurn `json:"turns,omitempty"`
	// Instructions lists the files of rules that the branch came to in mid-turn. Later turns start with them.
	Instructions []string `json:"instructions,omitempty"`
	// PartlyRead has the hash of each file that the agent had read only in part when its context was cleared.
	PartlyRead map[string]string `json:"partly_read,omitempty"`
	// Restarted is set while an agent is on its one fresh start after errors.
	Restarted bool `json:"restarted,omitzero"`
	// Limited has the agents that have just passed the work on at their usage limit, each with the time when it lifts, or zero.
	Limited map[string]time.Time `json:"limited,omitempty"`
	// Workspace is the shared folder in which the run last worked.
	Workspace string `json:"workspace,omitempty"`
	// Files is set when the run's files travel with it.
	Files *Files `json:"files,omitzero"`
	// Zones are conflict zones of this run alone, on top of the team's.
	Zones []Zone `json:"zones,omitempty"`
	Scope Scope  `json:"scope,omitzero"`
	// Failed has the branches that were joined in failure, at any depth, and not redone since.
	Failed []BranchStatus `json:"failed,omitempty"`
	// Continued is the time of the latest follow-up.
	Continued time.Time `json:"continued,omitzero"`
	// SpentBranches counts the branches that the run had started at its latest follow-up. max_branches counts from there.
	SpentBranches int `json:"spent_branches,omitzero"`
	// Conversation has the first request and the latest remarks, oldest first. The state's notes have them all.
	Conversation []Remark `json:"conversation,omitempty"`
	// Shown is the sequence up to which a model has seen the remarks. A prompt leaves no later one out.
	Shown uint64 `json:"shown,omitzero"`
	// Relayed is the parent's sequence of the latest message that a parallel branch has from it.
	Relayed uint64 `json:"relayed,omitzero"`
	// Permits are what people have approved for the rest of the run.
	Permits []Permit `json:"permits,omitempty"`
	// Context is what the task brought for tools and functions. No model sees it.
	Context handoff.Object `json:"context,omitzero"`
	// Result is the latest that an agent with an output schema gave.
	Result json.RawMessage `json:"result,omitempty"`
}

// PastTurn is the start of the summary with which a turn ended.
type PastTurn struct {
	Agent   string `json:"agent"`
	Summary string `json:"summary"`
}

// Tally is what a branch has used, with the branches that it has joined.
type Tally struct {
	Hops  int   `json:"hops"`
	Usage Usage `json:"usage,omitzero"`
}

// Plus returns the sum of two tallies.
//
// Deprecated: Only Baton's runtime needs this.
func (t Tally) Plus(o Tally) Tally { return Tally{t.Hops + o.Hops, t.Usage.Plus(o.Usage)} }

// Usage is what models were paid for.
type Usage struct {
	PromptTokens     int     `json:"prompt_tokens"`
	CompletionTokens int     `json:"completion_tokens"`
	Cost             float64 `json:"cost"`
	// CachedTokens were read from the provider's cache, and CacheWriteTokens written to it. PromptTokens includes both.
	CachedTokens     int `json:"cached_tokens,omitzero"`
	CacheWriteTokens int `json:"cache_write_tokens,omitzero"`
}

// Tokens returns prompt and completion tokens together.
func (u Usage) Tokens() int { return u.PromptTokens + u.CompletionTokens }

// Plus returns the sum of two usages.
func (u Usage) Plus(o Usage) Usage {
	return Usage{
		PromptTokens: u.PromptTokens + o.PromptTokens, CompletionTokens: u.CompletionTokens + o.CompletionTokens, Cost: u.Cost + o.Cost,
		CachedTokens: u.CachedTokens + o.CachedTokens, CacheWriteTokens: u.CacheWriteTokens + o.CacheWriteTokens,
	}
}

// Files names two file trees in the object store. An empty name is the empty tree.
type Files struct {
	Seed string `json:"seed,omitempty"` // what the run started with
	Tree string `json:"tree,omitempty"` // what the branch has now
	// Base is set if the seed was taken from a git repository.
	Base Base `json:"base,omitzero"`
	// Packed is set if some blobs lie in packs, which runs share.
	Packed bool `json:"packed,omitzero"`
}

// Scope places a parallel branch in its run. It is empty on the main branch.
type Scope struct {
	Ancestors []string `json:"ancestors,omitempty"` // from main down to the parent
	Goal      string   `json:"goal,omitempty"`      // the task of the whole run
	Owns      []string `json:"owns,omitempty"`
	Siblings  []Owner  `json:"siblings,omitempty"` // of this branch and of its ancestors
	Lenders   []string `json:"lenders,omitempty"`  // the agents that fanned out, and may lend their paths
}

// Owner is an agent or a branch with the paths that it owns.
type Owner struct {
	Name string   `json:"name"`
	Owns []string `json:"owns"`
}

// Zone is a path with a rule for sharing it.
type Zone struct {
	Path  string `json:"path"`
	Rule  string `json:"rule"`
	Words string `json:"words,omitempty"`
}

// Ownership is who may write what in a team.
type Ownership struct {
	Coordinator string  `json:"coordinator,omitempty"`
	Owners      []Owner `json:"owners,omitempty"`
	Zones       []Zone  `json:"zones,omitempty"`
}

// Fanout ends a turn by starting parallel branches. The branch then waits for them.
type Fanout struct {
	State    handoff.State `json:"state"`
	Progress Progress      `json:"progress"`
	Branches []Assignment  `json:"branches"`
	// Then gets the joined result. With nobody named, the join ends the run.
	Then      string    `json:"then,omitempty"`
	Ownership Ownership `json:"ownership,omitzero"`
	// Campaign is the coordination file that the run started from.
	Campaign string `json:"campaign,omitempty"`
}

func (f Fanout) validate() error {
	for _, a := range f.Branches {
		if CheckID(a.ID) != nil || CheckID(a.Agent) != nil || a.ID == MainBranch || a.ID == StateBranch || a.Task == "" {
			return errors.New("every branch needs an id of its own, an agent and a task")
		}
	}
	if f.Then != "" && CheckID(f.Then) != nil {
		return errors.New("then is not the name of an agent")
	}
	return f.State.Validate()
}

// Assignment is the work of one parallel branch.
type Assignment struct {
	ID    string   `json:"id"`
	Label string   `json:"label,omitempty"` // its id in a coordination file
	Agent string   `json:"agent"`
	Task  string   `json:"task"`
	Owns  []string `json:"owns,omitempty"`
}

// BranchFinished ends a parallel branch, however it went.
type BranchFinished struct {
	State    handoff.State `json:"state"`
	Progress Progress      `json:"progress,omitzero"`
	Output   string        `json:"output,omitempty"`
	Error    string        `json:"error,omitempty"`
}

// BranchesReserved takes branch ids out of the run's allowance. It stands on [StateBranch].
type BranchesReserved struct {
	CallID string `json:"call_id"`
	Count  int    `json:"count"`
}
