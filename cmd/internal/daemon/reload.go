package daemon

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/rs/zerolog"
)

// onHangup returns what load gives after each SIGHUP, until ctx ends. A fault is logged, and nothing is sent.
func onHangup[T any](ctx context.Context, log *zerolog.Logger, load func() (T, error)) <-chan T {
	hangups, loaded := make(chan os.Signal, 1), make(chan T)
	signal.Notify(hangups, syscall.SIGHUP) // for good, so that one cannot kill a daemon that is stopping
	go func() {
		for {
			select {
			case <-hangups:
			case <-ctx.Done():
				return
			}
			next, err := load()
			if err != nil {
				log.Error().Err(err).Msg("not reloaded: the team stays as it was")
				continue
			}
			select {
			case loaded <- next:
			case <-ctx.Done():
				return
			}
		}
	}()
	return loaded
}
