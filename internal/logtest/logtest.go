// Package logtest has fixed logs of runs, and golden files, for the tests of whatever reads a log.
//
// A file in logs/ is one run. A line is an event: its second, branch, agent ("-" for none), receiver, type and data.
// A line "look WHY" names a moment at which a test looks at the unfinished run.
package logtest

import (
	"embed"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

//go:embed logs
var logs embed.FS

var start = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// Log is the events of a run, cut at each moment at which to look.
type Log struct {
	Run   string
	Parts []Part
}

// Part is the events that lead to a moment.
type Part struct {
	Moment string
	Events []events.Event
}

// Events returns the whole log.
func (l Log) Events() (all []events.Event) {
	for _, part := range l.Parts {
		all = append(all, part.Events...)
	}
	return all
}

// Logs returns every log.
func Logs(t testing.TB) (all []Log) {
	t.Helper()
	files, err := fs.Glob(logs, "logs/*.log")
	testkit.NoError(t, err)
	for _, file := range files {
		all = append(all, Read(t, strings.TrimSuffix(path.Base(file), ".log")))
	}
	return all
}

// Read returns the log of a run.
func Read(t testing.TB, run string) Log {
	t.Helper()
	text, err := logs.ReadFile("logs/" + run + ".log")
	testkit.NoError(t, err)
	log, seq := Log{Run: run}, uint64(0)
	var part []events.Event
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if moment, ok := strings.CutPrefix(line, "look "); ok {
			log.Parts, part = append(log.Parts, Part{moment, part}), nil
		} else if !strings.HasPrefix(line, "#") {
			seq++
			part = append(part, parse(t, run, seq, line))
		}
	}
	log.Parts = append(log.Parts, Part{"the end", part})
	return log
}

func parse(t testing.TB, run string, seq uint64, line string) events.Event {
	t.Helper()
	fields := strings.SplitN(line, " ", 6)
	if len(fields) != 6 {
		t.Fatalf("%s: an event has six fields, and this has not: %s", run, line)
	}
	after, err := time.ParseDuration(fields[0] + "s")
	testkit.NoError(t, err)
	data, err := events.DecodeData("baton."+fields[4], []byte(fields[5]))
	testkit.NoError(t, err)
	return events.Event{
		Address: events.Address{Team: "crew", To: fields[3], Run: run, Branch: fields[1]},
		ID:      fmt.Sprint(run, seq), Time: start.Add(after), Agent: strings.TrimPrefix(fields[2], "-"), Data: data, Seq: seq,
	}
}

// Store returns a function that appends events, with their own times, to the log of a data directory that is being served.
func Store(t testing.TB, dataDir string) func([]events.Event) {
	t.Helper()
	url, err := os.ReadFile(filepath.Join(dataDir, "bus.url"))
	testkit.NoError(t, err)
	conn, err := nats.Connect(strings.TrimSpace(string(url)))
	testkit.NoError(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	testkit.NoError(t, err)
	last := map[string]uint64{}
	return func(list []events.Event) {
		t.Helper()
		for _, e := range list {
			body, err := e.MarshalJSON()
			testkit.NoError(t, err)
			filter := events.BranchFilter(e.Run, e.Branch)
			ack, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: e.Subject(), Data: body, Header: nats.Header{
				jetstream.ExpectedLastSubjSeqHeader:     {strconv.FormatUint(last[filter], 10)},
				jetstream.ExpectedLastSubjSeqSubjHeader: {filter},
			}})
			testkit.NoError(t, err)
			last[filter] = ack.Sequence
		}
	}
}

var update = flag.Bool("update", false, "rewrite the golden files")

// Golden compares text with a file, or rewrites the file if the test runs with -update.
func Golden(t testing.TB, file, text string) {
	t.Helper()
	if *update {
		testkit.NoError(t, os.MkdirAll(filepath.Dir(file), 0o750))
		testkit.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	}
	want, err := os.ReadFile(file)
	testkit.NoError(t, err)
	if diff := udiff.Unified(file, "now", string(want), text); diff != "" {
		t.Errorf("if this change is meant, run the test with -update:\n%s", diff)
	}
}
