package deploytest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton"
	"example.com/baton/internal/bus"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

// cluster is three servers that run configs/nats/cluster.conf as it is shipped.
type cluster struct {
	servers []*server.Server
	ca      string
}

// environment is the process's one environment, from which the servers' configuration is read.
var environment sync.Mutex

func startCluster(ctx context.Context, t *testing.T) cluster {
	t.Helper()
	tls, peers := certify(t, "127.0.0.1"), threeAddresses(t)
	c := cluster{ca: tls.ca}
	for i := range peers {
		env := map[string]string{
			"NATS_NAME": fmt.Sprint("n", i), "NATS_LISTEN": `"127.0.0.1:-1"`, "NATS_STORE": fmt.Sprintf("%q", t.TempDir()),
			"NATS_PEER_LISTEN": peers[i], "NATS_PEER_1": "nats://" + peers[(i+1)%3], "NATS_PEER_2": "nats://" + peers[(i+2)%3],
			"NATS_TLS_CERT": tls.cert, "NATS_TLS_KEY": tls.key, "NATS_TLS_CA": tls.ca,
		}
		for _, user := range []string{"submitter", "agent", "coordinator", "operator", "admin", "system"} {
			env[strings.ToUpper(user)+"_PASSWORD"] = "password-of-" + user
		}
		example := shippedText(t, "configs/nats/server.env")
		environment.Lock()
		for name, value := range env {
			Contains(t, example, name+"=")
			_ = os.Setenv(name, value)
		}
		o, err := server.ProcessConfigFile(root + "/configs/nats/cluster.conf")
		for name := range env {
			_ = os.Unsetenv(name)
		}
		environment.Unlock()
		NoError(t, err)
		Equal(t, "syncs before it acknowledges", o.SyncAlways, true)
		c.servers = append(c.servers, start(t, o))
	}
	Eventually(t, "a cluster", func() bool {
		return slices.ContainsFunc(c.servers, func(s *server.Server) bool { return s.JetStreamIsLeader() && len(s.JetStreamClusterPeers()) == 3 })
	})
	return c
}

func (c cluster) as(user string) baton.Options {
	var urls []string
	for _, s := range c.servers {
		urls = append(urls, fmt.Sprintf("tls://%s:password-of-%[1]s@%s", user, s.Addr()))
	}
	return baton.Options{URL: strings.Join(urls, ","), TLSCA: c.ca}
}

// raw returns a user's plain connection, and the errors that the server sends it.
func (c cluster) raw(t *testing.T, user string) (*nats.Conn, <-chan error) {
	t.Helper()
	faults := make(chan error, 100)
	conn := Must(nats.Connect(c.as(user).URL, nats.RootCAs(c.ca), nats.Timeout(Patience),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { faults <- err })))(t)
	t.Cleanup(conn.Close)
	return conn, faults
}

// gated is a team that uses every bucket, and waits for one approval.
const gated = `
team: gated
agents:
  - {name: writer, role: Write., tools: [write_file, state_set, remember], owns: ["*.txt"], require_approval: [write_file]}
`

var gatedScript = script{"writer": {
	call("state_set", `{"key": "k", "value": 1}`), call("remember", `{"text": "a habit"}`),
	call("write_file", `{"path": "a.txt", "content": "a"}`), say("written"),
}}

