package baton_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/baton"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/host"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/provider"
)

func (r *rig) claimsOf(who baton.Claimant) *baton.Claims {
	claims := must(r.NewClaims(who))(r.t)
	r.t.Cleanup(claims.Close)
	return claims
}

func TestAgentsRespectClaimsFromOutside(t *testing.T) {
	r := newRig(t)
	dir := filepath.Join(t.TempDir(), "link")
	if os.Symlink(r.workspace, dir) != nil {
		dir = r.workspace
	}
	claims := r.claimsOf(baton.Claimant{Workspace: dir, Name: "editor"})
	must(claims.Claim(r.ctx, filepath.Join(dir, "src")))(t)
	r.serve(worker(t, "agents: [{name: a, role: Write., tools: [write_file]}]", scripted(map[string][]provider.Reply{
		"a": {call("write_file", `{"path":"src/a.go","content":"x"}`), say("done")},
	})))
	id := r.submit("write")
	r.ends(id, events.Completed)
	contains(t, all[events.ToolFinished](r, id)[0].Error, "held by editor")
	equal(t, "the claimed file", r.read("src/a.go"), "")

	claims.Close()
	r.ends(r.submit("write"), events.Completed)
	equal(t, "the released file", r.read("src/a.go"), "x")
}

func TestClaimsAreAllOrNothing(t *testing.T) {
	r := newBareRig(t)
	a, b := r.claimsOf(baton.Claimant{Workspace: r.workspace}), r.claimsOf(baton.Claimant{Workspace: r.workspace})
	must(a.Claim(r.ctx, "src/a.go", "docs"))(t)
	_, err := b.Claim(r.ctx, "README.md", "src/**")
	_, conflict := errors.AsType[*kvstate.ConflictError](err)
	equal(t, "conflict", conflict, true)
	var many []string
	for i := range 257 {
		many = append(many, fmt.Sprint("f", i))
	}
	for _, bad := range [][]string{{"../x"}, {t.TempDir()}, {""}, many} {
		if _, err := b.Claim(r.ctx, bad...); err == nil {
			t.Errorf("claimed %v", bad)
		}
	}
	equal(t, "left", fmt.Sprint(must(a.Release(r.ctx, "./src/a.go"))(t)), "[docs]")
	equal(t, "held", fmt.Sprint(must(b.Claim(r.ctx, "src"))(t)), "[src]")
	equal(t, "the most", len(must(b.Claim(r.ctx, many[:255]...))(t)), 256)
}

func TestClaimsAreRenewedAndTheirLossIsTold(t *testing.T) {
	r := newBareRig(t)
	claims := r.claimsOf(baton.Claimant{Workspace: r.workspace, Lease: time.Second})
	must(claims.Claim(r.ctx, "src"))(t)
	var lease kvstate.Lease
	for began := time.Now(); lease.Expires.Sub(began) < 1500*time.Millisecond; {
		holders, _, err := r.Locks(r.ctx)
		check(t, err)
		if bus.Sleep(r.ctx, 50*time.Millisecond); len(holders) > 0 {
			lease = holders[0]
		}
	}

	// This is what the taker of a lapsed lease does to it.
	b := must(host.Open(r.ctx, host.Options{Dir: r.dataDir}))(t)
	defer b.Close()
	check(t, b.KV.Release(r.ctx, lease))
	equal(t, "held", fmt.Sprint(must(claims.Claim(r.ctx, "docs"))(t)), "[docs]")
	equal(t, "lost", fmt.Sprint(claims.Lost(), claims.Lost()), "[src] []")
}
