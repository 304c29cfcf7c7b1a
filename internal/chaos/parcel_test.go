//go:build linux

package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// A parcel is a run whose files travel, with a command that needs approval, a join of files, and an agent that is a command.
const (
	parcelPrefix = "parcel"
	courierFile  = `
team: courier
workspace: per_run
sandbox: 'off'
triggers: {errors: 0}
agents:
  - {name: packer, role: Pack., tools: [run_command], require_approval: true, fan_out: [wrapper], handoffs: [checker]}
  - {name: wrapper, role: Wrap., tools: [write_file], handoffs: []}
  - {name: checker, command: [sh, -c, 'sh effect.sh checker && cat left.txt right.txt'], handoffs: []}
`
	// effectScript travels with each parcel. It notes its effect in the ledger, and then in a file.
	effectScript = `sleep 0.05
printf '\n{"Kind":"effect","ID":"%s/%%s"}' "$1" >>%s
echo done >"$1.txt"
sleep 0.05
`
)

func newCourier(book ledger) baton.Worker {
	t, err := team.Parse([]byte(courierFile))
	if err != nil {
		panic(err)
	}
	model := provider.Func(func(_ context.Context, r provider.Request) (provider.Reply, error) {
		id, side, _ := strings.Cut(r.Origin.Task, " ")
		book.note(entry{Kind: asked, ID: id})
		switch o := r.Origin; {
		case o.Agent == "packer" && o.Replies == 0:
			return calls("run_command", `{"command":"sh effect.sh stamp"}`), nil
		case o.Agent == "packer":
			return calls("fan_out", fmt.Sprintf(`{"branches":[{"agent":"wrapper","task":"%s left"},{"agent":"wrapper","task":"%[1]s right"}],"then":"checker"}`, id)), nil
		case o.Replies == 0:
			return calls("write_file", fmt.Sprintf(`{"path":"%s.txt","content":"%[1]s\n"}`, side)), nil
		}
		return provider.Reply{Content: "wrapped"}, nil
	})
	return baton.Worker{Team: t, Providers: map[string]provider.Provider{"default": model}, Lease: lease}
}

func isParcel(id string) bool { return strings.HasPrefix(id, parcelPrefix) }

func isDenied(id string) bool { return hash(id)%4 == 0 }

func (w *world) sendParcels(n int) {
	for range n {
		id, files := fmt.Sprint(parcelPrefix, len(w.runs)), w.t.TempDir()
		NoError(w.t, os.WriteFile(filepath.Join(files, "effect.sh"), fmt.Appendf(nil, effectScript, id, ledgerPath(w.folder)), 0o600))
		w.track(id, func() error {
			_, err := w.client.Submit(w.ctx, baton.Task{Team: "courier", ID: id, Text: id, Files: files})
			return err
		})
	}
}

// decide answers a request for approval.
func (w *world) decide(e baton.Event) (err error) {
	request, ok := e.Data.(events.ApprovalRequested)
	switch {
	case !ok:
	case isDenied(e.Run):
		_, err = w.client.Deny(w.ctx, e.Run, request.Approvals[0].ID, "not this one")
	default:
		_, err = w.client.Approve(w.ctx, e.Run, request.Approvals[0].ID)
	}
	return err
}

// checkParcel returns what is wrong with a parcel that has ended.
func (a *audit) checkParcel(id string, history []events.Event, end events.RunEnded) error {
	a.parcels++
	dir := a.t.TempDir()
	if err := a.client.ExportFiles(a.ctx, id, dir); err != nil {
		return err
	}
	read := func(name string) string { text, _ := os.ReadFile(filepath.Join(dir, name)); return string(text) }
	results := all[events.ToolFinished](history)
	stamp, checker := results[0], results[len(results)-1]
	decided := slices.IndexFunc(history, func(e events.Event) bool { _, ok := e.Data.(events.ApprovalDecided); return ok })
	switch {
	case len(all[events.ApprovalDecided](history)) != 1 || len(all[events.ToolStarted](history[:decided])) > 0:
		return errors.New("its command did not wait for one decision")
	case isDenied(id) && a.effects[id+"/stamp"] > 0:
		return errors.New("a command ran that was denied")
	case stamp.Success && (a.effects[id+"/stamp"] == 0 || read("stamp.txt") == ""):
		return errors.New("a command succeeded, and its effect or its file is missing")
	case read("left.txt")+read("right.txt") != "left\nright\n":
		return errors.New("a branch's file is missing")
	case checker.Unknown != (end.Status == events.Failed):
		return fmt.Errorf("it is %s (%s), and only a checker of unknown outcome may fail it", end.Status, end.Error)
	case !checker.Unknown && (end.Output != "left\nright" || a.effects[id+"/checker"] == 0 || read("checker.txt") == ""):
		return fmt.Errorf("its checker gave %q, or left no effect", cmp.Or(end.Output, end.Error))
	}
	return nil
}
