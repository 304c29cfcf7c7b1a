package deploytest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

// A small model's words differ from day to day, since its prompt has the date. So it gets three tasks,
// and this checks that the model and the runtime understand each other, and not the quality of the work.
func TestATrainedModelTakesATaskThroughTheDefaultTeam(t *testing.T) {
	server := os.Getenv("BATON_TEST_TRAINED_URL")
	if server == "" {
		t.Skip("needs a trained model: run it under .ci/trained")
	}
	front, streams := countStreams(t, server)
	s := newShell(t).in("greeter")
	s.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(),
		"OPENAI_API_KEY=not-needed", "OPENAI_BASE_URL=" + front, "OPENAI_MODEL=" + os.Getenv("BATON_TEST_TRAINED_MODEL")}
	s.write("AGENTS.md", "Keep every change small.\n")
	s.write("greeting.txt", "Helo, world\n")
	s.run("git", "init", "-q")
	s.run("git", "add", ".")
	s.run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Start")
	s.run("baton", "init", "--provider", "openai")
	short := strings.Replace(s.read("baton.yaml"), "    type: openai", "    max_output_tokens: 300\n    type: openai", 1)
	s.write("baton.yaml", short+"limits: {max_hops: 2, max_steps: 6}\n") // on two cores, each agent takes minutes

	for i, task := range []string{
		"Read greeting.txt, and mend the spelling mistake in it.",
		"In greeting.txt, replace Helo with Hello.",
		"Create farewell.txt with the text: Goodbye, world",
	} {
		id := fmt.Sprint("r", i)
		progress, _ := s.command([]string{"baton", "run", "--yes", "--id", id, task}).CombinedOutput() // the model may fail
		t.Log(string(progress), s.run("git", "diff"))
		if streams.Load() == 0 {
			t.Fatal("no reply was streamed")
		}
		if calledAndHandedOff(s, id) {
			return
		}
	}
	t.Error("in no run did the model both call a tool and hand off")
}

func calledAndHandedOff(s shell, id string) bool {
	var called, handedOff bool
	for line := range strings.Lines(s.run("baton", "events", id)) {
		var e baton.Event
		NoError(s.t, json.Unmarshal([]byte(line), &e))
		switch d := e.Data.(type) {
		case events.Handoff:
			handedOff = handedOff || d.State.From == "architect" && d.State.To == "coder"
		case events.ToolFinished:
			called = called || d.Success && d.Name != "note"
		}
	}
	return called && handedOff
}

// countStreams stands in front of a server, and counts its streamed replies.
func countStreams(t *testing.T, base string) (front string, streams *atomic.Int32) {
	streams = new(atomic.Int32)
	proxy := httputil.NewSingleHostReverseProxy(Must(url.Parse(strings.TrimSuffix(base, "/v1")))(t))
	proxy.ModifyResponse = func(r *http.Response) error {
		if strings.HasPrefix(r.Header.Get("Content-Type"), "text/event-stream") {
			streams.Add(1)
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL + "/v1", streams
}
