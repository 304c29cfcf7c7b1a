package web

import (
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

// Landing runs git as the user, so cmd/baton tests it in processes with a home of their own.
func TestChangesInASharedWorkspace(t *testing.T) {
	r := newRig(t, Options{})
	r.serveCrew("hello\n")
	r.parked("r1", "Write")
	Equal(t, "no changes yet", r.send("GET /api/runs/r1/changes", "", r.signed()...).body, `{"files":[],"notes":[]}`+"\n")
	Equal(t, "landing an open run", r.send("POST /api/runs/r1/land", "", r.signed()...).status, 409)
	call[baton.Approval](r, "POST /api/runs/r1/approve", "")
	r.ends("r1", events.Completed)

	patch := r.send("GET /api/runs/r1/diff", "", r.signed()...).body
	Contains(t, patch, "+hello\n")
	Equal(t, "the file", call[baton.Changes](r, "GET /api/runs/r1/changes", "").Files[0], baton.FileChange{Path: "note.txt", Kind: "added", Added: 1, Patch: patch})
	for _, body := range []string{`{"into": "main", "check": "true"}`, `{"repository": "."}`} {
		Equal(t, body, r.send("POST /api/runs/r1/land", body, r.signed()...).status, 400)
	}
}
