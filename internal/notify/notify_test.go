package notify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.uber.org/goleak"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/bus"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

const (
	signingSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSx"
	urlToken      = "Zq81xTn40pLw72KdYv93RbHs"
)

func TestMain(m *testing.M) {
	// Neither name looks like a secret's.
	os.Setenv("HOOK_SIGNING", signingSecret)
	os.Setenv("HOOK_PATH", "hooks/"+urlToken)
	goleak.VerifyTestMain(m)
}

// hook is a receiver that answers with status, or never if that is 0.
type hook struct {
	url    string
	status atomic.Int32
	posts  chan post
}

type post struct {
	header http.Header
	body   []byte
	status int
}

func newHook(t *testing.T, status int32) *hook {
	h := &hook{posts: make(chan post, 1000)}
	h.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status := int(h.status.Load())
		h.posts <- post{r.Header, body, status}
		if status == 0 {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Location", "/elsewhere")
		http.Error(w, r.URL.Path, status)
	}))
	t.Cleanup(server.Close)
	h.url = server.URL + "/${HOOK_PATH}"
	return h
}

func (h *hook) next(r *Rig) post {
	r.T.Helper()
	select {
	case p := <-h.posts:
		return p
	case <-r.Ctx.Done():
		r.T.Fatal("no notice came")
		return post{}
	}
}

type cloudEvent struct {
	ID, Type, Run string
	Data          struct {
		events.Status
		Text string
	}
}

func (p post) event(t *testing.T) (e cloudEvent) {
	t.Helper()
	NoError(t, json.Unmarshal(p.body, &e))
	return e
}

// worker has one agent, which does as the task says and otherwise finishes.
func worker(t *testing.T, notify string, args ...any) baton.Worker {
	return NewWorker(t, `
sandbox: "off"
agents: [{name: a, role: A., tools: [write_file, run_command], require_approval: [write_file]}]
limits: {max_steps: 2}
triggers: {context: 0}
notify: [`+fmt.Sprintf(notify, args...)+`]`, ByTask(map[string][]provider.Reply{
		"write":  {CallWrite("a.txt", "a")},
		"large":  {CallWrite("a.txt", strings.Repeat("line\n", 60_000))},
		"quote":  {Call("run_command", `{"command":"true","baton.approval.requested":1}`)},
		"env":    {Call("run_command", `{"command":"echo \"[$HOOK_PATH$HOOK_SIGNING]\"; cat url.txt"}`)},
		"circle": {Call("note", `{"notes":["1"]}`), Call("note", `{"notes":["2"]}`), Call("note", `{"notes":["3"]}`)},
	}))
}

func coordinate(r *Rig, c *baton.Client, t baton.Team) (stop func()) {
	return r.Daemon(func(ctx context.Context, ready func()) error {
		return c.Coordinate(ctx, baton.Coordinator{Teams: []baton.Team{t}, Ready: ready})
	})
}

// awaitSent waits until every queue of notices is empty.
func awaitSent(r *Rig) {
	log := Must(Underneath(r).JS.Stream(r.Ctx, bus.LogStream))(r.T)
	Eventually(r.T, "all notices are sent", func() bool {
		open, queues := 0, log.ListConsumers(r.Ctx)
		for q := range queues.Info() {
			if strings.Contains(q.Name, "_notify") {
				open += q.NumAckPending + int(q.NumPending)
			}
		}
		return open == 0 && queues.Err() == nil
	})
}

func TestAWaitAndAnEndAreToldAndSigned(t *testing.T) {
	r, h := NewRig(t), newHook(t, 200)
	r.StartWorker(worker(t, `{url: %q, secret_env: HOOK_SIGNING}`, h.url))
	for _, task := range []string{"write", "large"} {
		id := r.Send(task)
		p := h.next(r)
		NoError(t, Must(webhooks.NewWebhook(signingSecret))(t).Verify(p.body, p.header))
		Equal(t, "the content type", p.header.Get("Content-Type"), "application/cloudevents+json")
		wait := p.event(t)
		Equal(t, "the notice", wait.Type+" "+wait.Run+" "+wait.Data.Title, "baton.run.waiting "+id+" "+task)
		Equal(t, "the id", p.header.Get("Webhook-Id"), wait.ID)
		call := wait.Data.Approvals[0].ID
		Contains(t, wait.Data.Text, "a wants to call write_file", "a.txt", "baton approve "+id+" "+call+"\n")

		Must(r.Approve(r.Ctx, id, call))(t)
		var end baton.Event
		NoError(t, json.Unmarshal(h.next(r).body, &end))
		Equal(t, "the output", end.Data.(events.RunEnded).Output, "done with "+task)
	}
}

