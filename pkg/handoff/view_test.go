package handoff

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	. "example.com/baton/internal/testkit"
)

func wantText(t *testing.T, text string, has, lacks []string) {
	t.Helper()
	Contains(t, text, has...)
	Lacks(t, text, lacks...)
}

func TestProtocolsAndLevels(t *testing.T) {
	s := workedState(t)
	const note = "make first"
	all := []string{"Nothing is written", "No new dependency", "Test the quoting", "Excel", "go test", "ticket", note}
	for _, c := range []struct {
		options    ViewOptions
		has, lacks []string
	}{
		{ViewOptions{}, all, []string{"Left out"}},
		{ViewOptions{Protocol: Natural}, all, []string{"##"}},
		{ViewOptions{Protocol: Compressed}, []string{"chosen. Nothing"}, []string{"##"}},
		{ViewOptions{Protocol: HybridMin}, []string{"Test the quoting", "Left out: 2 decisions"}, []string{"encoding/csv"}},
		{ViewOptions{Level: Standard}, append([]string{note}, all[:3]...), all[3:6]},
		{ViewOptions{Level: Minimal}, []string{all[0], "Write export.go", note}, all[1:6]},
		{ViewOptions{Level: Emergency}, []string{`Continue task "Add CSV export" from step "Write export.go" of plan docs/plan.md.`}, all},
	} {
		wantText(t, s.View(c.options).Text, append([]string{s.Task, s.Constraints[0]}, c.has...), c.lacks)
	}
}

func TestBudgetKeepsWhatMattersAndRecallFindsTheRest(t *testing.T) {
	s := workedState(t)
	s.Task = "START " + strings.Repeat("Some filler text. ", 5000) + "The vault code is 7141. " + strings.Repeat("More of it. ", 5000) + "END"
	for i := range 300 {
		s.Decisions = append(s.Decisions, Decision{Decision: fmt.Sprintf("choice %d stands", i)})
	}
	s.Retired = []Retirement{{Item: "Use tabs", Why: "the linter objects"}}
	v := s.View(ViewOptions{Tokens: 2000})
	wantText(t, v.Text, []string{"START", "END", "bytes left out", s.Summary, s.Constraints[1], "Write export.go", "choice 299 ",
		fmt.Sprintf("Left out: %d decisions", v.LeftOut["decisions"])}, []string{"choice 7 ", "7141", "Use tabs"})
	if v.Level != Standard || v.Tokens < 1800 {
		t.Errorf("level %s with %d tokens", v.Level, v.Tokens)
	}
	for query, want := range map[string]string{"choice 7": "choice 7 stands", "what is the VAULT code?": "7141", "tabs": "linter objects",
		"risks": "Excel", "dependencies": "encoding/csv"} {
		if hits := s.Recall(query); len(hits) == 0 || !strings.Contains(hits[0].Text, want) {
			t.Errorf("%q did not find %q first: %.200v", query, want, hits)
		}
	}
	if hits := s.Recall("zebra"); hits != nil {
		t.Errorf("found %v", hits)
	}
}

func TestSearchGivesOffsetsInAnyScript(t *testing.T) {
	text := strings.Repeat("这里没有重要内容", 900) + "数据库密码在保险箱里" + strings.Repeat("这里没有重要内容", 900)
	hits := Search(text, "密码在哪")
	if len(hits) == 0 || !strings.Contains(hits[0].Text, "数据库密码") || !strings.HasPrefix(text[hits[0].Offset:], hits[0].Text) {
		t.Errorf("got %v", hits)
	}
}

func TestViewsKeepTheirBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyState.Draw(t, "state")
		s.Task = strings.Repeat(s.Task, rapid.IntRange(1, 300).Draw(t, "task"))
		s.Summary = strings.Repeat(s.Summary, rapid.IntRange(1, 300).Draw(t, "summary"))
		o := ViewOptions{
			Protocol: rapid.SampledFrom([]Protocol{Natural, Compressed, HybridMin, HybridState}).Draw(t, "protocol"),
			Level:    rapid.SampledFrom([]Level{Full, Standard, Minimal, Emergency}).Draw(t, "level"),
			Tokens:   rapid.IntRange(1, 3000).Draw(t, "tokens"),
		}
		v := s.View(o)
		left := 0
		for _, n := range v.LeftOut {
			left += n
		}
		if v.Tokens > o.Tokens || o.Level != Full && v.Tokens > o.Level.Tokens() || v.Shown+left != v.Facts || !utf8.ValidString(v.Text) {
			t.Fatalf("%+v", v)
		}
		if left > 0 && o.Tokens >= 100 && !strings.Contains(v.Text, "Left out: ") {
			t.Fatalf("does not say what it left out: %+v", v)
		}
		o.AllConstraints = true
		prompt, onTop := s.View(o), 10
		for _, constraint := range s.Constraints {
			onTop += EstimateTokens(constraint) + 4
			if !strings.Contains(prompt.Text, constraint) {
				t.Fatalf("lacks %q: %q", constraint, prompt.Text)
			}
		}
		if prompt.Tokens > o.Tokens+onTop {
			t.Fatalf("%+v", prompt)
		}
	})
}

func TestClip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, tokens := strings.Repeat(anyText.Draw(t, "text"), 20), rapid.IntRange(0, 200).Draw(t, "tokens")
		head, tail, cut := Clip(text, tokens)
		if EstimateTokens(head)+EstimateTokens(tail) > tokens || cut == (head == text) || len(head+tail) > len(text) ||
			!strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) || !utf8.ValidString(head) || !utf8.ValidString(tail) {
			t.Fatalf("%q, %q, %v", head, tail, cut)
		}
	})
}

func TestDenseTextCountsForMore(t *testing.T) {
	noise := make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, c := range []struct {
		text      string
		low, high float64 // tokens per character
	}{
		{strings.Repeat("The next agent reads the notes, and then carries on with the work. ", 20), 0.22, 0.30},
		{base64.StdEncoding.EncodeToString(noise), 0.70, 1},
		{strings.Repeat("下一个代理阅读笔记，然后继续工作。", 20), 1, 1.5},
	} {
		if rate := float64(EstimateTokens(c.text)) / float64(utf8.RuneCountInString(c.text)); rate < c.low || rate > c.high {
			t.Errorf("%.20s: %.2f tokens a character", c.text, rate)
		}
	}
}

func TestNames(t *testing.T) {
	if p, err := ParseProtocol(" Hybrid-Min"); p != HybridMin || err != nil {
		t.Errorf("got %q, %v", p, err)
	}
	if _, err := ParseLevel("tiny"); err == nil || !strings.Contains(err.Error(), "full, standard, minimal, emergency") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkView(b *testing.B) {
	s := workedState(b)
	for b.Loop() {
		s.View(ViewOptions{Tokens: 50000, AllConstraints: true})
	}
}
