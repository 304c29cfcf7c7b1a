package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.com/baton"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/trace"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

const (
	// patience bounds each wait: for a body, for the bus, and for a reader to take an event.
	patience = 20 * time.Second
	// maxBody leaves room for the largest task, and the JSON around it.
	maxBody = handoff.MaxSize + 64<<10
)

// fault is an error with its HTTP status.
type fault struct {
	status int
	cause  string
}

func (f fault) Error() string { return f.cause }

func badRequest(format string, args ...any) error {
	return fault{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

func faultOf(err error) fault {
	if f, ok := errors.AsType[fault](err); ok {
		return f
	}
	status := http.StatusInternalServerError
	switch {
	case errors.Is(err, baton.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, baton.ErrRefused), errors.Is(err, baton.ErrIDTaken):
		status = http.StatusConflict
	case errors.Is(err, baton.ErrUnknownTeam):
		status = http.StatusBadRequest
	case errors.Is(err, baton.ErrTooLarge):
		status = http.StatusRequestEntityTooLarge
	case errors.Is(err, baton.ErrFull):
		status = http.StatusInsufficientStorage
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return fault{http.StatusServiceUnavailable, "the bus does not answer"}
	}
	return fault{status, err.Error()}
}

func writeFault(w http.ResponseWriter, err error) {
	f := faultOf(err)
	writeJSON(w, f.status, map[string]string{"error": f.cause})
}

// writeJSON escapes what a terminal would act on, since answers are often printed.
func writeJSON(w http.ResponseWriter, status int, value any) {
	data, err := json.Marshal(value)
	if err != nil {
		writeFault(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	term.Printf(w, "%s\n", data)
}

// checkID accepts no id, or a good one.
func checkID(id string) error {
	if err := events.CheckID(id); id != "" && err != nil {
		return badRequest("%v", err)
	}
	return nil
}

// plain is an answer that is sent as text.
type plain string

// answer makes a handler of a function that returns the answer.
func answer[Out any](f func(*http.Request) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := checkID(r.PathValue("id")); err != nil {
			writeFault(w, err)
			return
		}
		ctx, cancel := context.WithTimeout(trace.Within(r.Context(), r.Header.Get("traceparent")), patience)
		defer cancel()
		out, err := f(r.WithContext(ctx))
		if err != nil {
			writeFault(w, err)
		} else if text, ok := any(out).(plain); ok {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			_, _ = io.WriteString(w, string(text))
		} else {
			writeJSON(w, http.StatusOK, out)
		}
	}
}

// action makes a handler of a function that takes a run's id and the request's body, which may be empty.
func action[In, Out any](f func(ctx context.Context, id string, in In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		if err := readBody(w, r, &in); err != nil {
			writeFault(w, err)
			return
		}
		answer(func(r *http.Request) (Out, error) { return f(withCaller(r), r.PathValue("id"), in) })(w, r)
	}
}

func readBody(w http.ResponseWriter, r *http.Request, into any) error {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(patience))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return baton.ErrTooLarge
	} else if err != nil {
		return badRequest("the body could not be read: %v", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if len(body) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields() // a misspelt "call" would approve another one
	if err := decoder.Decode(into); err != nil {
		return badRequest("the body is not the JSON that this call takes: %v", err)
	}
	if decoder.InputOffset() != int64(len(body)) {
		return badRequest("the body goes on after its JSON object")
	}
	return nil
}
