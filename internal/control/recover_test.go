package control_test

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
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/coordinator"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/provider"
)

func TestReplayAfterBucketsAndConsumersWereDeletedUnderLiveDaemons(t *testing.T) {
	r, e := NewRig(t), NewErrand(t, "")
	r.StartWorker(e.Worker)
	FinishErrand(r, ParkedErrand(r, "done"))
	ParkedErrand(r, "parked")
	b, asked := Underneath(r), len(e.Model.Asked())
	for _, bucket := range []string{bus.RunsBucket, kvstate.StateBucket, kvstate.LeasesBucket, kvstate.AgentsBucket, kvstate.TeamsBucket} {
		NoError(t, b.JS.DeleteKeyValue(r.Ctx, bucket))
	}
	for _, name := range []string{"t~planner", "t~lead", "t~left", "t~right", bus.QueueName("", events.Coordinator)} {
		NoError(t, b.JS.DeleteConsumer(r.Ctx, bus.LogStream, name))
	}

	var progress string
	got := Must(r.Replay(r.Ctx, baton.Replay{Progress: func(seq, last uint64) { progress = fmt.Sprint(seq == last, seq > 0) }}))(t)
	Equal(t, "runs, open, keys, requeued", fmt.Sprint(got.Runs, got.Open, got.StateKeys, got.Requeued), "2 1 2 []")
	Equal(t, "progress reached the end", progress, "true true")
	Equal(t, "index entries", len(Must(b.KV.Bucket(bus.RunsBucket).All(r.Ctx, "*"))(t)), 2)
	Equal(t, "state in KV", string(Must(b.KV.State(r.Ctx, "done"))(t)[0].Value), `["planned","right"]`)
	Equal(t, "a second replay", fmt.Sprint(Must(r.Replay(r.Ctx, baton.Replay{}))(t)), "{2 1 0 0 []}")
	Equal(t, "model calls", len(e.Model.Asked()), asked)
	FinishErrand(r, "parked")
	Equal(t, "effects", e.EffectsOf("done", "c1")+e.EffectsOf("parked", "c1"), 2)
}

// swallow acknowledges all that a queue has, as a foreign consumer of it would.
func swallow(r *Rig, b *bus.Bus, name string) {
	r.T.Helper()
	queue := Must(b.JS.Consumer(r.Ctx, bus.LogStream, name))(r.T)
	for info := queue.CachedInfo(); info.NumPending > 0 || info.NumAckPending > 0; info = Must(queue.Info(r.Ctx))(r.T) {
		for m := range Must(queue.Fetch(100, jetstream.FetchMaxWait(50*time.Millisecond)))(r.T).Messages() {
			NoError(r.T, m.DoubleAck(r.Ctx))
		}
	}
}

func TestReplayRequeuesWorkWhoseDeliveryIsLost(t *testing.T) {
	r, e := NewBareRig(t), NewErrand(t, "")
	b := Underneath(r)
	requeued := func() string { return fmt.Sprint(Must(r.Replay(r.Ctx, baton.Replay{}))(t).Requeued) }
	lose := func(queue, want string) {
		t.Helper()
		Equal(t, "while it is queued", requeued(), "[]")
		swallow(r, b, queue)
		Equal(t, "once it is lost", requeued(), want)
		Equal(t, "after that", requeued(), "[]")
	}
	r.StartWorker(e.Worker)()
	r.StartCoordinator()()
	Must(r.Submit(r.Ctx, baton.Task{Team: "t", ID: "r", Text: "Run the errand"}))(t)
	lose("t~planner", "[{r main planner}]")

	r.StartWorker(e.Serving("planner", "lead"))
	AwaitNth[events.ApprovalRequested](r, "r", 1)
	Equal(t, "while it is parked", requeued(), "[]")
	Must(r.Approve(r.Ctx, "r", ""))(t)
	AwaitNth[events.Fanout](r, "r", 1)
	lose("~_coordinator", "[{r main _coordinator}]")

	stop := r.StartCoordinator()
	AwaitNth[events.Handoff](r, "r", 4)
	stop()
	lose("t~right", "[{r b2 right}]")
	r.StartWorker(e.Serving("left", "right"))
	AwaitNth[events.BranchFinished](r, "r", 2)
	lose("~_coordinator", "[{r main _coordinator}]")
	r.StartCoordinator()
	FinishErrand(r, "r")
}

