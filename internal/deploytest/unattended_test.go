package deploytest

import (
	"fmt"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/baton"
	"example.com/baton/internal/mockmodel"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

// ordeal is what daemons that nobody attends go through. In each round a batch of events comes, and one daemon is killed.
// A turn passes to the worker that is killed next, so two rounds must be enough for a takeover: 1⅓ leases.
type ordeal struct {
	events, batch int
	round, outage time.Duration
	perSecond     int  // the model's limit
	withRate      bool // the team knows that limit
}

func TestUnattendedDaemonsFinishEveryEvent(t *testing.T) {
	t.Parallel()
	ordeal{events: 20, batch: 5, round: 2 * time.Second, outage: 2 * time.Second, perSecond: 20, withRate: true}.endure(t)
}

func TestUnattendedDaemonsAtLength(t *testing.T) {
	if os.Getenv("BATON_TEST_CHAOS") != "long" {
		t.Skip("set BATON_TEST_CHAOS to long for 500 events and an outage of three minutes")
	}
	for name, withRate := range map[string]bool{"with rate": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rejected := ordeal{events: 500, batch: 25, round: 5 * time.Second, outage: 3 * time.Minute, perSecond: 5, withRate: withRate}.endure(t)
			if withRate && rejected >= 0.02 {
				t.Error("too many calls were rejected")
			}
		})
	}
}

const unattendedTeam = `team: t
providers: {default: {base_url: %q, model: mock, context_window: 9000, rate: {%s}}}
agents: [{name: a, role: Look.}, {name: b, role: Report.}]
sources: [{name: alerts, subject: alerts.>, task: "Look into {{.}}", id: "{{.}}"}]
`

// endure checks that each event makes one completed run. It returns the share of rejected calls, those of the outage aside.
func (o ordeal) endure(t *testing.T) float64 {
	model := &scarceModel{perSecond: o.perSecond, failsAfter: o.events / 2, outage: o.outage}
	sh, address, rate := newShell(t), startWith(t, "").ClientURL(), ""
	if o.withRate {
		rate = fmt.Sprint("requests_per_minute: ", 60*o.perSecond)
	}
	sh.env = []string{"HOME=" + t.TempDir(), "NATS_URL=" + address}
	sh.write("baton.yaml", fmt.Sprintf(unattendedTeam, mockmodel.Start(t, mockmodel.Options{Reply: model.reply}).URL, rate))
	coordinator, worker := []string{"coordinatord", "--config", "baton.yaml", "--http", "off"}, []string{"agentd", "--lease", "2s"}
	commands := [][]string{coordinator, worker, coordinator, worker}
	var daemons []process
	for _, argv := range commands {
		daemons = append(daemons, sh.daemon(argv...))
	}
	c, sender := connect(sh.ctx, t, baton.Options{URL: address}), Must(nats.Connect(address))(t)
	defer sender.Close()
	count := func(status events.Stage) int { return len(Must(c.Runs(sh.ctx, baton.Filter{Status: status}))(t)) }

	began, kills := time.Now(), 0
	for ; count(events.Completed)+count(events.Failed) < o.events; kills++ {
		for n := kills * o.batch; n < min(o.events, (kills+1)*o.batch); n++ {
			for range 2 { // as a sender does that is not sure
				NoError(t, sender.Publish("alerts.disk", fmt.Append(nil, "host", n)))
			}
		}
		time.Sleep(o.round / 2)
		victim := kills % len(daemons)
		daemons[victim].crash()
		time.Sleep(o.round / 2)
		daemons[victim] = sh.daemon(commands[victim]...)
	}
	Equal(t, "runs", count(""), o.events)
	Equal(t, "completed runs", count(events.Completed), o.events)

	model.mu.Lock()
	defer model.mu.Unlock()
	Equal(t, "the outage was met", model.unavailable > 0, true)
	share := float64(model.rejected) / float64(model.rejected+len(model.answered))
	t.Logf("%d runs completed in %.0f s, with %d kills. Calls: %d answered, %d rejected (%.1f%%), %d during the outage",
		o.events, time.Since(began).Seconds(), kills, len(model.answered), model.rejected, 100*share, model.unavailable)
	return share
}

// scarceModel answers so many calls in any second, and never says when to come back. After some answers it is down for a while.
type scarceModel struct {
	perSecond, failsAfter int
	outage                time.Duration

	mu                    sync.Mutex
	answered              []time.Time
	rejected, unavailable int
}

func (m *scarceModel) reply(mockmodel.Request) mockmodel.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := len(m.answered)
	switch {
	case n == m.failsAfter && time.Since(m.answered[n-1]) < m.outage:
		m.unavailable++
		return mockmodel.Fail(http.StatusServiceUnavailable, "", "Overloaded.")
	case n >= m.perSecond && time.Since(m.answered[n-m.perSecond]) < time.Second:
		m.rejected++
		return mockmodel.Fail(http.StatusTooManyRequests, "rate_limit_exceeded", "Slow down.")
	}
	m.answered = append(m.answered, time.Now())
	reply := mockmodel.Say("Done.")
	reply.Pace = func(int) bool { // so that kills fall within calls
		time.Sleep(50 * time.Millisecond)
		return true
	}
	return reply
}
