package systems

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/bench/internal/workload"
)

// status is what the benchmark checks of a run's status object.
type status struct {
	ID, Status, Output, Error string
	Hops                      int
	State                     workload.State
}

func (s status) completed() error {
	if s.Status != "completed" {
		return fmt.Errorf("run %s is %s: %s", s.ID, s.Status, s.Error)
	}
	return nil
}

// state returns what a completed run ended with.
func (s status) state() (workload.State, error) {
	s.State.ID = s.ID
	return s.State, s.completed()
}

// taskClient knows only NATS and Baton's subjects.
type taskClient struct {
	js   jetstream.JetStream
	ends workload.Results[ending]
}

type ending struct {
	Data status
	err  error
}

// connect returns a client once the bus takes tasks.
func (t *trial) connect(url string) (*taskClient, error) {
	conn, err := nats.Connect(url)
	if err != nil {
		return nil, err
	}
	c := &taskClient{}
	if c.js, err = jetstream.New(conn); err == nil {
		// The server repeats an event here once it is stored. On baton.log, the end would be heard before its fsync.
		_, err = conn.Subscribe("baton.stored."+workload.Team+"._done.*.main", c.hear)
	}
	if err == nil {
		err = t.until(func() bool {
			_, err := c.js.Stream(t.ctx, "BATON_TASKS")
			return err == nil
		})
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return c, nil
}

func (c *taskClient) hear(m *nats.Msg) {
	var e ending
	e.err = json.Unmarshal(m.Data, &e)
	c.ends.Deliver(strings.Split(m.Subject, ".")[4], e)
}

func (c *taskClient) close() { c.js.Conn().Close() }

// submit publishes a task, and returns the status that its run ends with.
func (c *taskClient) submit(ctx context.Context, task workload.State) (status, error) {
	body, err := json.Marshal(task)
	if err != nil {
		return status{}, err
	}
	end, err := c.ends.Await(ctx, task.ID, func() error {
		_, err := c.js.Publish(ctx, "baton.task."+workload.Team, body)
		return err
	})
	return end.Data, cmp.Or(err, end.err)
}

func (c *taskClient) run(ctx context.Context, task workload.State) (workload.State, error) {
	s, err := c.submit(ctx, task)
	if err != nil {
		return task, err
	}
	return s.state()
}
