package source_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/bus"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

const secret = "It's a Secret to Everybody"

func TestMain(m *testing.M) {
	_ = os.Setenv("TEST_HOOK_SECRET", secret)
	goleak.VerifyTestMain(m)
}

// coordinate serves the sources of a team, which has no worker.
func coordinate(r *Rig, name, sources string) (stop func()) {
	t := Must(team.Parse([]byte("team: " + name + "\nagents: [{name: a, role: A.}]\nsources:\n" + sources)))(r.T)
	return r.Daemon(func(ctx context.Context, ready func()) error {
		return r.Coordinate(ctx, baton.Coordinator{Teams: []baton.Team{t}, Ready: ready})
	})
}

func publish(r *Rig, b *bus.Bus, subject string, bodies ...string) {
	for _, body := range bodies {
		NoError(r.T, b.Conn.Publish(subject, []byte(body)))
	}
	NoError(r.T, b.Conn.Flush())
}

// tasks waits for a team to have n runs, and returns their tasks or errors in order.
func tasks(r *Rig, teamName string, n int) string {
	var runs []baton.Status
	Eventually(r.T, fmt.Sprint(n, " runs"), func() bool {
		runs = Must(r.Runs(r.Ctx, baton.Filter{Team: teamName}))(r.T)
		return len(runs) >= n
	})
	var titles []string
	for _, s := range runs {
		titles = append(titles, s.Title+s.Error)
	}
	slices.Sort(titles)
	return strings.Join(titles, ", ")
}

func awaitHeld(r *Rig, b *bus.Bus, stream string, n uint64) {
	Eventually(r.T, fmt.Sprint(n, " messages in ", stream), func() bool { return Must(b.StreamInfo(r.Ctx, stream))(r.T).State.Msgs == n })
}

func TestEachMessageIsOneRunWhoeverIsUp(t *testing.T) {
	r := NewBareRig(t)
	const alerts = `- {name: alerts, subject: alerts.>, when: {severity: page}, task: "{{.n}}"}`
	b := Underneath(r)
	coordinate(r, "t", alerts)()
	var want []string
	send := func(from int) {
		for n := from; n < from+20; n++ {
			publish(r, b, "alerts.db", fmt.Sprintf(`{"severity": "page", "n": %d}`, n), `{"severity": "info", "n": 0}`)
			want = append(want, fmt.Sprint(n))
		}
	}
	send(10)
	stop := coordinate(r, "t", alerts)
	coordinate(r, "t", alerts)
	send(30)
	stop()
	send(50)
	publish(r, b, "alerts.db", `{"severity": "page", "n": 69}`, `{"severity": "page"}`)
	want = append(want, "69", `{{.n}}task rejected: source alerts: task: the payload has no field .n; its keys are ["severity"]`)
	tasks(r, "t", len(want))
	awaitHeld(r, b, "BATON_EVENTS", 0)
	Equal(t, "runs", tasks(r, "t", len(want)), strings.Join(want, ", "))
}

func TestSourcesShareSubjectsAndLeaveRequestsAlone(t *testing.T) {
	r := NewBareRig(t)
	b := Underneath(r)
	coordinate(r, "t", `- {name: db, subject: alerts.db, task: "db {{.}}"}`)
	coordinate(r, "u", `- {name: all, subject: alerts.>, task: "{{subject}} {{.}}"}`)
	Must(b.Conn.Subscribe("alerts.db", func(m *nats.Msg) {
		Eventually(t, "the request is stored", func() bool { return Must(b.StreamInfo(r.Ctx, "BATON_EVENTS"))(t).State.LastSeq > 0 })
		_ = m.Respond([]byte("the service"))
	}))(t)
	Equal(t, "who answers", string(Must(b.Conn.RequestWithContext(r.Ctx, "alerts.db", []byte("down")))(t).Data), "the service")
	publish(r, b, "alerts.web", "slow")
	Equal(t, "of one team", tasks(r, "t", 1), "db down")
	Equal(t, "of the other", tasks(r, "u", 2), "alerts.db down, alerts.web slow")
}

