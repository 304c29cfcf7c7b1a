package baton_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/coordinator"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/provider"
)

func TestReplayAfterBucketsAndConsumersWereDeletedUnderLiveDaemons(t *testing.T) {
	r, e := newRig(t), newErrand(t, "")
	r.serve(e.Worker)
	finishErrand(r, parkedErrand(r, "done"))
	parkedErrand(r, "parked")
	b, asked := underneath(r), len(e.model.asked())
	for _, bucket := range []string{bus.RunsBucket, kvstate.StateBucket, kvstate.LeasesBucket, kvstate.AgentsBucket, kvstate.TeamsBucket} {
		check(t, b.JS.DeleteKeyValue(r.ctx, bucket))
	}
	for _, name := range []string{"t~planner", "t~lead", "t~left", "t~right", bus.QueueName("", events.Coordinator)} {
		check(t, b.JS.DeleteConsumer(r.ctx, bus.LogStream, name))
	}

	var progress string
	got := must(r.Replay(r.ctx, baton.Replay{Progress: func(seq, last uint64) { progress = fmt.Sprint(seq == last, seq > 0) }}))(t)
	equal(t, "runs, open, keys, requeued", fmt.Sprint(got.Runs, got.Open, got.StateKeys, got.Requeued), "2 1 2 []")
	equal(t, "progress reached the end", progress, "true true")
	equal(t, "index entries", len(must(b.KV.Bucket(bus.RunsBucket).All(r.ctx, "*"))(t)), 2)
	equal(t, "state in KV", string(must(b.KV.State(r.ctx, "done"))(t)[0].Value), `["planned","right"]`)
	equal(t, "a second replay", fmt.Sprint(must(r.Replay(r.ctx, baton.Replay{}))(t)), "{2 1 0 0 []}")
	equal(t, "model calls", len(e.model.asked()), asked)
	finishErrand(r, "parked")
	equal(t, "effects", e.effectsOf("done", "c1")+e.effectsOf("parked", "c1"), 2)
}

// swallow acknowledges all that a queue has, as a foreign consumer of it would.
func swallow(r *rig, b *bus.Bus, name string) {
	r.t.Helper()
	queue := must(b.JS.Consumer(r.ctx, bus.LogStream, name))(r.t)
	for info := queue.CachedInfo(); info.NumPending > 0 || info.NumAckPending > 0; info = must(queue.Info(r.ctx))(r.t) {
		for m := range must(queue.Fetch(100, jetstream.FetchMaxWait(50*time.Millisecond)))(r.t).Messages() {
			check(r.t, m.DoubleAck(r.ctx))
		}
	}
}

func TestReplayRequeuesWorkWhoseDeliveryIsLost(t *testing.T) {
	r, e := newBareRig(t), newErrand(t, "")
	b := underneath(r)
	requeued := func() string { return fmt.Sprint(must(r.Replay(r.ctx, baton.Replay{}))(t).Requeued) }
	lose := func(queue, want string) {
		t.Helper()
		equal(t, "while it is queued", requeued(), "[]")
		swallow(r, b, queue)
		equal(t, "once it is lost", requeued(), want)
		equal(t, "after that", requeued(), "[]")
	}
	r.serve(e.Worker)()
	r.coordinate()()
	must(r.Submit(r.ctx, baton.Task{Team: "t", ID: "r", Text: "Run the errand"}))(t)
	lose("t~planner", "[{r main planner}]")

	r.serve(e.serving("planner", "lead"))
	awaitNth[events.ApprovalRequested](r, "r", 1)
	equal(t, "while it is parked", requeued(), "[]")
	must(r.Approve(r.ctx, "r", ""))(t)
	awaitNth[events.Fanout](r, "r", 1)
	lose("~_coordinator", "[{r main _coordinator}]")

	stop := r.coordinate()
	awaitNth[events.Handoff](r, "r", 4)
	stop()
	lose("t~right", "[{r b2 right}]")
	r.serve(e.serving("left", "right"))
	awaitNth[events.BranchFinished](r, "r", 2)
	lose("~_coordinator", "[{r main _coordinator}]")
	r.coordinate()
	finishErrand(r, "r")
}

func TestACoordinatorRequeuesWorkWhoseDeliveryIsLost(t *testing.T) {
	r, e := newBareRig(t), newErrand(t, "")
	b := underneath(r)
	r.serve(e.Worker)()
	queue := must(b.JS.Consumer(r.ctx, bus.LogStream, "t~planner"))(t)
	lose := func(id string) {
		must(r.Submit(r.ctx, baton.Task{Team: "t", ID: id, Text: "Run the errand"}))(t)
		for lost := false; !lost; {
			m := must(queue.Next(jetstream.FetchContext(r.ctx)))(t)
			check(t, m.DoubleAck(r.ctx))
			at, _ := events.ParseSubject(m.Subject())
			lost = at.Run == id
		}
	}
	lose("before")
	check(t, control.New(b).Index.CatchUp(r.ctx)) // so the coordinator sees no change to it
	r.daemon(func(ctx context.Context, ready func()) error {
		return (&coordinator.Coordinator{Control: control.New(b), Ready: ready, SweepEvery: 10 * time.Millisecond}).Run(ctx)
	})
	awaitNth[events.TurnRequeued](r, "before", 1)
	lose("after")
	r.serve(e.Worker)
	for _, id := range []string{"before", "after"} {
		finishErrand(r, id)
		equal(t, "effects of "+id, e.effectsOf(id, "c1"), 1)
	}
}

