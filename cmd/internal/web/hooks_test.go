package web

import (
	"context"
	"net/http"
	"os"
	"sync/atomic"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func TestAWebhookGoesByItsSignatureAlone(t *testing.T) {
	const signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17" // of "Hello, World!"
	NoError(t, os.Setenv("WEB_HOOK_SIGNING", "It's a Secret to Everybody"))
	var ready atomic.Bool
	r := newIdleRig(t, Options{Ready: ready.Load})
	post := func(headers ...string) int { return r.send("POST /hooks/t/s", "Hello, World!", headers...).status }
	crew := Must(team.Parse([]byte(`{team: t, agents: [{name: a, role: A.}], sources: [{name: s, webhook: true, secret_env: WEB_HOOK_SIGNING, task: "{{.}}"}]}`)))(t)
	Equal(t, "before the daemon is ready", post("X-Hub-Signature-256", signature), http.StatusServiceUnavailable)
	r.daemon(func(ctx context.Context, started func()) error {
		return r.bus.Coordinate(ctx, baton.Coordinator{Teams: []baton.Team{crew}, Ready: started})
	})
	ready.Store(true)
	Equal(t, "with only the token", post(r.signed()...), http.StatusUnauthorized)
	Equal(t, "signed, under any name", post("X-Hub-Signature-256", signature, "Host", "hooks.example.com", "Idempotency-Key", "k"), http.StatusAccepted)
	Equal(t, "the task", await[events.Handoff](r, "t-s-k").State.Task, "Hello, World!")
}
