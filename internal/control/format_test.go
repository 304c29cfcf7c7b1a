package control_test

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
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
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
	r, e := &Rig{T: t, Ctx: t.Context(), DataDir: t.TempDir(), Workspace: t.TempDir()}, NewErrand(t, sampleSettings)
	r.Client = r.Connect()
	stopMost, stopRight, stopCoordinator := r.StartWorker(e.Serving("planner", "lead", "left")), r.StartWorker(e.Serving("right")), r.StartCoordinator()
	FinishErrand(r, ParkedErrand(r, "completed"))
	large := baton.Task{Team: "t", ID: "large", Text: "Run the errand", State: baton.State{Risks: []string{sampleFiller}}}
	FinishErrand(r, Must(r.Submit(r.Ctx, large))(t))
	ParkedErrand(r, "parked")
	stopRight()
	Must(r.Approve(r.Ctx, ParkedErrand(r, "fanned-out"), ""))(t)
	AwaitNth[events.BranchFinished](r, "fanned-out", 1)
	stopMost()
	stopCoordinator()

	NoError(t, os.MkdirAll(dir, 0o755))
	var log, store bytes.Buffer
	for _, id := range sampleLogged {
		log.WriteString(HistoryText(r, id))
	}
	NoError(t, os.WriteFile(filepath.Join(dir, "events.jsonl"), log.Bytes(), 0o644))
	Must(r.Backup(r.Ctx, filepath.Join(dir, "backup.baton")))(t)
	secrets := []string{r.Token(), filepath.Dir(r.DataDir), os.TempDir() + string(filepath.Separator)}
	r.Close()
	files, archive := os.DirFS(filepath.Join(r.DataDir, "jetstream")), zip.NewWriter(&store)
	NoError(t, fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		data, _ := fs.ReadFile(files, name)
		for i, text := range secrets {
			if bytes.Contains(data, []byte(text)) {
				t.Fatalf("%s has private text %d", name, i)
			}
		}
		return err
	}))
	NoError(t, archive.AddFS(files))
	NoError(t, archive.Close())
	NoError(t, os.WriteFile(filepath.Join(dir, "store.zip"), store.Bytes(), 0o644))
}

func TestSamplesOfEveryFormatOpenAndGoOn(t *testing.T) {
	for format := 1; format <= events.Format; format++ {
		dir := filepath.Join("..", "..", "testdata", fmt.Sprint("format-", format))
		if *updateSamples && format == events.Format {
			writeSamples(t, dir)
		}
		log := string(Must(os.ReadFile(filepath.Join(dir, "events.jsonl")))(t))
		t.Run(fmt.Sprint(format, "/log"), func(t *testing.T) {
			runs := map[string][]baton.Event{}
			for line := range strings.Lines(log) {
				var e baton.Event
				NoError(t, json.Unmarshal([]byte(line), &e))
				if _, unknown := e.Data.(events.Unknown); unknown {
					t.Errorf("%s is no longer known", e.Type())
				}
				runs[e.Run] = append(runs[e.Run], e)
			}
			for _, id := range sampleLogged {
				Equal(t, id, run.Fold(id, runs[id]).Status().Status, sampleRuns[id])
			}
		})
		t.Run(fmt.Sprint(format, "/store"), func(t *testing.T) {
			t.Parallel()
			archive, dataDir := Must(zip.OpenReader(filepath.Join(dir, "store.zip")))(t), t.TempDir()
			defer archive.Close()
			NoError(t, os.CopyFS(filepath.Join(dataDir, "jetstream"), archive))
			ctx, cancel := context.WithTimeout(context.Background(), Patience)
			t.Cleanup(cancel)
			checkSamples(Besides(&Rig{T: t, Ctx: ctx}, dataDir), log)
		})
		t.Run(fmt.Sprint(format, "/backup"), func(t *testing.T) {
			r := NewBareRig(t)
			_, _, err := r.Restore(r.Ctx, filepath.Join(dir, "backup.baton"))
			NoError(t, err)
			checkSamples(r, log)
		})
	}
}

func checkSamples(r *Rig, log string) {
	t, logged := r.T, 0
	for _, s := range Must(r.Runs(r.Ctx, baton.Filter{}))(t) {
		Equal(t, "listed: "+s.ID, s.Status, sampleRuns[s.ID])
	}
	for id, stage := range sampleRuns {
		Equal(t, id, Must(r.Status(r.Ctx, id))(t).Status, stage)
		Equal(t, "malformed events of "+id, len(All[events.Malformed](r, id)), 0)
	}
	for _, id := range sampleLogged {
		logged += len(r.Types(id))
	}
	Equal(t, "events", logged, strings.Count(log, "\n"))
	Equal(t, "the large payload is whole", Must(r.Status(r.Ctx, "large"))(t).State.Risks[0] == sampleFiller, true)
	for id := range sampleRuns {
		if found := private.FindString(HistoryText(r, id)); found != "" {
			t.Errorf("%s tells of the machine that wrote it: %s", id, found)
		}
	}
	e := NewErrand(t, sampleSettings)
	r.StartWorker(e.Worker)
	r.StartCoordinator()
	for id := range sampleRuns {
		FinishErrand(r, id)
	}
	Equal(t, "effects", fmt.Sprint(e.Effects()), "map[parked/b1-c1:1 parked/c3:1]")
}
