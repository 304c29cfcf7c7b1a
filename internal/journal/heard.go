package journal

import (
	"context"

	"example.com/baton/pkg/events"
)

// Hear passes on the notices of all events that are addressed to someone, or to "*", until ctx ends. It may miss some.
func (j *Journal) Hear(ctx context.Context, to string, hear func(events.Address, *Message)) error {
	notices, err := j.Listen(events.Address{Team: "*", To: to, Run: "*", Branch: "*"}, 4096)
	if err != nil {
		return err
	}
	defer notices.Close()
	for {
		select {
		case notice := <-notices.C:
			at, _ := events.ParseSubject(notice.Subject)
			hear(at, noticed(notice))
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Heard has notices that may save reads. Its zero value has none.
type Heard struct {
	bySeq map[uint64]*Message
	bytes int
}

// Add keeps a notice, while there is room.
func (h *Heard) Add(at events.Address, m *Message) {
	const mostBytes = 16 << 20
	if at.To != events.Nobody { // most such events have the whole state, so a reader will not look further back
		h.dropBefore(events.BranchFilter(at.Run, at.Branch), m)
	}
	if h.bytes+len(m.Data) > mostBytes {
		return
	}
	if h.bySeq == nil {
		h.bySeq = map[uint64]*Message{}
	}
	h.bySeq[m.Seq] = m
	h.bytes += len(m.Data)
}

func (h *Heard) dropBefore(filter string, m *Message) {
	for {
		previous, _ := fenceOf(m, filter)
		if m = h.at(filter, previous); m == nil {
			return
		}
		delete(h.bySeq, previous)
		h.bytes -= len(m.Data)
	}
}

// at returns a branch's message, or nil if it must be read.
func (h *Heard) at(filter string, seq uint64) *Message {
	m := h.bySeq[seq]
	if m == nil {
		return nil
	}
	if _, fenced := fenceOf(m, filter); !fenced {
		return nil
	}
	return m
}

// Knowing returns a view of one run's log that reads only what was not heard. Heads has the newest
// sequence of each branch that has moved.
func (j *Journal) Knowing(heard Heard, heads map[string]uint64) *Journal {
	view := *j
	view.heard, view.heads = heard, heads
	return &view
}
