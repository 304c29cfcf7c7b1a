package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
)

// Drive is the body of a driver process: it reports after its first run, and again with its figures.
func Drive(ctx context.Context, s Sizes, run Runner) error {
	if _, err := run.Time(ctx, 0); err != nil {
		return err
	}
	if err := Report(Figures{}); err != nil {
		return err
	}
	figures, err := Measure(ctx, s, run)
	if err != nil {
		return err
	}
	return Report(figures)
}

// Report prints figures on one line. It then waits for a line break or the end
// of standard input, which lets the harness read this process's memory.
func Report(f Figures) error {
	if err := json.NewEncoder(os.Stdout).Encode(f); err != nil {
		return err
	}
	_, _ = fmt.Scanln()
	return nil
}

// Results brings each run's result to whoever started it. The zero value is ready.
type Results[T any] struct{ waiting sync.Map }

// Await calls start, and returns the result that is then delivered for id.
func (r *Results[T]) Await(ctx context.Context, id string, start func() error) (result T, err error) {
	arrived := make(chan T, 1)
	r.waiting.Store(id, arrived)
	defer r.waiting.Delete(id)
	if err := start(); err != nil {
		return result, err
	}
	select {
	case result = <-arrived:
	case <-ctx.Done():
	}
	return result, context.Cause(ctx)
}

// Deliver passes a result on, if somebody waits for it.
func (r *Results[T]) Deliver(id string, result T) {
	if arrived, ok := r.waiting.LoadAndDelete(id); ok {
		arrived.(chan T) <- result
	}
}
