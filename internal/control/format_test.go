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

var updateSamples = flag.Bool("update", false, "write the samples of the format that is not released yet")

// samples describes one folder of testdata. The files of its runs travel, so that no path of a machine is in them.
type samples struct {
	runs   map[string]events.Stage
	logged []string // those that events.jsonl has
	// record makes the runs. A format that was released has none, so that its samples cannot be written again.
	record func(*Rig)
	// goOn carries the runs to their ends, and checks that nothing was lost.
	goOn func(*Rig)
}

var samplesOfFormat = map[int]samples{
	1: {
		runs:   map[string]events.Stage{"completed": events.Completed, "large": events.Completed, "parked": events.Waiting, "fanned-out": events.Running},
		logged: []string{"completed", "parked", "fanned-out"},
		goOn:   finishErrands,
	},
	2: conversationSamples,
}

var private = regexp.MustCompile(`"workspace":"[^"]|[" ]/(tmp|home|root|var|Users)/|[A-Z]:\\\\|nats://`)

func (s samples) write(t *testing.T, dir string) {
	r := &Rig{T: t, Ctx: t.Context(), DataDir: t.TempDir(), Workspace: t.TempDir()}
	r.Client = r.Connect()
	s.record(r)

	NoError(t, os.MkdirAll(dir, 0o755))
	var log, store bytes.Buffer
	for _, id := range s.logged {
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
	for format := 1; format <= events.NewestFormat; format++ {
		dir := filepath.Join("..", "..", "testdata", fmt.Sprint("format-", format))
		s := samplesOfFormat[format]
		if *updateSamples && s.record != nil {
			s.write(t, dir)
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
			for _, id := range s.logged {
				Equal(t, id, run.Fold(id, runs[id]).Status().Status, s.runs[id])
			}
		})
		t.Run(fmt.Sprint(format, "/store"), func(t *testing.T) {
			t.Parallel()
			archive, dataDir := Must(zip.OpenReader(filepath.Join(dir, "store.zip")))(t), t.TempDir()
			defer archive.Close()
			NoError(t, os.CopyFS(filepath.Join(dataDir, "jetstream"), archive))
			ctx, cancel := context.WithTimeout(context.Background(), Patience)
			t.Cleanup(cancel)
			s.check(Besides(&Rig{T: t, Ctx: ctx}, dataDir), log)
		})
		t.Run(fmt.Sprint(format, "/backup"), func(t *testing.T) {
			r := NewBareRig(t)
			_, _, err := r.Restore(r.Ctx, filepath.Join(dir, "backup.baton"))
			NoError(t, err)
			s.check(r, log)
		})
	}
}

func (s samples) check(r *Rig, log string) {
	t, logged := r.T, 0
	list := Must(r.Runs(r.Ctx, baton.Filter{}))(t)
	Equal(t, "listed runs", len(list), len(s.runs))
	for _, one := range list {
		Equal(t, "listed: "+one.ID, one.Status, s.runs[one.ID])
	}
	for id, stage := range s.runs {
		Equal(t, id, Must(r.Status(r.Ctx, id))(t).Status, stage)
		Equal(t, "malformed events of "+id, len(All[events.Malformed](r, id)), 0)
	}
	for _, id := range s.logged {
		logged += len(r.Types(id))
	}
	Equal(t, "events", logged, strings.Count(log, "\n"))
	for id := range s.runs {
		if found := private.FindString(HistoryText(r, id)); found != "" {
			t.Errorf("%s tells of the machine that wrote it: %s", id, found)
		}
	}
	s.goOn(r)
}

func finishErrands(r *Rig) {
	t, filler := r.T, strings.Repeat("Too large for one message. ", 22_000)
	Equal(t, "the large payload is whole", Must(r.Status(r.Ctx, "large"))(t).State.Risks[0] == filler, true)
	e := NewErrand(t, "workspace: per_run")
	r.StartWorker(e.Worker)
	r.StartCoordinator()
	for _, id := range []string{"completed", "large", "parked", "fanned-out"} {
		FinishErrand(r, id)
	}
	Equal(t, "effects", fmt.Sprint(e.Effects()), "map[parked/b1-c1:1 parked/c3:1]")
}
