package baton_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/baton"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

var updateSamples = flag.Bool("update", false, "write the samples of the present format under testdata")

// The samples have these runs of an errand, whose files travel, so that no path of a machine is in them.
const sampleSettings = "workspace: per_run"

var (
	sampleRuns   = map[string]events.Stage{"completed": events.Completed, "large": events.Completed, "parked": events.Waiting, "fanned-out": events.Running}
	sampleLogged = []string{"completed", "parked", "fanned-out"}
	sampleFiller = strings.Repeat("Too large for one message. ", 22_000)
	private      = regexp.MustCompile(`"workspace":"[^"]|[" ]/(tmp|home|root|var|Users)/|[A-Z]:\\\\|nats://`)
)

func writeSamples(t *testing.T, dir string) {
	r, e := &rig{t: t, ctx: t.Context(), dataDir: t.TempDir(), workspace: t.TempDir()}, newErrand(t, sampleSettings)
	r.Client = r.connect()
	stopMost, stopRight, stopCoordinator := r.serve(e.serving("planner", "lead", "left")), r.serve(e.serving("right")), r.coordinate()
	finishErrand(r, parkedErrand(r, "completed"))
	large := baton.Task{Team: "t", ID: "large", Text: "Run the errand", State: baton.State{Risks: []string{sampleFiller}}}
	finishErrand(r, must(r.Submit(r.ctx, large))(t))
	parkedErrand(r, "parked")
	stopRight()
	must(r.Approve(r.ctx, parkedErrand(r, "fanned-out"), ""))(t)
	awaitNth[events.BranchFinished](r, "fanned-out", 1)
	stopMost()
	stopCoordinator()

	check(t, os.MkdirAll(dir, 0o755))
	var log, store bytes.Buffer
	for _, id := range sampleLogged {
		log.WriteString(historyText(r, id))
	}
	check(t, os.WriteFile(filepath.Join(dir, "events.jsonl"), log.Bytes(), 0o644))
	must(r.Backup(r.ctx, filepath.Join(dir, "backup.baton")))(t)
	secrets := []string{r.Token(), filepath.Dir(r.dataDir), os.TempDir() + string(filepath.Separator)}
	r.Close()
	files, archive := os.DirFS(filepath.Join(r.dataDir, "jetstream")), zip.NewWriter(&store)
	check(t, fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		data, _ := fs.ReadFile(files, name)
		for i, text := range secrets {
			if bytes.Contains(data, []byte(text)) {
				t.Fatalf("%s has private text %d", name, i)
			}
		}
		return err
	}))
	check(t, archive.AddFS(files))
	check(t, archive.Close())
	check(t, os.WriteFile(filepath.Join(dir, "store.zip"), store.Bytes(), 0o644))
}

func TestSamplesOfEveryFormatOpenAndGoOn(t *testing.T) {
	for format := 1; format <= events.Format; format++ {
		dir := filepath.Join("testdata", fmt.Sprint("format-", format))
		if *updateSamples && format == events.Format {
			writeSamples(t, dir)
		}
		log := string(must(os.ReadFile(filepath.Join(dir, "events.jsonl")))(t))
		t.Run(fmt.Sprint(format, "/log"), func(t *testing.T) {
			runs := map[string][]baton.Event{}
			for line := range strings.Lines(log) {
				var e baton.Event
				check(t, json.Unmarshal([]byte(line), &e))
				if _, unknown := e.Data.(events.Unknown); unknown {
					t.Errorf("%s is no longer known", e.Type())
				}
				runs[e.Run] = append(runs[e.Run], e)
			}
			for _, id := range sampleLogged {
				equal(t, id, run.Fold(id, runs[id]).Status().Status, sampleRuns[id])
			}
		})
		t.Run(fmt.Sprint(format, "/store"), func(t *testing.T) {
			t.Parallel()
			archive, dataDir := must(zip.OpenReader(filepath.Join(dir, "store.zip")))(t), t.TempDir()
			defer archive.Close()
			check(t, os.CopyFS(filepath.Join(dataDir, "jetstream"), archive))
			ctx, cancel := context.WithTimeout(context.Background(), patience)
			t.Cleanup(cancel)
			checkSamples(besides(&rig{t: t, ctx: ctx}, dataDir), log)
		})
		t.Run(fmt.Sprint(format, "/backup"), func(t *testing.T) {
			r := newBareRig(t)
			_, _, err := r.Restore(r.ctx, filepath.Join(dir, "backup.baton"))
			check(t, err)
			checkSamples(r, log)
		})
	}
}

func checkSamples(r *rig, log string) {
	t, logged := r.t, 0
	for _, s := range must(r.Runs(r.ctx, baton.Filter{}))(t) {
		equal(t, "listed: "+s.ID, s.Status, sampleRuns[s.ID])
	}
	for id, stage := range sampleRuns {
		equal(t, id, must(r.Status(r.ctx, id))(t).Status, stage)
		equal(t, "malformed events of "+id, len(all[events.Malformed](r, id)), 0)
	}
	for _, id := range sampleLogged {
		logged += len(r.types(id))
	}
	equal(t, "events", logged, strings.Count(log, "\n"))
	equal(t, "the large payload is whole", must(r.Status(r.ctx, "large"))(t).State.Risks[0] == sampleFiller, true)
	for id := range sampleRuns {
		if found := private.FindString(historyText(r, id)); found != "" {
			t.Errorf("%s tells of the machine that wrote it: %s", id, found)
		}
	}
	e := newErrand(t, sampleSettings)
	r.serve(e.Worker)
	r.coordinate()
	for id := range sampleRuns {
		finishErrand(r, id)
	}
	equal(t, "effects", fmt.Sprint(e.effects), "map[parked/b1-c1:1 parked/c3:1]")
}
