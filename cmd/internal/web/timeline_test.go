package web

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"example.com/baton/internal/logtest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/internal/timeline"
)

func TestTheTimelineSendsEachChangeOnceAndResumes(t *testing.T) {
	r := newIdleRig(t, Options{})
	history := logtest.Read(t, "fanout").Events()
	logtest.Store(t, r.dataDir)(history)
	const route = "GET /api/runs/fanout/timeline"
	whole := r.send(route, "", r.signed()...).body
	messages := strings.Split(strings.TrimSpace(whole), "\n\n")
	Equal(t, "the last message", messages[len(messages)-1], "event: end\ndata: {}")
	messages = messages[1 : len(messages)-1]
	Equal(t, "changes", len(messages), len(history))
	Equal(t, "how often a prompt is sent", strings.Count(whole, `"system":"Lead."`), 1)

	for i, message := range messages {
		id, data, _ := strings.Cut(strings.TrimPrefix(message, "id: "), "\ndata: ")
		var change timeline.Change
		NoError(t, json.Unmarshal([]byte(data), &change))
		Equal(t, "only what changed is sent: "+data, len(change.Steps) <= 1 && len(change.Turns) <= 3, true)
		if i%8 == 0 {
			_, rest, _ := strings.Cut(whole, message+"\n\n")
			Equal(t, "resumed after "+id, r.send(route, "", r.signed("Last-Event-ID", id)...).body, "retry: 1000\n\n"+rest)
		}
	}
	Equal(t, "without a secret", r.send(route, "").status, http.StatusUnauthorized)
	Equal(t, "of no run", r.send("GET /api/runs/none/timeline", "", r.signed()...).status, http.StatusNotFound)
}