func TestReplayAsksTheHolderBeforeItRequeues(t *testing.T) {
	r := newBareRig(t)
	b := underneath(r)
	asked, answer := make(chan struct{}, 1), make(chan struct{})
	w := worker(t, "agents: [{name: a, role: A.}]", replying(func(provider.Request) provider.Reply {
		asked <- struct{}{}
		<-answer
		return say("ok")
	}))
	r.serve(w)
	id := r.submit("Think")
	<-asked
	// Two copies of the turn, in a queue that no worker serves: one whose holder lives, and one whose holder is gone.
	must(b.JS.CreateConsumer(r.ctx, bus.LogStream, jetstream.ConsumerConfig{Durable: "other~a", FilterSubject: "baton.log.other.a.*.*"}))(t)
	history, j := must(r.Events(r.ctx, id))(t), journal.New(b)
	for i := range history {
		history[i].Team = "other"
	}
	copyRun(r.ctx, t, j, history, "orphan")
	held := &run.Branch{Team: "other", Run: "held", ID: events.MainBranch}
	for _, e := range history {
		must(j.Extend(r.ctx, held, e.Data))(t)
	}
	swallow(r, b, "other~a")
	equal(t, "requeued", fmt.Sprint(must(r.Replay(r.ctx, baton.Replay{}))(t).Requeued), "[{orphan main a}]")
	close(answer)
	r.ends(id, events.Completed)
}

func TestPromptsAreWhatTheModelsWereSent(t *testing.T) {
	r, e := newRig(t), newErrand(t, "")
	reply, failed := e.model.reply, false
	e.model.reply = func(ctx context.Context, q provider.Request) (provider.Reply, error) {
		if q.Origin.Agent == "lead" && !failed {
			failed = true
			return provider.Reply{}, errors.New("busy")
		}
		return reply(ctx, q)
	}
	r.serve(e.Worker)
	finishErrand(r, parkedErrand(r, "r"))
	sent, shown := map[string]string{}, map[string]string{}
	for _, q := range e.model.asked() {
		sent[q.Origin.Agent] += string(must(json.Marshal([]any{q.Messages, q.Tools}))(t))
	}
	for _, p := range baton.Prompts(must(r.Events(r.ctx, "r"))(t)) {
		shown[p.Agent] += string(must(json.Marshal([]any{p.Messages, p.Tools}))(t))
	}
	equal(t, "agents", len(shown), 4)
	equal(t, "prompts", fmt.Sprint(shown), fmt.Sprint(sent))
}

func TestOpenRunsGoOnAfterARestore(t *testing.T) {
	r, e := newBareRig(t), newErrand(t, "")
	r.serve(e.Worker)
	stop := r.coordinate()
	finishErrand(r, parkedErrand(r, "done"))
	parkedErrand(r, "parked")
	stop()
	must(underneath(r).JS.Publish(r.ctx, events.TaskSubject("t"), []byte(`{"id":"waiting","task":"Run the errand"}`)))(t)
	file := filepath.Join(t.TempDir(), "backup")
	written := must(r.Backup(r.ctx, file))(t)
	equal(t, "waiting tasks", written.Tasks, 1)
	if _, _, err := r.Restore(r.ctx, file); !errors.Is(err, baton.ErrRefused) {
		t.Errorf("a restore over runs: %v", err)
	}

	for _, live := range []bool{false, true} {
		to, again := besides(r, t.TempDir()), newErrand(t, "")
		start := sync.OnceFunc(func() { to.serve(again.Worker); to.coordinate() })
		if live {
			start()
		}
		read, _, err := to.Restore(r.ctx, file)
		check(t, err)
		equal(t, "the backup", read, written)
		equal(t, "events", historyText(to, "done"), historyText(r, "done"))
		equal(t, "keys in KV", len(must(underneath(to).KV.State(r.ctx, "parked"))(t)), 1)
		start()
		finishErrand(to, "parked")
		finishErrand(to, "waiting")
		equal(t, "effects done again", again.effectsOf("done", "c1")+again.effectsOf("parked", "c1"), 0)
		equal(t, "runs listed", len(must(to.Runs(r.ctx, baton.Filter{Status: events.Completed}))(t)), 3)
	}
}

