package coordinator

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func TestSlowWorkSendsProgressAcks(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), 90*time.Second)
	defer stop()
	b, err := bus.Open(ctx, bus.Options{URL: natstest.Server(t), Wait: true})
	NoError(t, err)
	defer b.Close()
	queue, err := b.Queue(ctx, bus.TaskStream, jetstream.ConsumerConfig{Durable: "slow", AckWait: time.Hour})
	NoError(t, err)
	acks, err := b.Conn.SubscribeSync("$JS.ACK.>")
	NoError(t, err)
	_, err = b.JS.Publish(ctx, events.TaskSubject("t"), []byte("work"))
	NoError(t, err)

	var heard string
	(&Coordinator{Control: control.New(b)}).serve(ctx, queue, func(ctx context.Context, _ jetstream.Msg) error {
		defer stop()
		ack, err := acks.NextMsgWithContext(ctx)
		if err == nil {
			heard = string(ack.Data)
		}
		return err
	})
	if heard != "+WPI" {
		t.Errorf("while it worked, the coordinator sent %q", heard)
	}
}