func TestShippedCluster(t *testing.T) {
	ctx := begin(t)
	c := startCluster(ctx, t)

	agentConnected := connectSoon(ctx, t, c.as("agent")) // it may not make the streams
	var coordinator *baton.Client
	for range 2 {
		o := c.as("coordinator")
		o.Replicas, o.Wait = 3, true
		coordinator = connect(ctx, t, o)
		coordinate(ctx, t, coordinator)
	}
	agent := agentConnected()
	servePair(ctx, t, agent)
	serve(ctx, t, agent, gated, gatedScript)
	submitter, operator := connect(ctx, t, c.as("submitter")), connect(ctx, t, c.as("operator"))
	admin, _ := c.raw(t, "admin")
	js := Must(jetstream.New(admin))(t)
	parked := func(t *testing.T) string {
		id := Must(submitter.Submit(ctx, baton.Task{Team: "gated", Text: "write"}))(t)
		await[events.ApprovalRequested](ctx, t, submitter, id)
		return id
	}

	t.Run("every stream has three replicas", func(t *testing.T) {
		n := 0
		for info := range js.ListStreams(ctx).Info() {
			Equal(t, info.Config.Name, info.Config.Replicas, 3)
			n++
		}
		Equal(t, "ten streams, and any that were made on demand", n >= 10, true)
	})

	t.Run("a submitter submits, waits and reads", func(t *testing.T) {
		pairFinishes(ctx, t, submitter)
		Eventually(t, "the index", func() bool {
			return len(Must(submitter.Runs(ctx, baton.Filter{Team: "pair", Status: events.Completed}))(t)) == 1
		})
		Equal(t, "agents", len(Must(submitter.Agents(ctx))(t)), 3)
	})

	t.Run("large payloads and files travel", func(t *testing.T) {
		serve(ctx, t, agent, `{team: files, workspace: per_run, agents: [{name: a, role: Write., tools: [write_file]}]}`,
			script{"a": {call("write_file", `{"path": "new.txt", "content": "new"}`), say("written")}})
		task := baton.Task{Team: "files", Text: "write", State: baton.State{Plan: strings.Repeat("p", 600<<10)}}
		id := Must(submitter.Submit(ctx, task))(t)
		ends(ctx, t, submitter, id, events.Completed)
		Equal(t, "plan", Must(submitter.Status(ctx, id))(t).State.Plan, task.State.Plan)
		var patch strings.Builder
		NoError(t, submitter.Diff(ctx, id, &patch))
		Contains(t, patch.String(), "+new")
	})

	t.Run("only the operator decides", func(t *testing.T) {
		id := parked(t)
		_, approve := submitter.Approve(ctx, id, "")
		_, cancel := submitter.Cancel(ctx, id)
		for _, err := range []error{approve, cancel} {
			if !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), "this NATS user may not do that") {
				t.Errorf("the submitter got %v", err)
			}
		}
		Equal(t, "status", Must(submitter.Status(ctx, id))(t).Status, events.Waiting)
		Must(operator.Approve(ctx, id, ""))(t)
		ends(ctx, t, submitter, id, events.Completed)
		Equal(t, "shared keys", len(Must(submitter.SharedState(ctx, id))(t)), 1)
	})

	t.Run("metrics and the page have what they read", func(t *testing.T) {
		for _, user := range []*baton.Client{agent, coordinator, operator} {
			Must(user.Queues(ctx))(t)
			Must(user.Agents(ctx))(t)
			_, _, err := user.Locks(ctx)
			NoError(t, err)
		}
		Must(coordinator.Runs(ctx, baton.Filter{}))(t)
		Must(operator.Runs(ctx, baton.Filter{}))(t)
	})

	t.Run("an operator looks after runs and the store", func(t *testing.T) { operatorWorks(ctx, t, operator, parked(t)) })

	t.Run("whoever requeues work can ask its holder", func(t *testing.T) {
		holder := await[events.TurnStarted](ctx, t, submitter, parked(t)).Data.(events.TurnStarted).Holder
		for _, user := range []string{"coordinator", "operator"} {
			conn, _ := c.raw(t, user)
			Equal(t, "the answer to "+user, string(Must(conn.RequestWithContext(ctx, holder.Inbox, []byte("no claim")))(t).Data), "gone")
		}
	})

	t.Run("any refused request fails with its cause", func(t *testing.T) {
		_, queues := submitter.Queues(ctx)
		_, _, locks := submitter.Locks(ctx)
		_, files := submitter.Submit(ctx, baton.Task{Team: "pair", Text: "work", Files: filepath.Dir(file(t, "a.txt", "a"))})
		Contains(t, fmt.Sprint(files), "a task with files needs a NATS user that may write the log")
		for _, err := range []error{queues, locks} {
			if !errors.Is(err, nats.ErrPermissionViolation) {
				t.Errorf("the submitter got %v", err)
			}
		}
	})

	t.Run("a submitter cannot write the log", func(t *testing.T) { submitterCannotWrite(ctx, t, c, js, parked(t)) })

	t.Run("no daemon can remove the log", func(t *testing.T) {
		for _, user := range []string{"agent", "coordinator"} {
			conn, faults := c.raw(t, user)
			for _, verb := range []string{"DELETE", "PURGE", "UPDATE", "MSG.DELETE"} {
				violates(ctx, t, conn, faults, &nats.Msg{Subject: "$JS.API.STREAM." + verb + ".BATON_LOG"})
			}
		}
	})

	t.Run("work goes on without the log's leader", func(t *testing.T) {
		leader := Must(js.Stream(ctx, bus.LogStream))(t).CachedInfo().Cluster.Leader
		c.servers[slices.IndexFunc(c.servers, func(s *server.Server) bool { return s.Name() == leader })].Shutdown()
		pairFinishes(ctx, t, submitter)
	})
}