func TestACoordinatorRequeuesWorkWhoseDeliveryIsLost(t *testing.T) {
	r, e := NewBareRig(t), NewErrand(t, "")
	b := Underneath(r)
	r.StartWorker(e.Worker)()
	queue := Must(b.JS.Consumer(r.Ctx, bus.LogStream, "t~planner"))(t)
	lose := func(id string) {
		Must(r.Submit(r.Ctx, baton.Task{Team: "t", ID: id, Text: "Run the errand"}))(t)
		for lost := false; !lost; {
			m := Must(queue.Next(jetstream.FetchContext(r.Ctx)))(t)
			NoError(t, m.DoubleAck(r.Ctx))
			at, _ := events.ParseSubject(m.Subject())
			lost = at.Run == id
		}
	}
	lose("before")
	NoError(t, control.New(b).Index.CatchUp(r.Ctx)) // so the coordinator sees no change to it
	r.Daemon(func(ctx context.Context, ready func()) error {
		return (&coordinator.Coordinator{Control: control.New(b), Ready: ready, SweepEvery: 10 * time.Millisecond}).Run(ctx)
	})
	AwaitNth[events.TurnRequeued](r, "before", 1)
	lose("after")
	r.StartWorker(e.Worker)
	for _, id := range []string{"before", "after"} {
		FinishErrand(r, id)
		Equal(t, "effects of "+id, e.EffectsOf(id, "c1"), 1)
	}
}

func TestReplayAsksTheHolderBeforeItRequeues(t *testing.T) {
	r := NewBareRig(t)
	b := Underneath(r)
	asked, answer := make(chan struct{}, 1), make(chan struct{})
	w := NewWorker(t, "agents: [{name: a, role: A.}]", Replying(func(provider.Request) provider.Reply {
		asked <- struct{}{}
		<-answer
		return Say("ok")
	}))
	r.StartWorker(w)
	id := r.Send("Think")
	<-asked
	// Two copies of the turn, in a queue that no worker serves: one whose holder lives, and one whose holder is gone.
	Must(b.JS.CreateConsumer(r.Ctx, bus.LogStream, jetstream.ConsumerConfig{Durable: "other~a", FilterSubject: "baton.log.other.a.*.*"}))(t)
	history, j := Must(r.Events(r.Ctx, id))(t), journal.New(b)
	for i := range history {
		history[i].Team = "other"
	}
	CopyRun(r.Ctx, t, j, history, "orphan")
	held := &run.Branch{Team: "other", Run: "held", ID: events.MainBranch}
	for _, e := range history {
		Must(j.Extend(r.Ctx, held, e.Data))(t)
	}
	swallow(r, b, "other~a")
	Equal(t, "requeued", fmt.Sprint(Must(r.Replay(r.Ctx, baton.Replay{}))(t).Requeued), "[{orphan main a}]")
	close(answer)
	r.Ends(id, events.Completed)
}

func TestPromptsAreWhatTheModelsWereSent(t *testing.T) {
	r, e := NewRig(t), NewErrand(t, "")
	reply, failed := e.Model.Reply, false
	e.Model.Reply = func(ctx context.Context, q provider.Request) (provider.Reply, error) {
		if q.Origin.Agent == "lead" && !failed {
			failed = true
			return provider.Reply{}, errors.New("busy")
		}
		return reply(ctx, q)
	}
	r.StartWorker(e.Worker)
	FinishErrand(r, ParkedErrand(r, "r"))
	sent, shown := map[string]string{}, map[string]string{}
	for _, q := range e.Model.Asked() {
		sent[q.Origin.Agent] += string(Must(json.Marshal([]any{q.Messages, q.Tools}))(t))
	}
	for _, p := range baton.Prompts(Must(r.Events(r.Ctx, "r"))(t)) {
		shown[p.Agent] += string(Must(json.Marshal([]any{p.Messages, p.Tools}))(t))
	}
	Equal(t, "agents", len(shown), 4)
	Equal(t, "prompts", fmt.Sprint(shown), fmt.Sprint(sent))
}

