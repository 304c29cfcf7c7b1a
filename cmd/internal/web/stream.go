package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/baton"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/timeline"
)

// heartbeat keeps proxies from closing a stream that is quiet.
const heartbeat = 15 * time.Second

// cursor is the last sequence sent of each branch. One number would not do: only
// within a branch do live events come in order. Under "" is a floor for all branches.
type cursor map[string]uint64

// parseCursor reads an event id such as "b1:15,main:12", or a bare sequence.
func parseCursor(id string) (cursor, error) {
	c := cursor{}
	for part := range strings.FieldsFuncSeq(id, func(r rune) bool { return r == ',' }) {
		branch, number, named := strings.Cut(part, ":")
		if !named {
			branch, number = "", part
		}
		seq, err := strconv.ParseUint(number, 10, 64)
		if err != nil || checkID(branch) != nil {
			return nil, badRequest("%.80q is not the id of an event in this stream", id)
		}
		c[branch] = seq
	}
	return c, nil
}

func (c cursor) String() string {
	var parts []string
	for _, branch := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, strings.TrimPrefix(fmt.Sprintf("%s:%d", branch, c[branch]), ":"))
	}
	return strings.Join(parts, ",")
}

// advance moves past an event, and reports whether it was new.
func (c cursor) advance(e baton.Event) bool {
	if e.Seq <= max(c[""], c[e.Branch]) {
		return false
	}
	c[e.Branch] = e.Seq
	return true
}

// events streams a run's events. With ?live=true there are also ones named "piece".
// They have no id, since a stream cannot be resumed from one.
func (a api) events(w http.ResponseWriter, r *http.Request) {
	live, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("live"), "false"))
	if err != nil {
		writeFault(w, badRequest("live is true or false, not %.80q", r.URL.Query().Get("live")))
		return
	}
	stream(a, w, r, live, func(e baton.Event) baton.Event { return e })
}

// timeline streams what each event of a run changes in its timeline, and the pieces of replies.
func (a api) timeline(w http.ResponseWriter, r *http.Request) {
	stream(a, w, r, true, timeline.New(r.PathValue("id")).Apply)
}

// stream sends a server-sent event for each event of a run, and then one named "end".
// A stream that is resumed still passes message the events that were sent before.
func stream[Message any](a api, w http.ResponseWriter, r *http.Request, live bool, message func(baton.Event) Message) {
	id := r.PathValue("id")
	at, err := parseCursor(cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after")))
	err = cmp.Or(err, checkID(id))
	if err == nil {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		_, err = a.Status(ctx, id)
		cancel()
	}
	if err != nil {
		writeFault(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	send := func(format string, args ...any) error {
		_ = control.SetWriteDeadline(time.Now().Add(patience))
		_, err := fmt.Fprintf(w, format+"\n\n", args...)
		return cmp.Or(err, control.Flush())
	}
	sendJSON := func(field string, value any) error {
		var data strings.Builder
		encoder := json.NewEncoder(&data) // it writes one line, whatever white space raw JSON has
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			return err
		}
		return send("%s\ndata: %s", field, term.Clean(strings.TrimSpace(data.String())))
	}

	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	fresh, pieces, ended := a.follow(ctx, id, live)
	tick := time.NewTicker(heartbeat)
	defer tick.Stop()
	for err = send("retry: 1000"); err == nil; {
		select {
		case e := <-fresh:
			if m := message(e); at.advance(e) {
				err = sendJSON("id: "+at.String(), m)
			}
		case p := <-pieces:
			err = sendJSON("event: piece", p)
		case <-tick.C:
			err = send(": open")
		case err := <-ended:
			if err == nil {
				_ = send("event: end\ndata: {}")
			}
			return
		}
	}
}

// follow gives a run's events, if live is set its pieces, and at last why there are no more.
// Nothing is buffered, so the two keep their order.
func (a api) follow(ctx context.Context, id string, live bool) (<-chan baton.Event, <-chan baton.Piece, <-chan error) {
	fresh, pieces, ended := make(chan baton.Event), make(chan baton.Piece), make(chan error, 1)
	var hear func(baton.Piece)
	if live {
		hear = func(p baton.Piece) { pass(ctx, pieces, p) }
	}
	go func() {
		err := a.FollowLive(ctx, id, func(e baton.Event) bool { return pass(ctx, fresh, e) }, hear)
		ended <- cmp.Or(err, ctx.Err())
	}()
	return fresh, pieces, ended
}

// pass sends a value, and reports false if ctx ended first.
func pass[T any](ctx context.Context, c chan<- T, value T) bool {
	select {
	case c <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
