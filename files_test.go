package baton_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

func TestExportedFilesStayOutOfADataDirectory(t *testing.T) {
	r := newRig(t)
	out, own := filepath.Split(r.dataDir)
	r.serve(worker(t, "workspace: per_run\nagents: [{name: a, role: A., tools: [write_file]}]", byTask(map[string][]provider.Reply{
		own: {write(own+"/planted", "by a model")}, ".baton": {write(".baton/planted", "by a model")},
	})))
	for _, name := range []string{own, ".baton"} {
		id := r.submit(name)
		r.ends(id, events.Completed)
		contains(t, fmt.Sprint(r.ExportFiles(r.ctx, id, out)), "reserved for Baton's own data")
		if _, err := os.Stat(filepath.Join(out, name, "planted")); err == nil {
			t.Errorf("the export wrote into %s", name)
		}
	}
}
