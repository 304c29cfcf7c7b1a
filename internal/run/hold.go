package run

import "example.com/baton/pkg/events"

// Hold is a worker's place in a turn.
type Hold struct {
	Ticket, Began uint64
	// Before is the holder that the worker found, and Claim its own, once it has one.
	Before *events.Holder
	Claim  string
}

// Has reports whether the turn is still open, and the worker's as far as the fold knows.
func (h Hold) Has(b *Branch) bool {
	holder := b.Turn.Holder
	if b.Ended() || b.Fanout != nil || b.Turn.Began != h.Began || b.Broken != "" {
		return false
	}
	if h.Claim != "" {
		return holder != nil && holder.Claim == h.Claim
	}
	return b.Ticket == h.Ticket && !b.Turn.Wait.Parked() && (holder == nil || h.Before != nil && holder.Claim == h.Before.Claim)
}

// Stands reports whether a holder still appends d when somebody else has appended first.
// What has happened stands. A fan-out has not happened yet, so a request that came meanwhile overrules it.
func Stands(d events.Data) bool {
	_, decision := d.(events.Fanout)
	return !decision
}
