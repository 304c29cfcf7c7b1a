package baton_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

func TestExportedFilesStayOutOfADataDirectory(t *testing.T) {
	r := NewRig(t)
	out, own := filepath.Split(r.DataDir)
	r.StartWorker(NewWorker(t, "workspace: per_run\nagents: [{name: a, role: A., tools: [write_file]}]", ByTask(map[string][]provider.Reply{
		own: {CallWrite(own+"/planted", "by a model")}, ".baton": {CallWrite(".baton/planted", "by a model")},
	})))
	for _, name := range []string{own, ".baton"} {
		id := r.Send(name)
		r.Ends(id, events.Completed)
		Contains(t, fmt.Sprint(r.ExportFiles(r.Ctx, id, out)), "reserved for Baton's own data")
		if _, err := os.Stat(filepath.Join(out, name, "planted")); err == nil {
			t.Errorf("the export wrote into %s", name)
		}
	}
}
