package kvstate

import (
	"context"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/jsapi"
)

const (
	singleReads = 16 // leader reads before a scan turns to batches
	batchLength = 2000
	batchBytes  = 4 << 20
)

// scan visits the messages under filter, oldest first, and starts no consumer.
// The leader gives one message a request. So the bulk of a long scan comes in
// batches from any replica, and the leader adds whatever that one lacked.
func (b Bucket) scan(ctx context.Context, filter string, visit func(message)) error {
	q := jsapi.Query{NextFor: b.subject(filter), Seq: 1}
	advance := func(m message) {
		visit(m)
		q.Seq = m.revision + 1
	}
	for reads := 1; ; reads++ {
		m, err := b.find(ctx, q)
		if err != nil || m.revision == 0 {
			return err
		}
		advance(m)
		for more := reads%singleReads == 0; more; {
			more = b.batch(ctx, q, advance)
		}
	}
}

// batch visits the next messages and reports whether more are pending. It only
// saves time, so on any failure it stops and leaves the rest to the leader.
func (b Bucket) batch(ctx context.Context, q jsapi.Query, visit func(message)) (more bool) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	body, err := encode(jsapi.BatchQuery{Query: q, Batch: batchLength, MaxBytes: batchBytes})
	if err != nil {
		return false
	}
	conn := b.js.Conn()
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return false
	}
	defer func() { _ = replies.Unsubscribe() }()
	if conn.PublishRequest(b.stream().Subject("DIRECT.GET"), replies.Subject, body) != nil {
		return false
	}
	for previous := uint64(0); ; {
		reply, err := replies.NextMsgWithContext(ctx)
		if err != nil {
			return false
		}
		header := reply.Header
		revision, err := strconv.ParseUint(header.Get(jetstream.SequenceHeader), 10, 64)
		if err != nil { // a status message ends the batch
			pending, _ := strconv.Atoi(header.Get("Nats-Num-Pending"))
			return previous != 0 && pending > 0
		}
		if header.Get(jetstream.LastSequenceHeader) != strconv.FormatUint(previous, 10) {
			return false // a reply went missing
		}
		previous = revision
		key := strings.TrimPrefix(header.Get(jetstream.SubjectHeader), b.subject(""))
		visit(message{key: key, revision: revision, header: header, data: reply.Data})
	}
}
