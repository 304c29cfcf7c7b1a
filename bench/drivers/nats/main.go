// The nats driver is the floor under Baton: one stream that keeps every message, a pull consumer
// for each agent, and five acknowledged publishes a run. It has no fence, index or timers.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/bench/internal/servers"
	"example.com/baton/bench/internal/workload"
)

var (
	dir      = flag.String("dir", "", "an empty folder for the store")
	replicas = flag.Int("replicas", 1, "servers, and copies of the stream")
	sync     = flag.Bool("sync", true, "fsync before each acknowledgement")
	sizes    workload.Sizes
)

const stream, doneSubject = "RUNS", "done"

func main() {
	sizes.Bind(flag.CommandLine)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	cluster, err := servers.Start(*dir, *replicas, *sync)
	if err != nil {
		return err
	}
	defer cluster.Stop()
	var clients [workload.Agents + 1]jetstream.JetStream
	for i := range clients {
		conn, err := nats.Connect(cluster[i%len(cluster)].ClientURL())
		if err != nil {
			return err
		}
		defer conn.Close()
		if clients[i], err = jetstream.New(conn); err != nil {
			return err
		}
	}
	starter := clients[workload.Agents]

	var results workload.Results[workload.State]
	if _, err = starter.Conn().Subscribe(doneSubject, func(m *nats.Msg) {
		var s workload.State
		if err := json.Unmarshal(m.Data, &s); err != nil {
			fail(err)
		}
		results.Deliver(s.ID, s)
	}); err != nil {
		return err
	}
	if _, err = starter.CreateStream(ctx, jetstream.StreamConfig{Name: stream, Subjects: []string{"step.*"}, Replicas: *replicas}); err != nil {
		return err
	}
	for i, js := range clients[:workload.Agents] {
		queue, err := js.CreateConsumer(ctx, stream, jetstream.ConsumerConfig{Durable: workload.AgentName(i), FilterSubject: subject(i)})
		if err != nil {
			return err
		}
		consuming, err := queue.Consume(func(m jetstream.Msg) {
			go func() {
				if err := step(ctx, js, i, m); err != nil {
					fail(err)
				}
			}()
		})
		if err != nil {
			return err
		}
		defer consuming.Stop()
	}
	return workload.Drive(ctx, sizes, func(ctx context.Context, s workload.State) (workload.State, error) {
		return results.Await(ctx, s.ID, func() error {
			_, err := store(ctx, starter, 0, s)
			return err
		})
	})
}

func subject(agent int) string { return fmt.Sprint("step.", agent) }

func store(ctx context.Context, js jetstream.JetStream, agent int, s workload.State) ([]byte, error) {
	body, err := json.Marshal(s)
	if err == nil {
		_, err = js.Publish(ctx, subject(agent), body)
	}
	return body, err
}

// step does one agent's work. The last agent tells the starter, once the result is stored.
func step(ctx context.Context, js jetstream.JetStream, agent int, m jetstream.Msg) error {
	var s workload.State
	if err := json.Unmarshal(m.Data(), &s); err != nil {
		return err
	}
	body, err := store(ctx, js, agent+1, workload.Decide(s))
	if err != nil {
		return err
	}
	if err := m.Ack(); err != nil || agent < workload.Agents-1 {
		return err
	}
	return js.Conn().Publish(doneSubject, body)
}
