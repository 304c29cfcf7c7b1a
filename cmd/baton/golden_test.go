package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"example.com/baton"
	"example.com/baton/internal/logtest"
)

var timeAgo = regexp.MustCompile(`\S+ ago`)

// TestWhatTheCommandsPrintOfFixedLogs holds status, report, show and watch to testdata/golden.
func TestWhatTheCommandsPrintOfFixedLogs(t *testing.T) {
	for _, name := range []string{"URL", "CONTEXT", "CREDS", "CA", "CERT", "KEY"} {
		t.Setenv("NATS_"+name, "")
	}
	dir := t.TempDir()
	host, err := baton.Connect(t.Context(), baton.Options{DataDir: dir, SyncInterval: true, Logger: new(zerolog.Nop())})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	store := logtest.Store(t, dir)
	for _, log := range logtest.Logs(t) {
		var out strings.Builder
		record := func(args ...string) {
			args = append(args, log.Run)
			fmt.Fprintf(&out, "\n$ baton %s\n%s", strings.Join(args, " "), printed(t, dir, args))
		}
		for _, part := range log.Parts {
			store(part.Events)
			fmt.Fprintf(&out, "\n======== %s\n", part.Moment)
			record("status")
			record("status", "--coordination")
			record("report")
		}
		record("report", "--json")
		record("status", "--json")
		record("show")
		record("show", "--hop", "2")
		record("show", "--hop", "9")
		record("watch")
		logtest.Golden(t, "testdata/golden/"+log.Run+".txt", out.String())
	}
}

// printed returns a command's output and error, without what differs from one test to the next. JSON gets one line for each turn.
func printed(t *testing.T, dir string, args []string) string {
	var out, compact bytes.Buffer
	root := rootCommand()
	root.SetOut(&out)
	root.SetErr(new(bytes.Buffer))
	root.SetArgs(append([]string{"--data", dir}, args...))
	root.SilenceUsage = true
	if err := root.ExecuteContext(t.Context()); err != nil {
		fmt.Fprintf(&out, "error: %v\n", err)
	}
	if json.Compact(&compact, out.Bytes()) == nil {
		return strings.ReplaceAll(compact.String(), `{"branch"`, "\n"+`{"branch"`) + "\n"
	}
	return timeAgo.ReplaceAllString(strings.ReplaceAll(out.String(), dir, "DIR"), "a while ago")
}