func TestOpenRunsGoOnAfterARestore(t *testing.T) {
	r, e := NewBareRig(t), NewErrand(t, "")
	r.StartWorker(e.Worker)
	stop := r.StartCoordinator()
	FinishErrand(r, ParkedErrand(r, "done"))
	ParkedErrand(r, "parked")
	stop()
	Must(Underneath(r).JS.Publish(r.Ctx, events.TaskSubject("t"), []byte(`{"id":"waiting","task":"Run the errand"}`)))(t)
	file := filepath.Join(t.TempDir(), "backup")
	written := Must(r.Backup(r.Ctx, file))(t)
	Equal(t, "waiting tasks", written.Tasks, 1)
	if _, _, err := r.Restore(r.Ctx, file); !errors.Is(err, baton.ErrRefused) {
		t.Errorf("a restore over runs: %v", err)
	}

	for _, live := range []bool{false, true} {
		to, again := Besides(r, t.TempDir()), NewErrand(t, "")
		start := sync.OnceFunc(func() { to.StartWorker(again.Worker); to.StartCoordinator() })
		if live {
			start()
		}
		read, _, err := to.Restore(r.Ctx, file)
		NoError(t, err)
		Equal(t, "the backup", read, written)
		Equal(t, "events", HistoryText(to, "done"), HistoryText(r, "done"))
		Equal(t, "keys in KV", len(Must(Underneath(to).KV.State(r.Ctx, "parked"))(t)), 1)
		start()
		FinishErrand(to, "parked")
		FinishErrand(to, "waiting")
		Equal(t, "effects done again", again.EffectsOf("done", "c1")+again.EffectsOf("parked", "c1"), 0)
		Equal(t, "runs listed", len(Must(to.Runs(r.Ctx, baton.Filter{Status: events.Completed}))(t)), 3)
	}
}

func TestABackupTakenDuringWorkLosesNoTask(t *testing.T) {
	r := NewRig(t)
	w := NewWorker(t, "agents: [{name: a, role: A.}, {name: b, role: B.}]", Replying(func(provider.Request) provider.Reply { return Say("ok") }))
	r.StartWorker(w)
	b, file := Underneath(r), filepath.Join(t.TempDir(), "backup")
	const tasks = 60
	for i := range tasks {
		Must(b.JS.Publish(r.Ctx, events.TaskSubject("t"), fmt.Appendf(nil, `{"id":"r%d","task":"Work"}`, i)))(t)
	}
	Must(r.Backup(r.Ctx, file))(t)
	to := Besides(r, t.TempDir())
	_, _, err := to.Restore(r.Ctx, file)
	NoError(t, err)
	j := journal.New(Underneath(to))
	for i := range tasks { // the workers of the first store cannot answer here, so let their turns go
		_, _ = j.Amend(r.Ctx, fmt.Sprint("r", i), func(r *run.Run) (*run.Branch, events.Data, error) {
			if r.Main().Ended() {
				return nil, nil, nil
			}
			return r.Main(), events.TurnReleased{}, nil
		})
	}
	to.StartWorker(w)
	to.StartCoordinator()
	for i := range tasks {
		to.Ends(fmt.Sprint("r", i), events.Completed)
	}
}

func TestPruneBesideLiveDaemonsLeavesOpenRunsWhole(t *testing.T) {
	r, e := NewRig(t), NewErrand(t, "")
	r.StartWorker(e.Worker)
	FinishErrand(r, ParkedErrand(r, "done"))
	ParkedErrand(r, "parked")
	Equal(t, "too young", len(Must(r.Prune(r.Ctx, baton.Prune{OlderThan: time.Hour}))(t).Runs), 0)
	Equal(t, "pruned", fmt.Sprint(Must(r.Prune(r.Ctx, baton.Prune{}))(t).Runs), "[done]")
	if _, err := r.Submit(r.Ctx, baton.Task{Team: "t", ID: "done", Text: "Run the errand"}); !errors.Is(err, baton.ErrIDTaken) {
		t.Errorf("the same task again: %v", err)
	}
	Must(Underneath(r).JS.Publish(r.Ctx, events.TaskSubject("t"), []byte(`{"id":"done","task":"Run the errand"}`)))(t)
	FinishErrand(r, "parked")
	if _, err := r.Events(r.Ctx, "done"); !errors.Is(err, baton.ErrNotFound) {
		t.Errorf("the pruned run's events: %v", err)
	}
	Equal(t, "runs after a replay", Must(r.Replay(r.Ctx, baton.Replay{}))(t).Runs, 1)
}

