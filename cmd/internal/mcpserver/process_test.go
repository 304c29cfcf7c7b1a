package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/handoff"
)

var programs = Programs{Packages: "example.com/baton/cmd/baton"}

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

// command returns a command line of baton, to be run in the repository and on its own bus.
func (r repository) command(line ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(programs.Dir(r.t), line[0]), line[1:]...)
	cmd.Dir, cmd.Stderr = r.dir, r.t.Output()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "NATS_") })
	return cmd
}

func (r repository) output(input string, line ...string) (text string, exit int) {
	cmd := r.command(line...)
	cmd.Stdin = strings.NewReader(input)
	out, _ := cmd.Output()
	return string(out), cmd.ProcessState.ExitCode()
}

func TestTwoAssistantsGoOnWhenEitherLeaves(t *testing.T) {
	for _, how := range []string{"exits", "is killed"} {
		for leaves, who := range []string{"host", "guest"} {
			t.Run(who+" "+how, func(t *testing.T) {
				r := newRepository(t)
				r.write("src/a.go", "")
				// Only a kill needs a lease that is over within the test.
				lease := map[string]string{"exits": "1h", "is killed": "1s"}[how]
				var both [2]assistant
				var servers [2]*exec.Cmd
				for i := range both {
					servers[i] = r.command("baton", "mcp", "--lease", map[bool]string{true: lease, false: "1h"}[i == leaves])
					servers[i].Dir = filepath.Join(r.dir, []string{".", "src"}[i])
					both[i] = r.join(fmt.Sprint("assistant", i), &mcp.CommandTransport{Command: servers[i], TerminateDuration: time.Minute})
				}
				leaver, stayer := both[leaves], both[1-leaves]
				var constraints []string
				var group sync.WaitGroup
				for i := range 10 {
					constraints = append(constraints, fmt.Sprintf("Rule %d.", i))
					arguments := fmt.Sprintf(`{"constraints":[%q]}`, constraints[i])
					group.Go(func() { both[i%2].call("note", arguments) })
				}
				group.Wait()
				stayer.call("claim", `{"paths":["docs"]}`)
				leaver.call("claim", `{"paths":["src"]}`)
				leaver.refused("claim", `{"paths":["docs/a.md"]}`, fmt.Sprint("held by assistant", 1-leaves))

				// These are under way while the other leaves.
				for i := range 10 {
					constraints = append(constraints, fmt.Sprintf("Late rule %d.", i))
				}
				late, begun := constraints[10:], make(chan bool, 10)
				group.Go(func() {
					for _, rule := range late {
						stayer.call("note", fmt.Sprintf(`{"constraints":[%q]}`, rule))
						begun <- true
					}
				})
				if <-begun; how == "exits" {
					NoError(t, leaver.Close())
					stayer.call("claim", `{"paths":["src"]}`, "docs, src")
				} else {
					NoError(t, servers[leaves].Process.Kill())
				}
				group.Wait()
				stayer.call("handoff", `{"summary":"Alone now"}`)
				for _, ok := stayer.try("claim", `{"paths":["src"]}`); !ok && !t.Failed(); _, ok = stayer.try("claim", `{"paths":["src"]}`) {
					time.Sleep(100 * time.Millisecond)
				}

				next := r.join("next", &mcp.CommandTransport{Command: r.command("baton", "mcp")})
				next.call("resume", `{}`, append(constraints, "Alone now")...)
				next.call("list", `{}`, "holds docs, src")
				stayer.call("release", `{}`, "You hold no paths")
				next.call("claim", `{"paths":["docs"]}`)
			})
		}
	}
}

// documented reads the manual's JSON example that has a key.
func documented(t *testing.T, key string, into any) {
	page, err := os.ReadFile("../../../docs/assistants.md")
	NoError(t, err)
	for _, example := range regexp.MustCompile("(?s)```json(.*?)```").FindAllSubmatch(page, -1) {
		if strings.Contains(string(example[1]), `"`+key+`"`) {
			NoError(t, json.Unmarshal(example[1], into))
			return
		}
	}
	t.Fatalf("the manual has no example with %s", key)
}