func TestTheUsersOwnStreamsAreReadAndLeftAsTheyAre(t *testing.T) {
	r := NewBareRig(t)
	b := Underneath(r)
	Must(b.JS.CreateStream(r.Ctx, jetstream.StreamConfig{Name: "PAID", Subjects: []string{"orders.paid"}}))(t)
	Must(b.JS.CreateStream(r.Ctx, jetstream.StreamConfig{Name: "JOBS", Subjects: []string{"orders.new"}, Retention: jetstream.WorkQueuePolicy}))(t)
	send := func(subject, body string) { Must(b.JS.Publish(r.Ctx, subject, []byte(body)))(t) }
	send("orders.paid", "history")
	send("orders.new", "queued")
	const orders = `- {name: orders, subject: orders.*, task: "{{.}}"}`
	coordinate(r, "t", orders)()
	send("orders.paid", "meanwhile")
	coordinate(r, "t", orders)
	Equal(t, "runs", tasks(r, "t", 2), "meanwhile, queued")
	awaitHeld(r, b, "PAID", 2)
}

func TestOneTeamsEndStartsAnother(t *testing.T) {
	r := NewBareRig(t)
	coordinate(r, "t", "")
	coordinate(r, "review", `- {name: after, subject: baton.log.t._done.>, when: {type: baton.run.cancelled}, task: "Why {{.data.title}}?"}`)
	Must(r.Cancel(r.Ctx, r.Send("this")))(t)
	Equal(t, "runs", tasks(r, "review", 1), "Why this?")
}

func TestTheRateHoldsAcrossCoordinatorsAndLosesNothing(t *testing.T) {
	r := NewBareRig(t)
	b := Underneath(r)
	const source = `- {name: s, subject: in, task: "{{.}}", id: "{{.}}", constraints: ["Mind {{.}}"], runs_per_minute: `
	stops := []func(){coordinate(r, "t", source+"3}"), coordinate(r, "t", source+"3}")}
	publish(r, b, "in", "a")
	first := AwaitNth[events.Handoff](r, "t-s-a", 1)
	Equal(t, "constraints", fmt.Sprint(first.State.Constraints, first.Progress.Fixed), "[Mind a] 1")
	publish(r, b, "in", "a", "a", "a", "b", "c", "d", "e", "f")
	Eventually(t, "both coordinators wait with an event", func() bool {
		info := Must(b.JS.Consumer(r.Ctx, "BATON_EVENTS", "t~_source-s"))(t).CachedInfo()
		return info.NumAckPending == 2 && info.NumPending == 1
	})
	Equal(t, "runs at the rate", strings.Count(tasks(r, "t", 3), ",")+1, 3)
	for _, stop := range stops {
		stop()
	}
	coordinate(r, "t", source+"6}")
	Equal(t, "runs at a higher rate", tasks(r, "t", 6), "a, b, c, d, e, f")
}

func TestEachTickIsOneRun(t *testing.T) {
	r := NewBareRig(t)
	const source = `- {name: s, schedule: "@every 1s", timezone: Asia/Tokyo, task: "{{.time}}"}`
	coordinate(r, "t", source)
	coordinate(r, "t", source)
	ticks := strings.Split(tasks(r, "t", 2), ", ")
	Equal(t, "distinct ticks", len(slices.Compact(slices.Clone(ticks))), len(ticks))
	Contains(t, ticks[0], "+09:00")
}

func TestOneRunStandsForTheMissedTicksOfAnUnchangedSchedule(t *testing.T) {
	r := NewBareRig(t)
	const sources = `
- {name: changed, schedule: "0 0 1 1 *", task: "changed {{.date}}"}
- {name: fresh, schedule: "0 0 1 1 *", task: "fresh {{.date}}"}
- {name: kept, schedule: "0 0 1 1 *", task: "kept {{.date}}"}`
	coordinate(r, "t", sources)()
	records := Underneath(r).KV.Bucket("BATON_SOURCES")
	NoError(t, records.Put(r.Ctx, "tick.t.kept", []byte(`{"schedule": "0 0 1 1 * in UTC", "until": "2020-06-01T00:00:00Z"}`)))
	NoError(t, records.Put(r.Ctx, "tick.t.changed", []byte(`{"schedule": "0 0 2 1 * in UTC", "until": "2020-06-01T00:00:00Z"}`)))
	coordinate(r, "t", sources)
	coordinate(r, "t", sources)
	Equal(t, "runs", tasks(r, "t", 1), fmt.Sprintf("kept %d-01-01", time.Now().UTC().Year()))
}

