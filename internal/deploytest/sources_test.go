package deploytest

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func TestSourcesNeedTheirRightsButCloudEventsDoNot(t *testing.T) {
	shipped := regexp.MustCompile(`\$[A-Z]+_PASSWORD`).ReplaceAllString(shippedText(t, "configs/nats/users.conf"), "shared-4-all")
	without := regexp.MustCompile(`"\$KV\.BATON_S(EEN|OURCES)\.>", `).ReplaceAllString(shipped, "")
	crew := Must(team.Parse([]byte(`{team: t, agents: [{name: a, role: A.}], sources: [{name: s, subject: in, task: Go, id: "{{.}}"}]}`)))(t)
	for name, users := range map[string]string{"as shipped": shipped, "without the buckets": without} {
		t.Run(name, func(t *testing.T) {
			ctx := begin(t)
			address := startWith(t, "%s", users).ClientURL()
			as := func(user string) string { return strings.Replace(address, "//", "//"+user+":shared-4-all@", 1) }
			c := connect(ctx, t, baton.Options{URL: as("coordinator")})
			admin := Must(nats.Connect(as("admin")))(t)
			defer admin.Close()
			if users == shipped {
				daemon(ctx, t, func(ctx context.Context, ready func()) error {
					return c.Coordinate(ctx, baton.Coordinator{Teams: []baton.Team{crew}, Ready: ready})
				})
				NoError(t, admin.Publish("in", []byte("one")))
				await[events.Handoff](ctx, t, c, "t-s-one")
			} else {
				Contains(t, fmt.Sprint(c.Coordinate(ctx, baton.Coordinator{Teams: []baton.Team{crew}})), "may not publish to $KV.BATON_SOURCES")
				coordinate(ctx, t, c)
			}
			submitter, js := connect(ctx, t, baton.Options{URL: as("submitter")}), Must(jetstream.New(admin))(t)
			send := func() string {
				ack := Must(js.Publish(ctx, "baton.task.nobody", []byte(`{"specversion": "1.0", "source": "s", "id": "1", "data": "Go"}`)))(t)
				return ends(ctx, t, submitter, fmt.Sprint("t", ack.Sequence), events.Failed).ID
			}
			first := send()
			Equal(t, "a repeat is the same run", send() == first, users == shipped)
		})
	}
}
