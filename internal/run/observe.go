package run

import "example.com/baton/pkg/events"

// Stage says where a branch stands, and what it waits for.
func (r *Run) Stage(b *Branch) (events.Stage, string) { return r.stage(b) }

// Call returns the call of the latest step that has this id, or nil.
func (t *Turn) Call(id string) *Call { return t.find(id) }
