//go:build unix

package deploytest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func TestDaemonsReloadOnHangup(t *testing.T) {
	t.Parallel()
	address, sh := startWith(t, "").ClientURL(), newShell(t)
	notices := make(chan string, 16)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { notices <- r.URL.Path }))
	defer receiver.Close()
	edition := func(name string) string {
		return fmt.Sprintf(`{team: t, providers: {default: {type: echo}}, agents: [{name: %s, role: Work.}],
			sources: [{name: s, subject: in, task: "For %[1]s", id: "{{.}}"}], notify: [{url: "%s/%[1]s"}]}`, name, receiver.URL)
	}
	sh.write("baton.yaml", edition("old"))
	daemons := []process{
		sh.daemon("coordinatord", "--config", "baton.yaml", "--nats", address, "--http", "off"),
		sh.daemon("agentd", "--nats", address),
	}
	hangUp := func(answer string) {
		for _, d := range daemons {
			NoError(t, d.Signal(syscall.SIGHUP))
			Eventually(t, answer, func() bool { return strings.Contains(d.said(), `"message":"`+answer) })
		}
	}
	ctx := Patient(t)
	c, conn := connect(ctx, t, baton.Options{URL: address}), Must(nats.Connect(address))(t)
	defer conn.Close()
	servedBy := func(id, name string) {
		NoError(t, conn.Publish("in", []byte(id)))
		end := await[events.RunEnded](ctx, t, c, "t-s-"+id)
		Equal(t, "who ended it", end.Agent+": "+end.Data.(events.RunEnded).Title, name+": For "+name)
		Equal(t, "who was told", <-notices, "/"+name)
		Contains(t, sh.run("baton", "agents", "--nats", address), name, "TEAM VERSION", end.TeamVersion)
		Equal(t, "the length of the turn's version", len(end.TeamVersion), 8)
	}

	sh.write("baton.yaml", "{team: t, agents: [{name: new}], tols: []}")
	hangUp("not reloaded")
	servedBy("one", "old")
	sh.write("baton.yaml", strings.Replace(edition("new"), "subject: in", "webhook: true, secret_env: BATON_NO_SUCH_SECRET", 1))
	NoError(t, daemons[0].Signal(syscall.SIGHUP))
	Eventually(t, "the check of sources", func() bool { return strings.Contains(daemons[0].said(), "BATON_NO_SUCH_SECRET is not set") })
	servedBy("again", "old")
	sh.write("baton.yaml", edition("new"))
	hangUp("reloaded")
	servedBy("two", "new")
}

func TestRetainNeedsTheRightToPurge(t *testing.T) {
	ctx := begin(t)
	users := regexp.MustCompile(`\$[A-Z]+_PASSWORD`).ReplaceAllString(shippedText(t, "configs/nats/users.conf"), "shared-4-all")
	coordinator := func(users string) *baton.Client {
		return connect(ctx, t, baton.Options{URL: strings.Replace(startWith(t, "%s", users).ClientURL(), "//", "//coordinator:shared-4-all@", 1)})
	}
	Contains(t, fmt.Sprint(coordinator(users).Coordinate(ctx, baton.Coordinator{Retain: 1})), "must be able to prune", "PURGE.BATON_LOG")

	c := coordinator(strings.Replace(users, "# For --retain, add:", "", 1))
	NoError(t, c.Register(ctx, baton.Team{Name: "t", Agents: []baton.Agent{{Name: "a", External: true}}}))
	stop := coordinate(ctx, t, c)
	id := Must(c.Submit(ctx, baton.Task{Team: "t", Text: "work"}))(t)
	await[events.Handoff](ctx, t, c, id)
	Must(c.Cancel(ctx, id))(t)
	stop()
	Equal(t, "pruned", len(Must(c.Prune(ctx, baton.Prune{}))(t).Runs), 1)
}
