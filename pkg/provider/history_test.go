package provider_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"example.com/baton/internal/mockmodel"
	"example.com/baton/pkg/provider"
)

func randomHistory(random *rand.Rand) []provider.Message {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	messages := make([]provider.Message, random.IntN(9))
	for i := range messages {
		m := &messages[i]
		m.Role = provider.Role(pick("system", "user", "assistant", "assistant", "tool", "tool"))
		m.Content = pick("", " ", fmt.Sprintf("<%d>", i), fmt.Sprintf("<%d>", i))
		if m.Role == provider.ToolResult {
			m.CallID = pick("c0", "c1")
		}
		for j := 0; m.Role == provider.Assistant && j < random.IntN(3); j++ {
			m.Calls = append(m.Calls, provider.Call{ID: fmt.Sprint("c", j), Name: "f", Arguments: pick(`{"a":1}`, `{"a":`, "", "[]")})
		}
	}
	return messages
}

// The mock fails the test on any request that a hosted API would refuse.
func TestAnyHistoryIsAcceptedAndLosesNoText(t *testing.T) {
	server := mockmodel.Start(t, mockmodel.Options{Reply: func(r mockmodel.Request) mockmodel.Reply {
		return mockmodel.Say(strings.NewReplacer("{", "", "}", "").Replace(r.Text()))
	}})
	for _, mode := range []string{"native", "json"} {
		config := server.Config()
		config.ToolMode = mode
		p := mustNew(t, config)
		for seed := range uint64(250) {
			history := func() []provider.Message { return randomHistory(rand.New(rand.NewPCG(seed, 0))) }
			messages := history()
			seen := complete(t, p, provider.Request{Messages: messages, Tools: []provider.Tool{weather}}).Content
			for _, m := range messages {
				if text := strings.TrimSpace(m.Content); text != "" && strings.Count(seen, text) != 1 {
					t.Fatalf("%s, seed %d: %s is not once in %q", mode, seed, text, seen)
				}
			}
			if !reflect.DeepEqual(messages, history()) {
				t.Fatalf("%s, seed %d: the caller's history was changed", mode, seed)
			}
			if once := provider.Tidy(messages); !reflect.DeepEqual(provider.Tidy(once), once) {
				t.Fatalf("seed %d: a tidy history was changed: %+v", seed, once)
			}
		}
	}
}
