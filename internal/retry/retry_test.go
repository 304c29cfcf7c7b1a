package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLastAttemptsErrorComesBackHoweverLongItTook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		last, began := errors.New("last"), time.Now()
		err := Until(t.Context(), func() (bool, error) {
			if time.Since(began) < time.Hour { // the library's default is to give up after 15 minutes
				return false, errors.New("earlier")
			}
			return true, last
		})
		if err == nil || err.Error() != "last" || !errors.Is(err, last) {
			t.Errorf("got %v, want %v", err, last)
		}
	})
}

func TestAnEndedContextAllowsOneAttempt(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause, attempts := errors.New("cause"), 0
	cancel(cause)
	err := Until(ctx, func() (bool, error) {
		attempts++
		return false, nil
	})
	if !errors.Is(err, cause) || attempts != 1 {
		t.Errorf("got %v after %d attempts, want %v after one", err, attempts, cause)
	}
}
