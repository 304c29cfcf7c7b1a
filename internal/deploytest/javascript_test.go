package deploytest

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"example.com/baton"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

const javascript = root + "/examples/javascript"

// mixed is a bus on which Go and JavaScript work together. The workers in JavaScript have the shipped agent's rights.
type mixed struct {
	*baton.Client
	ctx      context.Context
	bus      *bus.Bus
	agentURL string
	worker   string // the folder of the JavaScript
	leaseMS  string
}

func startMixed(t *testing.T) mixed {
	if _, err := os.Stat(javascript + "/node_modules"); err != nil {
		t.Skip("run npm ci in examples/javascript to test the JavaScript agent")
	}
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on PATH")
	}
	ctx := begin(t)
	users := regexp.MustCompile(`\$(\w+)_PASSWORD`).ReplaceAllString(shippedText(t, "configs/nats/users.conf"), "password-of-$1")
	address := startWith(t, "%s", users).Addr().String()
	url := "nats://admin:password-of-ADMIN@" + address
	m := mixed{Client: connect(ctx, t, baton.Options{URL: url}), ctx: ctx, agentURL: "nats://agent:password-of-AGENT@" + address, worker: javascript, leaseMS: "1500"}
	m.bus = Must(bus.Open(ctx, bus.Options{URL: url}))(t)
	t.Cleanup(m.bus.Close)
	coordinate(ctx, t, m.Client)
	return m
}

// withBothWorkers runs a test with the example, and with the worker that users copied from the release.
func withBothWorkers(t *testing.T, test func(*testing.T, mixed)) {
	t.Parallel()
	t.Run("example", func(t *testing.T) { test(t, startMixed(t)) })
	t.Run("released", func(t *testing.T) {
		m := startMixed(t)
		m.worker = copyOfWorker(t, "testdata/released-worker")
		test(t, m)
	})
}

// copyOfWorker copies a worker's source to a new folder, where it runs on the example's packages.
func copyOfWorker(t *testing.T, from string) string {
	dir := t.TempDir()
	for _, name := range []string{"package.json", "agent.js", "worker.js", "log.js", "state.js"} {
		WriteFile(t, dir, name, shippedText(t, from+"/"+name))
	}
	NoError(t, os.Symlink(shipped(t, "examples/javascript/node_modules"), filepath.Join(dir, "node_modules")))
	return dir
}

