package main

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// fetch returns the status and the body of a request.
func (s site) fetch(method, address, token, body string) (int, string) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), method, address, strings.NewReader(body))
	if err != nil {
		s.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// link waits for the link that a process prints, and returns its address and its key.
func (p process) link() (address, key string) {
	p.await(p.stdout, "\n")
	address, key, _ = strings.Cut(strings.TrimSpace(strings.TrimPrefix(p.read(p.stdout), "Open ")), "/?token=")
	return address, key
}

// address returns where a daemon has logged that it serves HTTP.
func (p process) address() string {
	return regexp.MustCompile(`"http":"(.*?)"`).FindStringSubmatch(p.read(p.stderr))[1]
}

// answers checks the status that each path gives to a caller with no token.
func (p process) answers(statuses map[string]int) {
	p.Helper()
	for path, want := range statuses {
		if got, _ := p.fetch("GET", p.address()+path, "", ""); got != want {
			p.Errorf("%s of %s: %d, want %d", path, p.cmd.Args[0], got, want)
		}
	}
}

func TestANewUserApprovesACallWithNoModelAndNoDaemon(t *testing.T) {
	s := newSite(t, "")
	s.baton("init", "--force")
	s.start("baton", "ui").says("there is no data directory").exits(2)
	s.start("baton", "ui", "--model", "m").says("add --serve").exits(2)
	ui := s.start("baton", "ui", "--serve", "--http", "127.0.0.1:0").says("no model runs")
	address, key := ui.link()
	s.fetch("POST", address+"/api/runs", key, `{"team": "coding", "id": "r1", "task": "run command echo $((6*7))"}`)
	watch := s.start("baton", "watch", "r1")
	s.await(watch.stdout, "approv")
	if status, body := s.fetch("POST", address+"/api/runs/r1/approve", key, ""); status != http.StatusOK {
		t.Fatalf("%d %s", status, body)
	}
	if output := s.baton("wait", "r1"); !strings.Contains(output, "42") {
		t.Errorf("the output is %q", output)
	}
	ui.signal(syscall.SIGINT).exits(0)
}

func TestBothDaemonsServeMetricsAndLogWhereTheyAre(t *testing.T) {
	s := newSite(t, "")
	s.write("two.open", "")
	worker := s.start("agentd", "--http", "127.0.0.1:0", "--log-level", "debug").says("waiting for the bus")
	worker.answers(map[string]int{"/metrics": 503, "/healthz": 200, "/readyz": 503})
	coordinator := s.coordinatord().says(readyLine)
	worker.says(readyLine)
	s.baton("submit", "--team", "crew", "--id", "r1", "--wait", "Go")
	s.start("baton", "submit", "--team", "unknown", "--wait", "Go").exits(1)
	worker.says("run ended")
	bus, _ := url.Parse(strings.TrimSpace(s.read(".baton/bus.url")))
	token := bus.User.Username()
	_, key := coordinator.link()

	for daemon, series := range map[*process][]string{
		&worker: {
			`baton_runs_ended_total{status="completed",team="crew"} 1`, `baton_handoffs_total{agent="checker",team="crew"} 1`,
			`baton_tool_calls_total{agent="doer",outcome="ok",team="crew",tool="run_command"} 2`, `baton_model_calls_total{agent="doer",outcome="ok",team="crew"} 3`,
		},
		&coordinator: {`baton_events_total{team="(other)",type="run.failed"} 1`, `baton_workers{agent="doer",team="crew"} 1`, "baton_bus_up 1"},
	} {
		log := s.read(daemon.stderr)
		_, metrics := s.fetch("GET", daemon.address()+"/metrics", token, "")
		for _, line := range series {
			s.holds(metrics, "\n"+line+"\n", 1)
		}
		daemon.answers(map[string]int{"/metrics": 401, "/healthz": 200, "/readyz": 200})
		s.holds(log, token, 0)
		s.holds(log, key, 0)
	}

	aboutRun := 0
	for line := range strings.Lines(s.read(worker.stderr)) {
		var entry struct{ Level, Time, Run, Branch, Agent string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Level == "" || entry.Time == "" {
			t.Errorf("%v in %s", err, line)
		}
		if entry.Run == "r1" && entry.Branch == "main" && entry.Agent != "" {
			aboutRun++
		}
	}
	if events := strings.Count(s.baton("events", "r1"), "\n"); aboutRun != events-1 {
		t.Errorf("%d lines name run, branch and agent, want one for each of the %d events after the task", aboutRun, events-1)
	}
}

// span is what a collector was told of one.
type span struct {
	*tracepb.Span
	attributes map[string]string // those of its process too
}

// collector is an OTLP receiver. Its spans may be read once every sender has exited.
func collector(t *testing.T) (address string, spans *[]span) {
	var mu sync.Mutex
	spans = new([]span)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var batch tracepb.TracesData
		body, err := io.ReadAll(r.Body)
		if err = cmp.Or(err, proto.Unmarshal(body, &batch)); err != nil || r.URL.Path != "/v1/traces" || strings.Contains(string(body), "gate one") {
			t.Errorf("%s got %v in %q", r.URL.Path, err, body)
		}
		for _, process := range batch.ResourceSpans {
			for _, s := range process.ScopeSpans[0].Spans {
				attributes := map[string]string{}
				for _, a := range slices.Concat(process.Resource.Attributes, s.Attributes) {
					attributes[a.Key] = a.Value.GetStringValue()
					if n, ok := a.Value.Value.(*commonpb.AnyValue_IntValue); ok {
						attributes[a.Key] = fmt.Sprint(n.IntValue)
					}
				}
				*spans = append(*spans, span{s, attributes})
			}
		}
	}))
	t.Cleanup(func() { server.Close() })
	return server.URL, spans
}

