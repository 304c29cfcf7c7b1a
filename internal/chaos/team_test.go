//go:build linux

package chaos

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"syscall"
	"time"

	"example.com/baton"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
	"example.com/baton/pkg/tools"
)

const (
	teamName = "chaos"
	lease    = 2 * time.Second
	// hotFiles is how many files the branches of all runs compete for.
	hotFiles = 8
	// repliesPerRun is what the script below takes: two for the planner, and two for each branch.
	repliesPerRun = 6
	// A task that ends in one of these words kills every worker that tries it.
	poisonTool, poisonModel = "poison-tool", "poison-model"
)

// The errors trigger is off, since each call that a fault cuts off counts as an error.
const teamFile = `
team: chaos
triggers: {errors: 0}
agents:
  - {name: planner, role: Plan., tools: [effect, crash], fan_out: [builder], handoffs: [closer]}
  - {name: builder, role: Build., tools: [effect, append_file, state_append], handoffs: []}
  - {name: closer, role: Close., handoffs: []}
`

// newWorker serves a team whose runs use models, tools, a fan-out, leases, shared state and a function agent.
// A task's text is its run's id.
func newWorker(book ledger) baton.Worker {
	t, err := team.Parse([]byte(teamFile))
	if err != nil {
		panic(err)
	}
	t.Agents[2].Func = func(_ context.Context, s baton.State) (baton.Update, error) {
		return baton.Update{Summary: "closed " + s.Task}, nil
	}
	effect := tools.New("effect", "Do what must not be done twice.", func(ctx context.Context, _ struct{}) (string, error) {
		time.Sleep(10 * time.Millisecond) // leaves room for a fault on either side of the effect
		book.note(entry{Kind: effected, ID: tools.CallID(ctx)})
		time.Sleep(10 * time.Millisecond)
		return receipt(tools.CallID(ctx)), nil
	})
	crash := tools.New("crash", "Kill the worker.", func(ctx context.Context, _ struct{}) (string, error) {
		id, _, _ := strings.Cut(tools.CallID(ctx), "/")
		return "", die(book, id)
	})
	model := provider.Func(func(_ context.Context, r provider.Request) (provider.Reply, error) {
		id, _, _ := strings.Cut(r.Origin.Task, " ")
		book.note(entry{Kind: asked, ID: id})
		if strings.HasSuffix(id, poisonModel) {
			return provider.Reply{}, die(book, id)
		}
		time.Sleep(10 * time.Millisecond)
		return script(id, r.Origin), nil
	})
	return baton.Worker{Team: t, Tools: []*tools.Tool{effect, crash}, Providers: map[string]provider.Provider{"default": model}, Lease: lease}
}

func die(book ledger, id string) error {
	book.note(entry{Kind: poisoned, ID: id})
	return syscall.Kill(os.Getpid(), syscall.SIGKILL)
}

func script(id string, o provider.Origin) provider.Reply {
	switch {
	case strings.HasSuffix(id, poisonTool):
		return calls("crash", `{}`)
	case o.Agent == "planner" && o.Replies == 0:
		return calls("effect", `{}`)
	case o.Agent == "planner":
		branch := func(n uint32) string {
			path := fmt.Sprintf("hot/%d.txt", (hash(id)+n)%hotFiles)
			return fmt.Sprintf(`{"agent":"builder","task":"%s %s","owns":[%q]}`, id, path, path)
		}
		return calls("fan_out", fmt.Sprintf(`{"branches":[%s,%s],"then":"closer"}`, branch(0), branch(1)))
	case o.Replies == 0:
		_, path, _ := strings.Cut(o.Task, " ")
		write := func(word string) string { return fmt.Sprintf(`{"path":%q,"content":"%s %s\n"}`, path, id, word) }
		return calls("append_file", write("begin"), "effect", `{}`,
			"state_append", fmt.Sprintf(`{"key":"built","value":%q}`, path), "append_file", write("end"))
	}
	return provider.Reply{Content: "built"}
}

// calls is a reply with calls, given as name and arguments in turn.
func calls(pairs ...string) (r provider.Reply) {
	for i := 0; i < len(pairs); i += 2 {
		r.Calls = append(r.Calls, provider.Call{ID: fmt.Sprint("id", i), Name: pairs[i], Arguments: pairs[i+1]})
	}
	return r
}

// receipt is the result of an effect. One in twenty is large enough to go to the object store in several chunks.
func receipt(callID string) string {
	if line := "done " + callID + "\n"; hash(callID)%20 == 0 {
		return strings.Repeat(line, 700<<10/len(line))
	}
	return "done " + callID
}

func hash(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }
