package run

import "cmp"

// Wait says why no worker has an open turn. Its zero value is no wait.
type Wait struct {
	Reason WaitReason
	// Detail names what is waited for, where the reason alone does not.
	Detail string
}

// WaitReason is a kind of thing that a turn can wait for.
type WaitReason string

// The reasons to wait.
const (
	ForApproval WaitReason = "approval"
	ForResource WaitReason = "resource" // paths that others hold, or a disk with room
)

// Parked reports whether the turn has no delivery, so that only an event addressed to its agent carries it on.
// In any other wait its delivery stays in the queue, and workers try again by themselves.
func (w Wait) Parked() bool { return w.Reason == ForApproval }

// String returns what the turn waits for, as a status says it.
func (w Wait) String() string { return cmp.Or(w.Detail, string(w.Reason)) }
