package provider

import (
	"errors"
	"fmt"
)

// OverflowError reports that a request does not fit the model's context window.
// It is not permanent: a shorter conversation may succeed.
type OverflowError struct {
	Tokens  int    // size of the request; 0 if the server did not say
	Window  int    // 0 if the server did not say
	Message string // the server's own words
}

func (e *OverflowError) Error() string {
	text := "the request does not fit the model's context window"
	if e.Tokens > 0 && e.Window > 0 {
		text += fmt.Sprintf(" (%d tokens of %d)", e.Tokens, e.Window)
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// Permanent marks err as one that trying again cannot mend. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether err, or an error that it wraps, is marked [Permanent].
func IsPermanent(err error) bool {
	return errors.As(err, new(permanentError))
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }
