package natstest_test

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/natstest"
)

func TestServer(t *testing.T) {
	storeOneMessage(t, natstest.Server(t), 1)
}

func TestCluster(t *testing.T) {
	urls, _ := natstest.Cluster(t)
	storeOneMessage(t, urls, 3)
}

func storeOneMessage(t *testing.T, url string, replicas int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	nc, err := nats.Connect(url, nats.Timeout(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	defer nc.Close()
	js, err := jetstream.New(nc)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "s", Replicas: replicas}); err != nil {
		t.Fatal(err)
	}
	if ack, err := js.Publish(ctx, "s", nil, jetstream.WithRetryAttempts(100)); err != nil || ack.Sequence != 1 {
		t.Fatalf("publish: %+v, %v", ack, err)
	}
}