func TestABackupTakenDuringWorkLosesNoTask(t *testing.T) {
	r := newRig(t)
	w := worker(t, "agents: [{name: a, role: A.}, {name: b, role: B.}]", replying(func(provider.Request) provider.Reply { return say("ok") }))
	r.serve(w)
	b, file := underneath(r), filepath.Join(t.TempDir(), "backup")
	const tasks = 60
	for i := range tasks {
		must(b.JS.Publish(r.ctx, events.TaskSubject("t"), fmt.Appendf(nil, `{"id":"r%d","task":"Work"}`, i)))(t)
	}
	must(r.Backup(r.ctx, file))(t)
	to := besides(r, t.TempDir())
	_, _, err := to.Restore(r.ctx, file)
	check(t, err)
	j := journal.New(underneath(to))
	for i := range tasks { // the workers of the first store cannot answer here, so let their turns go
		_, _ = j.Amend(r.ctx, fmt.Sprint("r", i), func(r *run.Run) (*run.Branch, events.Data, error) {
			if r.Main().Ended() {
				return nil, nil, nil
			}
			return r.Main(), events.TurnReleased{}, nil
		})
	}
	to.serve(w)
	to.coordinate()
	for i := range tasks {
		to.ends(fmt.Sprint("r", i), events.Completed)
	}
}

func TestPruneBesideLiveDaemonsLeavesOpenRunsWhole(t *testing.T) {
	r, e := newRig(t), newErrand(t, "")
	r.serve(e.Worker)
	finishErrand(r, parkedErrand(r, "done"))
	parkedErrand(r, "parked")
	equal(t, "too young", len(must(r.Prune(r.ctx, baton.Prune{OlderThan: time.Hour}))(t).Runs), 0)
	equal(t, "pruned", fmt.Sprint(must(r.Prune(r.ctx, baton.Prune{}))(t).Runs), "[done]")
	if _, err := r.Submit(r.ctx, baton.Task{Team: "t", ID: "done", Text: "Run the errand"}); !errors.Is(err, baton.ErrIDTaken) {
		t.Errorf("the same task again: %v", err)
	}
	must(underneath(r).JS.Publish(r.ctx, events.TaskSubject("t"), []byte(`{"id":"done","task":"Run the errand"}`)))(t)
	finishErrand(r, "parked")
	if _, err := r.Events(r.ctx, "done"); !errors.Is(err, baton.ErrNotFound) {
		t.Errorf("the pruned run's events: %v", err)
	}
	equal(t, "runs after a replay", must(r.Replay(r.ctx, baton.Replay{}))(t).Runs, 1)
}

func TestPruneAndRestoreKeepASavedHandoffsObject(t *testing.T) {
	r := newBareRig(t)
	large := strings.Repeat("Too large for one message. ", 40_000)
	must(r.Save(r.ctx, baton.Save{Workspace: r.workspace, Name: "notes", Update: baton.Update{Summary: large}}))(t)
	aYearOn := control.Pruning{Now: time.Now().AddDate(1, 0, 0)}
	equal(t, "objects pruned", must(control.New(underneath(r)).Prune(r.ctx, aYearOn))(t).Objects, 0)
	file, to := filepath.Join(t.TempDir(), "backup"), besides(r, t.TempDir())
	must(r.Backup(r.ctx, file))(t)
	_, _, err := to.Restore(r.ctx, file)
	check(t, err)
	equal(t, "the summary is whole", must(to.Saved(r.ctx, r.workspace, "notes"))(t).State.Summary == large, true)
}

func TestANewerFormatIsRefused(t *testing.T) {
	r, e := newBareRig(t), newErrand(t, "")
	check(t, r.Register(r.ctx, e.Team))
	b, old := underneath(r), r.submit("Of this release")
	first := strings.NewReplacer(old, "newer", `"batonformat":1`, `"batonformat":2`).Replace(historyText(r, old))
	must(b.JS.Publish(r.ctx, "baton.log.t.planner.newer.main", []byte(first)))(t)
	refused := func(_ any, err error) {
		t.Helper()
		if !errors.Is(err, events.ErrNewerFormat) {
			t.Fatalf("got %v", err)
		}
		contains(t, err.Error(), "format 2", "upgrade")
	}
	refused(r.Status(r.ctx, "newer"))
	refused(r.Prune(r.ctx, baton.Prune{}))
	refused(r.Replay(r.ctx, baton.Replay{}))
	equal(t, "the other runs", len(must(r.Runs(r.ctx, baton.Filter{}))(t)), 1)

	config := must(b.StreamInfo(r.ctx, bus.LogStream))(t).Config
	config.Metadata[bus.FormatKey] = "2"
	must(b.JS.UpdateStream(r.ctx, config))(t)
	refused(baton.Connect(r.ctx, baton.Options{DataDir: r.dataDir}))
}
