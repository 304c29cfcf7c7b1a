// The dbos driver does a run as one workflow of four steps, or with -queues
// as four workflows, each of which puts the next on that agent's queue.
package main

import (
	"context"
	"flag"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"example.com/baton/bench/internal/workload"
)

var (
	database  = flag.String("database", "", "the URL of an empty PostgreSQL database")
	useQueues = flag.Bool("queues", false, "hand on through queues")
	sizes     workload.Sizes

	queues  []dbos.Queue
	results workload.Results[workload.State]
)

// poll is how often a queue is read. At DBOS's default of a second, waiting is all that would be measured.
const poll = time.Millisecond

func main() {
	sizes.Bind(flag.CommandLine)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	app, err := dbos.NewContext(context.Background(), dbos.Config{AppName: "bench", DatabaseURL: *database, Logger: logger})
	if err != nil {
		return err
	}
	dbos.RegisterWorkflow(app, allSteps)
	dbos.RegisterWorkflow(app, oneStep)
	for i := 0; *useQueues && i < workload.Agents; i++ {
		queue, err := dbos.RegisterQueue(app, workload.AgentName(i), dbos.WithQueueBasePollingInterval(poll))
		if err != nil {
			return err
		}
		queues = append(queues, queue)
	}
	if err := dbos.Launch(app); err != nil {
		return err
	}
	defer func() { _ = dbos.Shutdown(app, 5*time.Second) }()

	return workload.Drive(context.Background(), sizes, func(ctx context.Context, s workload.State) (workload.State, error) {
		if *useQueues {
			return results.Await(ctx, s.ID, func() error {
				_, err := dbos.RunWorkflow(app, oneStep, s, dbos.WithWorkflowID(s.ID), dbos.WithQueue(queues[0]))
				return err
			})
		}
		handle, err := dbos.RunWorkflow(app, allSteps, s, dbos.WithWorkflowID(s.ID))
		if err != nil {
			return s, err
		}
		return handle.GetResult()
	})
}

func decide(ctx dbos.Context, s workload.State) (workload.State, error) {
	return dbos.RunAsStep(ctx, func(context.Context) (workload.State, error) { return workload.Decide(s), nil }, dbos.WithStepName("decide"))
}

func allSteps(ctx dbos.Context, s workload.State) (_ workload.State, err error) {
	for range workload.Agents {
		if s, err = decide(ctx, s); err != nil {
			break
		}
	}
	return s, err
}

// oneStep reports whether it was the last. That one tells the starter in memory, which spares DBOS a poll.
func oneStep(ctx dbos.Context, s workload.State) (last bool, err error) {
	if s, err = decide(ctx, s); err != nil {
		return false, err
	}
	if len(s.Decisions) == workload.Agents {
		results.Deliver(s.ID, s)
		return true, nil
	}
	_, err = dbos.RunWorkflow(ctx, oneStep, s, dbos.WithQueue(queues[len(s.Decisions)]))
	return false, err
}
