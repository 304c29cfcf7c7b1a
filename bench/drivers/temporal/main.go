// The temporal driver does a run as one workflow of four activities. Starter and worker
// share the process, so the server hands both straight to it, which is Temporal's fastest way.
package main

import (
	"context"
	"flag"
	"log"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"example.com/baton/bench/internal/workload"
)

var (
	address = flag.String("address", "", "the server's HOST:PORT")
	sizes   workload.Sizes
)

const queue = "agents"

func main() {
	sizes.Bind(flag.CommandLine)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	c, err := client.Dial(client.Options{HostPort: *address, Logger: temporallog.NewStructuredLogger(logger), WorkerHeartbeatInterval: -1})
	if err != nil {
		return err
	}
	defer c.Close()
	w := worker.New(c, queue, worker.Options{MaxConcurrentWorkflowTaskPollers: 64, MaxConcurrentActivityTaskPollers: 64})
	w.RegisterWorkflow(allSteps)
	w.RegisterActivity(decide)
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()

	return workload.Drive(context.Background(), sizes, func(ctx context.Context, s workload.State) (out workload.State, err error) {
		started, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: s.ID, TaskQueue: queue, EnableEagerStart: true}, allSteps, s)
		if err != nil {
			return out, err
		}
		err = started.Get(ctx, &out)
		return out, err
	})
}

func decide(_ context.Context, s workload.State) (workload.State, error) {
	return workload.Decide(s), nil
}

func allSteps(ctx workflow.Context, s workload.State) (workload.State, error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	for range workload.Agents {
		if err := workflow.ExecuteActivity(ctx, decide, s).Get(ctx, &s); err != nil {
			return s, err
		}
	}
	return s, nil
}