func TestARunIsOneTraceAcrossProcesses(t *testing.T) {
	s := newSite(t, "")
	s.write("script.yaml", `doer:
  - calls: [{tool: run_command, arguments: {command: gate one}}, {tool: run_command, arguments: {command: exit 3}}]
  - text: Did it
checker:
  - {text: Checked, usage: {prompt_tokens: 70, completion_tokens: 9}}
`)
	address, spans := collector(t)
	traced := func(args ...string) process {
		return s.start("env", append([]string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + address}, args...)...)
	}
	s.coordinatord().says(readyLine)
	workers := []process{traced("agentd", "--agent", "doer"), traced("OTEL_SERVICE_NAME=checkers", "agentd", "--agent", "checker")}
	traced("baton", "submit", "--team", "crew", "--id", "r1", "--wait", "Go").exits(0)
	for _, w := range workers {
		w.signal(syscall.SIGTERM).exits(0)
	}

	log, names := s.baton("events", "r1"), map[string]string{}
	for _, each := range *spans {
		names[string(each.SpanId)] = each.Name
	}
	var tree []string
	for _, each := range *spans {
		a := each.attributes
		s.holds(log, `"traceparent":"00-`+hex.EncodeToString(each.TraceId), strings.Count(log, "\n"))
		if operation, _, _ := strings.Cut(each.Name, " "); a["gen_ai.operation.name"] != operation || a["gen_ai.conversation.id"] != "r1" {
			t.Errorf("%s has %v", each.Name, a)
		}
		words := []string{a["service.name"] + ":", names[string(each.ParentSpanId)], ">", each.Name, a["gen_ai.provider.name"], a["gen_ai.tool.name"], a["error.type"]}
		if a["gen_ai.agent.name"] == "checker" {
			words = append(words, a["gen_ai.usage.input_tokens"], a["gen_ai.usage.output_tokens"])
		}
		tree = append(tree, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	slices.Sort(tree)
	want := []string{
		"agentd: invoke_agent doer > chat script",
		"agentd: invoke_agent doer > chat script",
		"agentd: invoke_agent doer > execute_tool run_command run_command",
		"agentd: invoke_agent doer > execute_tool run_command run_command tool_error",
		"agentd: invoke_workflow crew > invoke_agent doer script",
		"baton: > invoke_workflow crew",
		"checkers: invoke_agent checker > chat script 70 9",
		"checkers: invoke_workflow crew > invoke_agent checker script",
	}
	if !slices.Equal(tree, want) {
		t.Errorf("the spans are:\n%s", strings.Join(tree, "\n"))
	}
}
