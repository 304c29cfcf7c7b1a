package baton_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/host"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/provider"
)

func claimsOf(r *Rig, who baton.Claimant) *baton.Claims {
	claims := Must(r.NewClaims(who))(r.T)
	r.T.Cleanup(claims.Close)
	return claims
}

func TestAgentsRespectClaimsFromOutside(t *testing.T) {
	r := NewRig(t)
	dir := filepath.Join(t.TempDir(), "link")
	if os.Symlink(r.Workspace, dir) != nil {
		dir = r.Workspace
	}
	claims := claimsOf(r, baton.Claimant{Workspace: dir, Name: "editor"})
	Must(claims.Claim(r.Ctx, filepath.Join(dir, "src")))(t)
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: Write., tools: [write_file]}]", Scripted(map[string][]provider.Reply{
		"a": {Call("write_file", `{"path":"src/a.go","content":"x"}`), Say("done")},
	})))
	id := r.Send("write")
	r.Ends(id, events.Completed)
	Contains(t, All[events.ToolFinished](r, id)[0].Error, "held by editor")
	Equal(t, "the claimed file", r.Read("src/a.go"), "")

	claims.Close()
	r.Ends(r.Send("write"), events.Completed)
	Equal(t, "the released file", r.Read("src/a.go"), "x")
}

func TestClaimsAreAllOrNothing(t *testing.T) {
	r := NewBareRig(t)
	a, b := claimsOf(r, baton.Claimant{Workspace: r.Workspace}), claimsOf(r, baton.Claimant{Workspace: r.Workspace})
	Must(a.Claim(r.Ctx, "src/a.go", "docs"))(t)
	_, err := b.Claim(r.Ctx, "README.md", "src/**")
	_, conflict := errors.AsType[*kvstate.ConflictError](err)
	Equal(t, "conflict", conflict, true)
	var many []string
	for i := range 257 {
		many = append(many, fmt.Sprint("f", i))
	}
	for _, bad := range [][]string{{"../x"}, {t.TempDir()}, {""}, many} {
		if _, err := b.Claim(r.Ctx, bad...); err == nil {
			t.Errorf("claimed %v", bad)
		}
	}
	Equal(t, "left", fmt.Sprint(Must(a.Release(r.Ctx, "./src/a.go"))(t)), "[docs]")
	Equal(t, "held", fmt.Sprint(Must(b.Claim(r.Ctx, "src"))(t)), "[src]")
	Equal(t, "the most", len(Must(b.Claim(r.Ctx, many[:255]...))(t)), 256)
}

func TestClaimsAreRenewedAndTheirLossIsTold(t *testing.T) {
	r := NewBareRig(t)
	claims := claimsOf(r, baton.Claimant{Workspace: r.Workspace, Lease: time.Second})
	Must(claims.Claim(r.Ctx, "src"))(t)
	var lease kvstate.Lease
	for began := time.Now(); lease.Expires.Sub(began) < 1500*time.Millisecond; {
		holders, _, err := r.Locks(r.Ctx)
		NoError(t, err)
		if bus.Sleep(r.Ctx, 50*time.Millisecond); len(holders) > 0 {
			lease = holders[0]
		}
	}

	// This is what the taker of a lapsed lease does to it.
	b := Must(host.Open(r.Ctx, host.Options{Dir: r.DataDir}))(t)
	defer b.Close()
	NoError(t, b.KV.Release(r.Ctx, lease))
	Equal(t, "held", fmt.Sprint(Must(claims.Claim(r.Ctx, "docs"))(t)), "[docs]")
	Equal(t, "lost", fmt.Sprint(claims.Lost(), claims.Lost()), "[src] []")
}
