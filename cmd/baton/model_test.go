package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"example.com/baton/internal/mockmodel"
)

const modelKey = "key-of-the-test"

// withModel gives a site's processes a mock in place of OpenAI.
func (s site) withModel(key string, reply func(mockmodel.Request) mockmodel.Reply) site {
	server := mockmodel.Start(s.T, mockmodel.Options{APIKey: modelKey, Reply: reply})
	s.env = []string{"OPENAI_BASE_URL=" + server.URL, "OPENAI_API_KEY=" + key, goCache()}
	return s
}

func TestTheDemoTakesARealModel(t *testing.T) {
	s := newSite(t, "").withModel(modelKey, mockmodel.InOrder(
		mockmodel.Call("handoff", `{"summary": "Designed", "decisions": ["One file"], "next_steps": ["Write it"]}`),
		mockmodel.Call("write_file", `{"path": "go.mod", "content": "module calculator\n"}`),
		mockmodel.Call("write_file", `{"path": "calc.go", "content": "package main\n\nfunc main() {}\n"}`),
		mockmodel.Say("Written, with no tests"),
		mockmodel.Say("All is well"),
	))
	// The verdict is that of go test, whatever the model says.
	report := s.start("baton", "demo", "--provider", "openai", "--model", "mock", "--workspace", "d", "--json").says("go test ran no tests").exits(1)
	for _, part := range []string{`"provider": "openai"`, `"model": "mock"`, `"status": "completed"`, `"final_status": "failed"`} {
		s.holds(report, part, 1)
	}
	s.holds(s.read("d/report.md"), "No model ran", 0)
	s.holds(report+s.read("d/report.md"), modelKey, 0)
}

func TestAnAnthropicKeyAloneIsEnough(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != modelKey {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"type": "message", "stop_reason": "end_turn", "content": [{"type": "text", "text": "Done with %s"}],
			"usage": {"input_tokens": 2, "cache_read_input_tokens": 98, "output_tokens": 1}}`, modelKey)
	}))
	t.Cleanup(server.Close)
	s := newSite(t, "")
	s.write("baton.yaml", "team: t\nagents: [{name: a, role: Work.}]\n")
	s.env = []string{"ANTHROPIC_BASE_URL=" + server.URL, "ANTHROPIC_API_KEY=" + modelKey}
	report := s.start("baton", "run", "--json", "Work").exits(0)
	s.holds(report, `"cached_tokens": 98`, 1)
	s.holds(report, `"output": "Done with `, 1)
	s.holds(report, modelKey, 0)
}

func TestDoctorAsksTheModel(t *testing.T) {
	s := newSite(t, "")
	s.write("baton.yaml", "team: t\nagents: [{name: a, role: Work.}]\n")
	talks := func(mockmodel.Request) mockmodel.Reply { return mockmodel.Say("ok") }
	calls := func(r mockmodel.Request) mockmodel.Reply {
		if len(r.Tools) == 0 {
			return talks(r)
		}
		return mockmodel.Call(r.Tools[0].Name, `{}`)
	}
	const model = " provider default, gpt-4o-mini "
	s.holds(s.withModel(modelKey, calls).start("baton", "doctor").exits(0), "ok   "+model+"calls tools", 1)
	s.holds(s.withModel(modelKey, talks).start("baton", "doctor").exits(1), "FAIL "+model+"calls tools", 1)
	s.holds(s.withModel("another-key", calls).start("baton", "doctor").exits(1), "FAIL "+model+"answers", 1)
}

func TestARunSoonGivesUpOnAnAddressThatNeverAnswers(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(server.Close)
	s := newSite(t, "")
	s.write("baton.yaml", "team: t\nagents: [{name: a, role: Work.}]\n")
	s.env = []string{"OPENAI_BASE_URL=" + server.URL, "OPENAI_API_KEY=" + modelKey}
	s.start("baton", "run", "Work").says("waits for  provider default").says("patience of 5s").says("base_url right?").exits(1)
}
