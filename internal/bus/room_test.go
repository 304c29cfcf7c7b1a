package bus

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
)

func mentions(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

func TestAnOutsideServersLimitIsAFullStore(t *testing.T) {
	t.Parallel()
	ctx := Patient(t)
	b, err := Open(ctx, Options{URL: natstest.Server(t)})
	NoError(t, err)
	defer b.Close()
	config := b.logConfig()
	config.MaxBytes, config.Discard = 100, jetstream.DiscardNew
	_, err = b.JS.UpdateStream(ctx, config)
	NoError(t, err)
	err = b.Retry(RefuseWhenFull(ctx), func(ctx context.Context) error {
		_, err := b.Publish(ctx, &nats.Msg{Subject: "baton.log.t._.r.main", Data: make([]byte, 200)})
		return err
	})
	if !errors.Is(err, ErrFull) || !mentions(err, "maximum bytes") {
		t.Errorf("got %v, want %v with the server's words", err, ErrFull)
	}
}