func TestAReceiverGetsOnlyItsStagesAndNoHistory(t *testing.T) {
	r, ends, waits := NewRig(t), newHook(t, 200), newHook(t, 204)
	r.StartWorker(worker(t, ""))
	r.Ends(r.Send("circle"), events.Failed)
	earlier := r.Send("write")
	AwaitNth[events.ApprovalRequested](r, earlier, 1)

	coordinate(r, r.Client, worker(t, `{url: %q, on: [failed, cancelled], format: text}, {url: %q, on: waiting}`, ends.url, waits.url).Team)
	r.Ends(r.Send("quote"), events.Completed)
	failed := r.Send("circle")
	Contains(t, string(ends.next(r).body), "Run "+failed+" of team t has failed: circle\nCause: ", "baton retry "+failed)
	Must(r.Cancel(r.Ctx, earlier))(t)
	Contains(t, string(ends.next(r).body), "Run "+earlier+" of team t was cancelled: write\nCause: cancelled by request")
	awaitSent(r)
	Equal(t, "further notices", len(ends.posts)+len(waits.posts), 0)
}

func TestANoticeIsRepeatedUntilItIsTakenAlsoAfterARestart(t *testing.T) {
	r, h := NewRig(t), newHook(t, http.StatusFound)
	r.StartWorker(worker(t, ""))
	logFile := Must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	defer logFile.Close()
	daemon := Must(baton.Connect(r.Ctx, baton.Options{DataDir: r.DataDir, Logger: new(zerolog.New(logFile))}))(t)
	t.Cleanup(daemon.Close)
	notifying := worker(t, `{url: %q}`, h.url).Team
	stop := coordinate(r, daemon, notifying)

	before := r.Send("one")
	first := h.next(r)
	h.status.Store(http.StatusServiceUnavailable)
	Equal(t, "the repeat", string(h.next(r).body), string(first.body))
	stop()
	logged := string(Must(os.ReadFile(logFile.Name()))(t))
	Contains(t, logged, "the receiver answered 302 Found", before)
	Lacks(t, logged, urlToken)

	meanwhile := r.Send("two")
	r.Ends(meanwhile, events.Completed)
	h.status.Store(http.StatusOK)
	coordinate(r, r.Client, notifying)
	taken := map[string]string{}
	for len(taken) < 2 {
		if p := h.next(r); p.status == http.StatusOK {
			taken[p.event(t).Run] = p.header.Get("Webhook-Id")
		}
	}
	Equal(t, "the id after the restart", taken[before], first.event(t).ID)
	Equal(t, "the run that ended meanwhile is told of", taken[meanwhile] != "", true)
}

func TestOneOfSeveralDaemonsSends(t *testing.T) {
	const runs = 20
	r, h := NewBareRig(t), newHook(t, 200)
	r.StartWorker(worker(t, `{url: %q}`, h.url))
	coordinate(r, r.Connect(), worker(t, `{url: %q}`, h.url).Team)
	coordinate(r, r.Connect(), worker(t, `{url: %q, on: failed}`, h.url).Team)
	for range runs {
		r.Send("go")
	}
	told := map[string]bool{}
	for range runs {
		told[h.next(r).event(t).Run] = true
	}
	awaitSent(r)
	Equal(t, "runs told of", len(told), runs)
	Equal(t, "repeats", len(h.posts), 0)
}

func TestADeadReceiverHoldsUpNothing(t *testing.T) {
	r, silent, live := NewRig(t), newHook(t, 0), newHook(t, 200)
	w := worker(t, `{url: %q}, {url: %q}`, silent.url, live.url)
	stop := r.StartWorker(w)
	for range 3 {
		id := r.Send("go")
		r.Ends(id, events.Completed)
		Equal(t, "the run", live.next(r).event(t).Run, id)
		Equal(t, "the run", silent.next(r).event(t).Run, id)
	}
	stop()

	silent.status.Store(200)
	r.StartWorker(w)
	awaitSent(r)
	Equal(t, "notices that were cut off, and sent again", len(silent.posts), 3)
}

func TestCommandsAndEventsGetNeitherSecretNorURL(t *testing.T) {
	r, h := NewRig(t), newHook(t, 200)
	w := worker(t, `{url: %q, secret_env: HOOK_SIGNING}`, h.url)
	r.Write("url.txt", w.Team.Notify[0].URL+" "+signingSecret)
	r.StartWorker(w)
	id := r.Send("env")
	r.Ends(id, events.Completed)
	history := HistoryText(r, id)
	Contains(t, history, `[]\n[redacted] [redacted]`)
	Lacks(t, history, urlToken, signingSecret)
}

func TestAMissingSecretIsRefused(t *testing.T) {
	r := NewBareRig(t)
	err := r.Serve(r.Ctx, worker(t, `{url: %q, secret_env: HOOK_NEVER_SET}`, newHook(t, 200).url))
	Contains(t, fmt.Sprint(err), "the variable HOOK_NEVER_SET is not set")
	Lacks(t, fmt.Sprint(err), urlToken)
}
