package deploytest

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/logger"
	"github.com/rs/zerolog"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// violations counts what a server logs of refused subjects for pieces.
type violations struct {
	*logger.Logger
	count atomic.Int32
}

func (v *violations) Errorf(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); strings.Contains(line, "Violation") && strings.Contains(line, "baton.live.") {
		v.count.Add(1)
	}
}

func TestPiecesNeedTheirRightsButRunsDoNot(t *testing.T) {
	shipped := regexp.MustCompile(`\$[A-Z]+_PASSWORD`).ReplaceAllString(shippedText(t, "configs/nats/users.conf"), "shared-4-all")
	without := regexp.MustCompile(`, "baton\.live\.>"|.*\{stream: .*baton\.live.*`).ReplaceAllString(shipped, "")
	for name, c := range map[string]struct {
		users, want        string
		refusals, warnings int32
	}{"as shipped": {shipped, "aaa", 0, 0}, "without the subject": {without, "", 2, 1}} {
		t.Run(name, func(t *testing.T) {
			ctx := begin(t)
			s := startWith(t, "%s", c.users)
			refused := &violations{Logger: logger.NewFileLogger(file(t, "log", ""), false, false, false, false)}
			s.SetLogger(refused, false, false)
			var warnings atomic.Int32
			log := zerolog.New(t.Output()).Level(zerolog.WarnLevel).Hook(zerolog.HookFunc(func(*zerolog.Event, zerolog.Level, string) { warnings.Add(1) }))
			as := func(user string) *baton.Client {
				return connect(ctx, t, baton.Options{URL: fmt.Sprintf("nats://%s:shared-4-all@%s", user, s.Addr()), Logger: &log})
			}
			coordinate(ctx, t, as("coordinator"))
			agent, submitter, followed := as("agent"), as("submitter"), make(chan struct{}, 1)
			model := provider.Func(func(_ context.Context, in provider.Request) (provider.Reply, error) {
				<-followed
				in.Stream(provider.Delta{Kind: provider.TextDelta, Text: "a"})
				return say("a"), nil
			})
			daemon(ctx, t, func(ctx context.Context, ready func()) error {
				return agent.Serve(ctx, baton.Worker{Team: Must(team.Parse([]byte(`{team: t, agents: [{name: a, role: Work.}]}`)))(t),
					Providers: map[string]provider.Provider{"default": model}, Workspace: t.TempDir(), Ready: ready})
			})
			got := ""
			for range 3 {
				id, first := Must(submitter.Submit(ctx, baton.Task{Team: "t", Text: "work"}))(t), true
				NoError(t, submitter.FollowLive(ctx, id, func(baton.Event) bool {
					if first {
						first = false
						followed <- struct{}{}
					}
					return true
				}, func(p baton.Piece) { got += p.Text }))
			}
			Equal(t, "the pieces", got, c.want)
			Equal(t, "refusals in the server's log", refused.count.Load(), c.refusals)
			Equal(t, "warnings", warnings.Load(), c.warnings)
		})
	}
}
