package journal

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/jsapi"
	"example.com/baton/internal/retry"
)

// A leader that is cut off answers reads for a while after another is elected, and any server
// reports a fault of its store as "no message found". The reads here take neither at its word.

// staleFor is longer than a leader goes on answering once it is cut off.
const staleFor = 20 * time.Second

// find asks for a message of a branch until it gets one, or the server shows that the branch
// has none. It then returns the sequence up to which that server had the log.
func (j *Journal) find(ctx context.Context, filter string, q jsapi.Query) (m *Message, emptyAt uint64, err error) {
	err = retry.Until(ctx, func() (bool, error) {
		m, err = j.get(ctx, q)
		if m != nil || err != nil {
			emptyAt = 0
			return true, err
		}
		state, err := j.stateUnder(ctx, filter)
		emptyAt = state.LastSeq
		return err != nil || len(state.Subjects) == 0 && state.LastSeq >= q.Seq, err
	})
	if err != nil {
		return nil, 0, err
	}
	return m, emptyAt, nil
}

// stateUnder returns the log's last sequence and its subjects under a filter. Both are in one answer, and come from memory.
func (j *Journal) stateUnder(ctx context.Context, filter string) (jetstream.StreamState, error) {
	var info jsapi.Info
	err := j.bus.Retry(ctx, func(ctx context.Context) (err error) {
		info, err = j.bus.Stream(bus.LogStream).Info(ctx, filter)
		return err
	})
	return info.State, err
}

// RetryIfStale repeats a read of objects that were stored at a given time, for as long as its failure may be a stale answer.
func (j *Journal) RetryIfStale(ctx context.Context, stored time.Time, read func() error) error {
	const leastTries = 5
	tries := 0
	return retry.Until(ctx, func() (bool, error) {
		err := read()
		tries++
		mayBeStale := j.bus.Conn.ConnectedClusterName() != "" && time.Since(stored) < staleFor
		return err == nil || tries >= leastTries && !mayBeStale, err
	})
}