func (m mixed) node(t *testing.T, args ...string) {
	cmd := exec.CommandContext(m.ctx, "node", append([]string{filepath.Join(m.worker, "agent.js")}, args...)...)
	cmd.Env, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH"), "NATS_URL=" + m.agentURL, "LEASE_MS=" + m.leaseMS}, t.Output()
	NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

func (m mixed) submit(t *testing.T, task baton.Task) string { return Must(m.Submit(m.ctx, task))(t) }

// types returns the types of a run's events.
func (m mixed) types(t *testing.T, id string) string {
	var list []string
	for _, e := range Must(m.Events(m.ctx, id))(t) {
		list = append(list, strings.TrimPrefix(e.Type(), "baton."))
	}
	return strings.Join(list, " ")
}

// With no address in the lock file, npm uses whichever registry its user has.
func TestLockFileNamesNoRegistry(t *testing.T) {
	Equal(t, "addresses", strings.Count(shippedText(t, "examples/javascript/package-lock.json"), `"resolved"`), 0)
}

func TestJavaScriptInTheMiddle(t *testing.T) {
	m := startMixed(t)
	serve(m.ctx, t, m.Client, string(Must(os.ReadFile(javascript+"/team.yaml"))(t)), script{
		"planner": {call("handoff", `{"summary": "planned", "decisions": ["Count by hand"]}`)}, "reporter": {say("reported")},
	})
	m.node(t, "mixed", "counter", "reporter")
	m.node(t, "mixed", "counter", "reporter")
	for _, plan := range []string{"small", strings.Repeat("é", 1<<20)} {
		state := baton.State{Plan: plan, Metadata: handoff.Object{}.With("big", json.RawMessage("12345678901234567890123")),
			Extra: handoff.Object{}.With("novel", json.RawMessage(`{"a":1}`))}
		s := ends(m.ctx, t, m.Client, m.submit(t, baton.Task{Team: "mixed", Text: "Count these four words", Constraints: []string{"Be exact"}, State: state}), events.Completed)
		Equal(t, "hops", s.Hops, 3)
		Equal(t, "plan", s.State.Plan, plan)
		s.State.Plan = ""
		Contains(t, string(Must(json.Marshal(s.State))(t)), `"words":4`, `"big":12345678901234567890123`, `"novel":{"a":1}`, "Be exact", "Count by hand", "Counted the words")
	}
	Eventually(t, "both workers to be listed", func() bool { return len(Must(m.Agents(m.ctx))(t)) == 4 })
	logMatchesSchema(m.ctx, t, m.bus)
}

func TestJavaScriptFirstLastAndInBranches(t *testing.T) {
	withBothWorkers(t, javaScriptFirstLastAndInBranches)
}

func javaScriptFirstLastAndInBranches(t *testing.T, m mixed) {
	serve(m.ctx, t, m.Client, `{team: t, agents: [{name: first, external: true}, {name: lead, role: Split., fan_out: [last]}, {name: last, external: true}]}`, script{
		"lead": {call("fan_out", `{"branches": [{"agent": "last", "task": "one two three"}, {"agent": "last", "task": "?"}], "then": "last"}`)},
	})
	m.node(t, "t", "first", "lead")
	m.node(t, "t", "last")
	s := ends(m.ctx, t, m.Client, m.submit(t, baton.Task{Team: "t", Text: "two words"}), events.Completed)
	Equal(t, "output", s.Output, "Words in the task: 2.")
	Equal(t, "hops", s.Hops, 5)
	Contains(t, s.State.Notes[0].Text, "completed: Words in the task: 3.", "failed: last failed: the task has no words")

	large := strings.Repeat("p", 1<<20)
	s = ends(m.ctx, t, m.Client, m.submit(t, baton.Task{Team: "t", Text: "!", State: baton.State{Plan: large}}), events.Failed)
	Equal(t, "error", s.Error, "first failed: the task has no words")
	Equal(t, "plan", s.State.Plan, large)
	logMatchesSchema(m.ctx, t, m.bus)
}

func TestJavaScriptAcknowledgesNothingOnAnOldAnswer(t *testing.T) {
	m := startMixed(t)
	serve(m.ctx, t, m.Client, `{team: t, agents: [{name: lead, role: Split., fan_out: [js], handoffs: [], finish: true}, {name: js, external: true}]}`, script{
		"lead": {call("fan_out", `{"branches": [{"agent": "js", "task": "one two"}]}`), say("joined")},
	})
	id := m.submit(t, baton.Task{Team: "t", Text: "Split"})
	Eventually(t, "the branch to start", func() bool { return strings.HasSuffix(m.types(t, id), "fanout handoff") })
	Must(m.Cancel(m.ctx, id))(t)
	history := Must(m.Events(m.ctx, id))(t)
	Must(m.Retry(m.ctx, id))(t)
	Eventually(t, "the branch to be reopened", func() bool { return strings.HasSuffix(m.types(t, id), "run.retried run.retried") })

	credentials, address, _ := strings.Cut(m.agentURL, "@")
	link := natstest.NewProxy(t, address)
	link.Misread(events.BranchFilter(id, events.MainBranch), history[len(history)-1].Seq)
	link.Misread(events.BranchFilter(id, events.MainBranch), natstest.Nothing)
	for range 4 { // both of its deliveries, also when they come again
		link.Misread(events.BranchFilter(id, "b1"), natstest.Nothing)
	}
	m.agentURL = credentials + "@" + link.Addr()
	m.node(t, "t", "js")
	ends(m.ctx, t, m.Client, id, events.Completed)
	Equal(t, "old answers that were not given", link.Misreads(), 0)
	Equal(t, "requeued deliveries", strings.Count(m.types(t, id), "requeued"), 0)
}

func TestJavaScriptKeepsToTheLog(t *testing.T) { withBothWorkers(t, javaScriptKeepsToTheLog) }

func javaScriptKeepsToTheLog(t *testing.T, m mixed) {
	NoError(t, m.Register(m.ctx, baton.Team{Name: "t", Agents: []baton.Agent{{Name: "js", External: true}}}))
	submit := func() string { return m.submit(t, baton.Task{Team: "t", Text: "two words"}) }
	claim := func(id, worker string) {
		j := journal.New(m.bus)
		holder := events.Holder{Worker: worker, Inbox: "baton.worker." + worker, Claim: "c", LeaseMS: map[string]int64{"dead": 100, "live": 60_000}[worker]}
		Must(j.Extend(m.ctx, Must(j.Load(m.ctx, id))(t).Main(), events.TurnStarted{Holder: holder}))(t)
	}
	cancelled, retried, orphaned, littered, held := submit(), submit(), submit(), submit(), submit()
	Must(m.Cancel(m.ctx, cancelled))(t)
	Must(m.Cancel(m.ctx, retried))(t)
	Must(m.Retry(m.ctx, retried))(t)
	claim(orphaned, "dead")
	Must(m.bus.JS.Publish(m.ctx, "baton.log.t.js."+littered+".main", []byte("unfenced")))(t)
	claim(held, "live")
	asked := make(chan *nats.Msg, 64)
	Must(m.bus.Conn.ChanSubscribe("baton.worker.live", asked))(t)

	m.node(t, "t", "js")
	answer := func(text string) {
		select {
		case question := <-asked:
			NoError(t, question.Respond([]byte(text)))
		case <-m.ctx.Done():
			t.Fatal("the holder was not asked")
		}
	}
	answer("held")
	answer("held") // the delivery came again, so it was not acknowledged
	Equal(t, "a held turn", m.types(t, held), "handoff turn.started")
	answer("gone")

	settled := func() bool {
		info := Must(m.bus.QueueInfo(m.ctx, "t", "js"))(t)
		return info != nil && info.Delivered.Consumer > 0 && info.NumPending == 0 && info.NumAckPending == 0
	}
	for range 2 {
		Eventually(t, "every delivery to be acknowledged", settled)
		for id, want := range map[string]string{
			cancelled: "handoff run.cancelled",
			retried:   "handoff run.cancelled run.retried turn.started run.completed",
			orphaned:  "handoff turn.started turn.started run.completed",
			littered:  "handoff malformed turn.started run.completed",
			held:      "handoff turn.started turn.started run.completed",
		} {
			Equal(t, "events", m.types(t, id), want)
		}
		// The worker makes a new consumer, which delivers everything again.
		NoError(t, m.bus.JS.DeleteConsumer(m.ctx, bus.LogStream, "t~js"))
	}
}
