package main

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func TestReplayAfterEveryBucketWasDeletedUnderLiveDaemons(t *testing.T) {
	s := newSite(t, "owns: [src]")
	s.write("baton.yaml", strings.Replace(s.read("baton.yaml"), "[run_command]", "[run_command, state_set]", 1))
	s.write("script.yaml", strings.Replace(s.read("script.yaml"), "doer:\n", "doer:\n  - calls: [{tool: state_set, arguments: {key: colour, value: green}}]\n", 1))
	s.coordinatord().says(readyLine)
	s.start("agentd").says(readyLine)
	s.baton("submit", "--team", "crew", "--id", "r1", "Do it")
	s.await("two.log", "ran")

	conn, err := nats.Connect(strings.TrimSpace(s.read(".baton/bus.url")))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	js, _ := jetstream.New(conn)
	var buckets []string
	for name := range js.KeyValueStoreNames(t.Context()).Name() {
		buckets = append(buckets, name)
	}
	for _, name := range buckets {
		if err := js.DeleteKeyValue(t.Context(), name); err != nil {
			t.Fatal(err)
		}
	}

	out := s.baton("replay")
	s.holds(out, "Replayed 1 run, 1 open.\n", 1)
	s.holds(out, "Mended 1 key of shared state.\n", 1)
	s.holds(s.baton("status"), "\nr1 ", 1)
	s.holds(s.baton("state", "r1"), "green", 1)
	s.write("two.open", "")
	s.holds(s.baton("wait", "r1"), "Checked\n", 1)
	s.ranOnce("one", "two")
	s.holds(s.baton("submit", "--team", "crew", "--wait", "Do it again"), "Checked\n", 1)
}
