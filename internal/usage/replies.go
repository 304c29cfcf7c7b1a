package usage

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/jsapi"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

// fewEvents is how many cost less to ask for one by one than a consumer costs to make.
const fewEvents = 200

// allTeams stands for a team's name in a filter.
const allTeams = "*"

// replies passes see a team's replies in the log after one sequence, up to another.
func (l *Ledger) replies(ctx context.Context, teamName string, after, until uint64, see func(reply) error) error {
	filter := events.Address{Team: teamName, To: events.Nobody, Run: "*", Branch: "*"}.Subject()
	look := func(m *journal.Message) error {
		r, ok, err := l.replyIn(ctx, m)
		if !ok {
			return err
		}
		return see(r)
	}
	if until > after+fewEvents {
		return l.bus.Scan(ctx, bus.LogStream, bus.Range{After: after, Until: until, Filter: filter}, func(m jetstream.Msg, meta *jetstream.MsgMetadata) error {
			return look(&journal.Message{Subject: m.Subject(), Seq: meta.Sequence.Stream, Time: meta.Timestamp, Data: m.Data()})
		})
	}
	for after < until {
		m, err := l.bus.Get(ctx, bus.LogStream, jsapi.Query{Seq: after + 1, NextFor: filter})
		if err != nil || m == nil || m.Seq > until {
			return err
		}
		if err := look(m); err != nil {
			return err
		}
		after = m.Seq
	}
	return nil
}

var replyType = []byte(`"` + events.ModelReplied{}.Type() + `"`)

// replyIn returns the reply that a message holds, if it holds one.
func (l *Ledger) replyIn(ctx context.Context, m *journal.Message) (r reply, ok bool, err error) {
	if !bytes.Contains(m.Data, replyType) { // most events are ruled out without decoding
		return r, false, nil
	}
	e, err := l.journal.Decode(ctx, m)
	if errors.Is(err, events.ErrNewerFormat) {
		return r, false, nil // it must not hold up the others
	}
	d, isReply := e.Data.(events.ModelReplied)
	if err != nil || !isReply || !team.ValidName(e.Team) {
		return r, false, err
	}
	const longestName = 100
	row := Row{
		Day: Day(m.Time), Team: e.Team, Agent: events.Shorten(e.Agent, longestName), Model: events.Shorten(cmp.Or(d.Model, d.Provider), longestName),
		Calls: 1, Usage: atLeastZero(d.Usage),
	}
	return reply{Row: row, seq: m.Seq, stored: m.Time}, true, nil
}

// atLeastZero keeps a server's wrong count from taking anything off a day's spend.
func atLeastZero(u events.Usage) events.Usage {
	return events.Usage{
		PromptTokens: max(0, u.PromptTokens), CompletionTokens: max(0, u.CompletionTokens), Cost: max(0, u.Cost),
		CachedTokens: max(0, u.CachedTokens), CacheWriteTokens: max(0, u.CacheWriteTokens),
	}
}
