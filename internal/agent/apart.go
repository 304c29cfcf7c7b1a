package agent

import (
	"context"
	"fmt"
)

type outcome[T any] struct {
	value T
	err   error
}

// start runs a user's code apart from the turn, which must survive its panic and its ignoring a context.
func start[T any](f func() (T, error)) <-chan outcome[T] {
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