func TestSetUpAndHooksWorkAsDocumented(t *testing.T) {
	r := newRepository(t)
	var setUp struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	documented(t, "mcpServers", &setUp)
	hook := func(event, transcript string, wantExit int) string {
		t.Helper()
		input := fmt.Sprintf(`{"session_id":"s","hook_event_name":%q,"transcript_path":%q,"cwd":%q}`, event, transcript, r.dir)
		text, exit := r.output(input, "baton", "mcp", "hook")
		if exit != wantExit {
			t.Errorf("%s exits with %d, want %d", event, exit, wantExit)
		}
		return text
	}
	if text := hook("SessionStart", "", 0); text != "" {
		t.Errorf("with nothing saved, the hook prints %q", text)
	}

	server := setUp.MCPServers["baton"]
	a := r.join("a", &mcp.CommandTransport{Command: r.command(append([]string{server.Command}, server.Args...)...)})
	a.call("handoff", `{"task":"Add CSV export","summary":"Columns are chosen","constraints":["No new dependency"]}`)
	a.refused("handoff", `{"summary":"`+strings.Repeat("x", handoff.MaxSize)+`"}`, "nothing was saved", "8 MiB")
	transcript := r.write("session.jsonl", fmt.Sprintf(`{"type":"summary","summary":"a title"}
{"type":"user","isCompactSummary":true,"message":{"content":"UNWANTED"}}
{"type":"user","message":{"content":"UNWANTED: the task before"}}
{"type":"user","message":{"role":"user","content":"Dates must be ISO 8601"}}
{"type":"assistant","message":{"content":[{"type":"tool_use","name":"mcp__baton__handoff","input":{"fresh":true}}]}}
{"type":"user","isMeta":true,"message":{"content":"UNWANTED"}}
{"type":"user","message":{"content":"<command-name>UNWANTED</command-name>"}}
{"type":"assistant","message":{"content":[{"type":"text","text":"UNWANTED"},{"type":"tool_use","name":"Edit","input":{"file_path":%q}}]}}
{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Write","input":{"file_path":%q}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":"UNWANTED"}]}}
{"type":"assistant","message":{"content":[{"type":"text","text":"Quoting comes next"}]}}
{"type":"assistant","mess`, r.write("src/export.go", "package a"), programs.Dir(t)))
	hook("PreCompact", transcript, 0)
	text := hook("SessionStart", transcript, 0)
	Contains(t, text, "Columns are chosen", "No new dependency", "Dates must be ISO 8601", "Quoting comes next", "src/export.go")
	Lacks(t, text, "UNWANTED", filepath.Base(programs.Dir(t)))

	hook("PreCompact", r.write("later.jsonl", `{"type":"user","message":{"content":"UNWANTED"}}
{"type":"user","isCompactSummary":true,"message":{"content":"UNWANTED"}}`), 0)
	Lacks(t, hook("SessionStart", transcript, 0), "UNWANTED")
	hook("PreCompact", filepath.Join(r.dir, "missing.jsonl"), 1)
	hook("PreCompact", r.write("other.jsonl", `{"some":"other format"}`), 1)
}

func TestCommandsReadSavedHandoffs(t *testing.T) {
	r := newRepository(t)
	a, data := r.inProcess("a"), filepath.Join(r.dir, ".baton")
	a.call("handoff", `{"task":"Add CSV export","summary":"Columns are chosen"}`)
	a.call("handoff", `{"name":"pdf","task":"Add PDF export","summary":"Fonts are chosen"}`)
	outside, other := r, r
	outside.dir, other.dir = t.TempDir(), t.TempDir()
	other.write(".git/HEAD", "ref: refs/heads/feature/x\n")
	for _, c := range []struct {
		in         repository
		line, want string
		exit       int
	}{
		{r, "show feature/x", "# Agent Handoff: Add CSV export", 0},
		{r, "show pdf --json", `"summary": "Fonts are chosen"`, 0},
		{r, "show unheard-of", "", 2},
		{outside, "show pdf", "Fonts are chosen", 0},
		{other, "show feature/x", "", 2},
	} {
		text, exit := c.in.output("", append(strings.Fields("baton "+c.line), "--data", data)...)
		if Contains(t, text, c.want); exit != c.exit {
			t.Errorf("%s exits with %d, want %d", c.line, exit, c.exit)
		}
	}
}
