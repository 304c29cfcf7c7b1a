package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"example.com/baton"
	"example.com/baton/bench/internal/stats"
	"example.com/baton/bench/internal/workload"
)

// page is how many runs the first page of a list has.
const page = 20

// fill does real runs, and leaves the index up to date.
func fill(ctx context.Context, c client) error {
	_, err := workload.Load{InFlight: sizes.InFlight, Jobs: sizes.Runs}.Rate(ctx, func(ctx context.Context, n int) error {
		_, err := workload.Runner(c.run).Time(ctx, n)
		return err
	})
	if err != nil {
		return err
	}
	_, err = c.Runs(ctx, baton.Filter{Limit: 1})
	return err
}

// probe times each kind of call -serial times, which adds twice as many runs to the store.
func probe(ctx context.Context, c client) error {
	stored, next := sizes.Runs, sizes.Runs
	read := workload.Runner(func(ctx context.Context, s workload.State) (workload.State, error) {
		return result(c.Status(ctx, s.ID))
	})
	warm := rand.N(stored)
	var coldReads int

	figures := workload.Figures{}
	for _, call := range []struct {
		metric workload.Metric
		times  int
		time   func() (float64, error)
	}{
		// Few, and far apart, since one read brings its neighbours into memory.
		{workload.ColdRead, 5, func() (float64, error) {
			coldReads++
			return read.Time(ctx, stored*coldReads/7)
		}},
		{workload.StatusCall, sizes.Serial, func() (float64, error) { return read.Time(ctx, warm) }},
		{workload.ListCall, sizes.Serial, func() (float64, error) { return c.timeList(ctx, min(page, stored)) }},
		{workload.Submit, sizes.Serial, func() (float64, error) {
			next++
			return c.timeSubmit(ctx, workload.NewState(next-1))
		}},
		{workload.Handoff, sizes.Serial, func() (float64, error) {
			next++
			took, err := workload.Runner(c.run).Time(ctx, next-1)
			return took / workload.Agents, err
		}},
	} {
		times := make([]float64, call.times)
		for i := range times {
			var err error
			if times[i], err = call.time(); err != nil {
				return fmt.Errorf("%s: %w", call.metric, err)
			}
		}
		figures[call.metric] = stats.Median(times)
	}
	return workload.Report(figures)
}

func (c client) timeList(ctx context.Context, limit int) (float64, error) {
	start := time.Now()
	list, err := c.Runs(ctx, baton.Filter{Limit: limit})
	if err == nil && len(list) != limit {
		err = fmt.Errorf("the list has %d runs, not %d", len(list), limit)
	}
	return workload.Since(start), err
}

// timeSubmit times only the submission, but lets the run end before the next.
func (c client) timeSubmit(ctx context.Context, in workload.State) (float64, error) {
	start := time.Now()
	if _, err := c.Submit(ctx, task(in)); err != nil {
		return 0, err
	}
	took := workload.Since(start)
	out, err := result(c.Wait(ctx, in.ID))
	if err != nil {
		return 0, err
	}
	return took, workload.Check(in, out)
}
