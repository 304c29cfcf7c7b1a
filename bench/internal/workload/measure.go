package workload

import (
	"context"
	"flag"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/baton/bench/internal/stats"
)

// Sizes say how much work a trial does.
type Sizes struct {
	Serial   int     `json:"serial"`
	InFlight int     `json:"in_flight"`
	Runs     int     `json:"runs"`
	Seconds  float64 `json:"seconds"`
}

// Bind adds the sizes to a command's flags.
func (s *Sizes) Bind(f *flag.FlagSet) {
	f.IntVar(&s.Serial, "serial", 200, "the most runs timed one at a time")
	f.IntVar(&s.InFlight, "in-flight", 64, "runs in flight under load")
	f.IntVar(&s.Runs, "runs", 10000, "the most runs under load")
	f.Float64Var(&s.Seconds, "seconds", 6, "the longest time for which runs are started, one at a time and then again under load")
}

// Args returns the flags that give a driver these sizes.
func (s Sizes) Args() []string {
	return []string{fmt.Sprint("--serial=", s.Serial), fmt.Sprint("--in-flight=", s.InFlight),
		fmt.Sprint("--runs=", s.Runs), fmt.Sprint("--seconds=", s.Seconds)}
}

// Runner takes a state through all agents of some system.
type Runner func(context.Context, State) (State, error)

// Time does run n, checks its result, and returns the milliseconds that it took.
func (run Runner) Time(ctx context.Context, n int) (float64, error) {
	in := NewState(n)
	start := time.Now()
	out, err := run(ctx, in)
	took := Since(start)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", in.ID, err)
	}
	return took, Check(in, out)
}

// Measure times runs one at a time and then under load. Run 0 is left to the caller, as the first.
func Measure(ctx context.Context, s Sizes, run Runner) (Figures, error) {
	var times []float64
	_, err := Load{InFlight: 1, Jobs: s.Serial, Seconds: s.Seconds}.Rate(ctx, func(ctx context.Context, n int) error {
		took, err := run.Time(ctx, 1+n)
		times = append(times, took)
		return err
	})
	if err != nil {
		return nil, err
	}
	rate, err := Load{InFlight: s.InFlight, Jobs: s.Runs, Seconds: s.Seconds}.Rate(ctx, func(ctx context.Context, n int) error {
		_, err := run.Time(ctx, 1+s.Serial+n)
		return err
	})
	return Figures{MedianRun: stats.Median(times), SlowRun: stats.Percentile(times, 99), StepsPerSecond: rate * Agents}, err
}

// Load keeps jobs in flight until it has started Jobs of them, or at least one and Seconds, if set, have passed.
type Load struct {
	InFlight, Jobs int
	Seconds        float64
}

// Rate does jobs 0, 1 and so on, and returns how many finished a second. The wait for the last ones counts.
func (l Load) Rate(ctx context.Context, job func(ctx context.Context, n int) error) (float64, error) {
	var taken, done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for range l.InFlight {
		group.Go(func() error {
			for {
				n := int(taken.Add(1)) - 1
				late := l.Seconds > 0 && time.Since(start).Seconds() >= l.Seconds
				if n >= l.Jobs || late && n > 0 {
					return nil
				}
				if err := job(ctx, n); err != nil {
					return err
				}
				done.Add(1)
			}
		})
	}
	err := group.Wait()
	return float64(done.Load()) / time.Since(start).Seconds(), err
}