// operatorWorks does what users.conf promises the operator, beside a run that waits for approval.
func operatorWorks(ctx context.Context, t *testing.T, operator *baton.Client, id string) {
	fork := Must(operator.Fork(ctx, id, baton.Fork{Hop: 1}))(t)
	Must(operator.Cancel(ctx, fork))(t)
	Must(operator.Retry(ctx, fork))(t)
	Must(operator.Cancel(ctx, fork))(t)
	folder := filepath.Dir(file(t, "a.txt", "a"))
	seeded := Must(operator.SubmitAndWait(ctx, baton.Task{Team: "pair", Text: "work", Files: folder}))(t)
	NoError(t, operator.ExportFiles(ctx, seeded.ID, t.TempDir()))

	Must(operator.Save(ctx, baton.Save{Workspace: folder, Task: "work", Update: baton.Update{Summary: "begun"}}))(t)
	Equal(t, "saved handoffs", len(Must(operator.ListSaved(ctx, folder))(t)), 1)
	claims := Must(operator.NewClaims(baton.Claimant{Workspace: folder, Name: "ann"}))(t)
	Must(claims.Claim(ctx, "a.txt"))(t)
	claims.Close()

	Equal(t, "open runs", Must(operator.Replay(ctx, baton.Replay{}))(t).Open, 1)
	Equal(t, "the backup has events", Must(operator.Backup(ctx, filepath.Join(folder, "backup")))(t).Events > 0, true)
	pruned := Must(operator.Prune(ctx, baton.Prune{}))(t)
	Equal(t, "the seeded run is pruned", slices.Contains(pruned.Runs, seeded.ID), true)
}

func violates(ctx context.Context, t *testing.T, conn *nats.Conn, faults <-chan error, m *nats.Msg) {
	t.Helper()
	NoError(t, conn.PublishMsg(m))
	select {
	case err := <-faults:
		Contains(t, err.Error(), "Permissions Violation", m.Subject)
	case <-ctx.Done():
		t.Fatalf("%s was not refused", m.Subject)
	}
}

// submitterCannotWrite tries each way to the log that NATS has, on a run that waits for approval.
func submitterCannotWrite(ctx context.Context, t *testing.T, c cluster, js jetstream.JetStream, id string) {
	log := Must(js.Stream(ctx, bus.LogStream))(t)
	last := func() uint64 { return Must(log.GetLastMsgForSubject(ctx, events.BranchFilter(id, "main")))(t).Sequence }
	before := last()
	approval := events.Event{ID: "x", Time: time.Now(), Address: events.Address{Team: "gated", To: "writer", Run: id, Branch: "main"},
		Data: events.ApprovalDecided{CallID: "c3", Approved: true}}
	target, body := approval.Subject(), Must(approval.MarshalJSON())(t)

	conn, faults := c.raw(t, "submitter")
	for _, subject := range []string{
		target, approval.Notice(), "baton.worker.w", "$KV.BATON_RUNS." + id, "$KV.BATON_TEAMS.gated", "$O.BATON_OBJECTS.M.x",
		"$JS.API.CONSUMER.CREATE.BATON_TASKS.c", "$JS.API.CONSUMER.CREATE.KV_BATON_RUNS.c", "$JS.API.CONSUMER.DURABLE.CREATE.BATON_LOG.c",
		"$JS.API.CONSUMER.MSG.NEXT.BATON_TASKS.intake", "$JS.API.CONSUMER.DELETE.BATON_LOG.gated~writer", "$JS.ACK.BATON_LOG.gated~writer.1.1.1.1.0",
		"$JS.API.STREAM.CREATE.MINE", "$JS.API.STREAM.UPDATE.BATON_TASKS", "$JS.API.STREAM.PURGE.BATON_LOG", "$JS.API.STREAM.MSG.DELETE.BATON_LOG",
		"$JS.API.STREAM.SNAPSHOT.BATON_TASKS", "$JS.API.STREAM.RESTORE.BATON_LOG", "$JS.API.STREAM.MSG.GET.KV_BATON_MEMORY",
	} {
		violates(ctx, t, conn, faults, &nats.Msg{Subject: subject, Data: body})
	}

	// What it may ask is answered on a subject of its choice, but inside its own account.
	lastOfRun := fmt.Appendf(nil, `{"last_by_subj": %q}`, events.BranchFilter(id, "main"))
	for _, m := range []*nats.Msg{
		{Subject: "$JS.API.STREAM.MSG.GET.BATON_LOG", Data: lastOfRun},
		{Subject: "$JS.API.STREAM.INFO.BATON_LOG"},
		{Subject: "$JS.API.DIRECT.GET.KV_BATON_TEAMS", Data: []byte(`{"last_by_subj": "$KV.BATON_TEAMS.gated"}`)},
		{Subject: events.TaskSubject("nobody"), Data: body},
	} {
		m.Reply = target
		NoError(t, conn.PublishMsg(m))
		m.Reply = "" // the same request again is answered after the first
		Must(conn.RequestMsgWithContext(ctx, m))(t)
	}
	// The log stores in order, so what was on its way there is in before this is.
	Must(js.Publish(ctx, "baton.log.gated._."+id+".barrier", nil))(t)
	Equal(t, "the run's last event", last(), before)

	// The check can fail: within the log's account, the same reply subject does land there.
	inside, _ := c.raw(t, "coordinator")
	NoError(t, inside.PublishRequest("$JS.API.STREAM.MSG.GET.BATON_LOG", target, lastOfRun))
	Eventually(t, "the reply in the log", func() bool { return last() != before })
}