func TestPruneAndRestoreKeepASavedHandoffsObject(t *testing.T) {
	r := NewBareRig(t)
	large := strings.Repeat("Too large for one message. ", 40_000)
	Must(r.Save(r.Ctx, baton.Save{Workspace: r.Workspace, Name: "notes", Update: baton.Update{Summary: large}}))(t)
	aYearOn := control.Pruning{Now: time.Now().AddDate(1, 0, 0)}
	Equal(t, "objects pruned", Must(control.New(Underneath(r)).Prune(r.Ctx, aYearOn))(t).Objects, 0)
	file, to := filepath.Join(t.TempDir(), "backup"), Besides(r, t.TempDir())
	Must(r.Backup(r.Ctx, file))(t)
	_, _, err := to.Restore(r.Ctx, file)
	NoError(t, err)
	Equal(t, "the summary is whole", Must(to.Saved(r.Ctx, r.Workspace, "notes"))(t).State.Summary == large, true)
}

func TestANewerFormatIsRefused(t *testing.T) {
	r, e := NewBareRig(t), NewErrand(t, "")
	NoError(t, r.Register(r.Ctx, e.Team))
	b, old := Underneath(r), r.Send("Of this release")
	first := strings.NewReplacer(old, "newer", `"batonformat":1`, `"batonformat":3`).Replace(HistoryText(r, old))
	Must(b.JS.Publish(r.Ctx, "baton.log.t.planner.newer.main", []byte(first)))(t)
	format := "format 3"
	refused := func(_ any, err error) {
		t.Helper()
		if !errors.Is(err, events.ErrNewerFormat) {
			t.Fatalf("got %v", err)
		}
		Contains(t, err.Error(), format, "upgrade")
	}
	refused(r.Status(r.Ctx, "newer"))
	refused(r.Prune(r.Ctx, baton.Prune{}))
	refused(r.Replay(r.Ctx, baton.Replay{}))
	Equal(t, "the other runs", len(Must(r.Runs(r.Ctx, baton.Filter{}))(t)), 1)

	config := Must(b.StreamInfo(r.Ctx, bus.LogStream))(t).Config
	config.Metadata[bus.FormatKey], format = "2", "format 2" // stores have only had format 1
	Must(b.JS.UpdateStream(r.Ctx, config))(t)
	refused(baton.Connect(r.Ctx, baton.Options{DataDir: r.DataDir}))
}

func TestAPrunedRunThatACrashBroughtBackLeavesTheList(t *testing.T) {
	r, e := NewBareRig(t), NewErrand(t, "")
	b := Underneath(r)
	entries := b.KV.Bucket(bus.RunsBucket)
	r.StartWorker(e.Worker)
	stop := r.StartCoordinator()
	ParkedErrand(r, "r")
	stop()
	Must(r.Replay(r.Ctx, baton.Replay{}))(t)
	open, _, err := entries.Get(r.Ctx, "r")
	NoError(t, err)
	Must(r.Cancel(r.Ctx, "r"))(t)
	Must(r.Prune(r.Ctx, baton.Prune{}))(t)

	NoError(t, entries.Put(r.Ctx, "r", open))
	Equal(t, "the entries that a replay mends", Must(r.Replay(r.Ctx, baton.Replay{}))(t).IndexEntries, 1)

	NoError(t, entries.Put(r.Ctx, "r", open))
	r.Daemon(func(ctx context.Context, ready func()) error {
		return (&coordinator.Coordinator{Control: control.New(b), Ready: ready, SweepEvery: 10 * time.Millisecond}).Run(ctx)
	})
	Eventually(t, "the entry is gone", func() bool {
		_, _, err := entries.Get(r.Ctx, "r")
		return errors.Is(err, kvstate.ErrNotFound)
	})
}
