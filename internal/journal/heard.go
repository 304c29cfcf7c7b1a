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

// Heard is what a reader knows of one run without asking the log.
type Heard struct {
	Heads    map[string]uint64   // the newest sequence of each branch that has moved
	Messages map[uint64]*Message // by sequence; some may lack, or belong to other runs
}

// Knowing returns a view of the log that reads only what was not heard. Its folds end at the heads.
func (j *Journal) Knowing(heard Heard) *Journal {
	view := *j
	view.heard = heard
	return &view
}

// at returns a branch's message, or nil if it must be read.
func (h Heard) at(filter string, seq uint64) *Message {
	m := h.Messages[seq]
	if m == nil {
		return nil
	}
	if _, fenced := fenceOf(m, filter); !fenced {
		return nil
	}
	return m
}