func TestWebhooks(t *testing.T) {
	r := NewBareRig(t)
	stop := coordinate(r, "t", `- {name: issues, webhook: true, secret_env: TEST_HOOK_SECRET, when: {action: [opened, null]}, task: "Triage: {{.title}}"}`)
	post := func(path, body string, headers ...string) string {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(body))
		request, answer := httptest.NewRequestWithContext(r.Ctx, http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		r.Webhooks().ServeHTTP(answer, request)
		return fmt.Sprint(answer.Code, " ", answer.Body)
	}
	const path, delivery, signature = "/hooks/t/issues", "X-GitHub-Delivery", "X-Hub-Signature-256"
	for range 2 {
		Contains(t, post(path, `{"title": "a"}`, delivery, "d1"), `202 {"id":"t-issues-d1"}`)
		Contains(t, post("/hooks/T/Issues/", `{"title": "b"}`), "202")
	}
	Contains(t, post(path, `{"title": "a"}`, delivery, "d2"), "202")
	Contains(t, post(path, "payload="+url.QueryEscape(`{"title": "c & d"}`), "Content-Type", "application/x-www-form-urlencoded"), "202")
	Contains(t, post(path, `{"title": "`+secret+`"}`, delivery, "leak"), "202")
	Contains(t, post(path, `{"action": "closed"}`), `200 {"ignored":"passed over: action is \"closed\"`)
	Contains(t, post(path, `{}`, "X-GitHub-Event", "ping"), "200")
	for _, wrong := range []string{"", "sha256=", "sha256=zz", "sha256=" + strings.Repeat("0", 64)} {
		Contains(t, post(path, `{"title": "unsigned"}`, signature, wrong), "401")
	}
	Contains(t, post("/hooks/t/other", `{}`), "404")
	Contains(t, post(path, strings.Repeat(" ", 8<<20+1)), "413")
	Contains(t, post(path, `{}`, delivery, "d3"), "202", "no field .title")

	Contains(t, AwaitNth[events.RunEnded](r, "t-issues-d3", 1).Error, "no field .title")
	Contains(t, AwaitNth[events.RunEnded](r, "t-issues-leak", 1).Error, "holds a secret")
	all := tasks(r, "t", 6)
	Contains(t, all, "Triage: a, Triage: a, Triage: b, Triage: c & d, ")
	Lacks(t, all, secret, "unsigned")
	stop()
	Contains(t, post(path, `{"title": "late"}`), "404")
}

func TestATeamWhoseSourceIsRefusedIsNotRegistered(t *testing.T) {
	r := NewBareRig(t)
	coordinate(r, "t", `- {name: alerts, subject: alerts.>, task: Go}`)
	jobs := Must(Underneath(r).JS.CreateStream(r.Ctx, jetstream.StreamConfig{Name: "JOBS", Subjects: []string{"jobs.>"}, Retention: jetstream.WorkQueuePolicy}))(t)
	Must(jobs.CreateConsumer(r.Ctx, jetstream.ConsumerConfig{Durable: "theirs"}))(t)

	changed := Must(team.Parse([]byte("team: t\nagents: [{name: b, role: B.}]\nsources: [{name: jobs, subject: jobs.a, task: Go}]")))(t)
	err := r.Coordinate(r.Ctx, baton.Coordinator{Teams: []baton.Team{changed}})
	Contains(t, fmt.Sprint(err), "the stream JOBS is a work queue", "another has jobs.a already")

	publish(r, Underneath(r), "alerts.db", "down")
	tasks(r, "t", 1)
	Equal(t, "the run's agent", Must(r.Runs(r.Ctx, baton.Filter{Team: "t"}))(t)[0].Agent, "a")
}
