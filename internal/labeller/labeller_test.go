package labeller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"example.com/baton/internal/mockmodel"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
)

func blocksOf(n int, text string) (blocks []handoff.Block) {
	for i := range n {
		blocks = append(blocks, handoff.Block{Number: 10 * (i + 1), Heading: "Workshop", Text: fmt.Sprintf("shelf%d %s", i, text)})
	}
	return blocks
}

func TestRepliesAreReadForNumbersAndFieldsAlone(t *testing.T) {
	want := map[int]string{10: "risks", 20: "next_steps"}
	for _, reply := range []string{
		"1 risks\n2 next_steps",
		"Here you are:\n[1]: **Risks**\n[2] - next steps\n3 task\n0 risks\n4 completed",
		"```json\n{\"1\": \"risks\", \"2\": \"next_steps\"}\n```",
		`[{"block": 1, "field": "risks", "text": "Invented"}, {"block": 2, "field": "next_steps"}]`,
	} {
		model := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
			return provider.Reply{Content: reply}, nil
		})
		if got, err := Label(t.Context(), model, blocksOf(3, "")); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q gave %v, %v", reply, got, err)
		}
	}
	if got := labelsIn("1 completed\n1 pending", 1); got[1] != "notes" {
		t.Errorf("two labels gave %q", got[1])
	}
}

func TestLongDocumentsGoInBatchesThatFitTheWindow(t *testing.T) {
	lucky := regexp.MustCompile(`(?m)^\[(\d+)\] shelf\d*7 `)
	server := mockmodel.Start(t, mockmodel.Options{Window: 2000, Reply: func(r mockmodel.Request) mockmodel.Reply {
		reply := "1 notes\n"
		for _, m := range lucky.FindAllStringSubmatch(r.Text(), -1) {
			reply = strings.Replace(reply, m[1]+" notes\n", "", 1) + m[1] + " risks\n"
		}
		return mockmodel.Say(reply)
	}})
	model, err := provider.New(server.Config())
	if err != nil {
		t.Fatal(err)
	}
	fields, err := Label(t.Context(), model, blocksOf(MaxBlocks+50, strings.Repeat("It holds string.\n", 100)))
	if err != nil {
		t.Fatal(err)
	}
	for i := range MaxBlocks + 50 {
		if got, want := fields[10*(i+1)] == "risks", i%10 == 7 && i < MaxBlocks; got != want {
			t.Errorf("block %d is a risk: %v", i, got)
		}
	}
}

func TestOneFailureVoidsEveryLabel(t *testing.T) {
	for _, second := range []struct {
		reply provider.Reply
		err   error
	}{{err: errors.New("no quota")}, {reply: provider.Reply{Content: "1 risks", Unusable: "cut off"}}, {reply: provider.Reply{Content: "I cannot say."}}} {
		asked := 0
		model := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
			asked++
			if asked == 1 {
				return provider.Reply{Content: "1 risks"}, nil
			}
			return second.reply, second.err
		})
		if fields, err := Label(t.Context(), model, blocksOf(batchBlocks+1, "")); err == nil || fields != nil {
			t.Errorf("%+v gave %v, %v", second, fields, err)
		}
	}
}
