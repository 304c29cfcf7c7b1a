package agent

import (
	"context"
	"fmt"
)

type outcome[T any] struct {
	value T
	err   error
}

// goGuarded runs a user's code in a goroutine of its own, so that the turn survives if it panics or ignores its context.
func goGuarded[T any](f func() (T, error)) <-chan outcome[T] {
	done := make(chan outcome[T], 1)
	go func() {
		var o outcome[T]
		defer func() {
			if p := recover(); p != nil {
				o.err = fmt.Errorf("panic: %v", p)
			}
			done <- o
		}()
		o.value, o.err = f()
	}()
	return done
}

func await[T any](ctx context.Context, done <-chan outcome[T]) (value T, err error) {
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}
