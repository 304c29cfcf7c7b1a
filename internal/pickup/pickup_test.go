package pickup

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/baton/internal/assistant"
	"example.com/baton/internal/host"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/saved"
	. "example.com/baton/internal/testkit"
	"example.com/baton/internal/transcript"
	"example.com/baton/pkg/handoff"
)

type step = transcript.Step

func ask(text string) step   { return step{Kind: transcript.Request, Text: text} }
func reply(text string) step { return step{Kind: transcript.Reply, Text: text} }
func edit(path string) step  { return step{Kind: transcript.Edit, Text: path} }
func todo(text string, done bool) step {
	return step{Kind: transcript.Todos, Todos: []transcript.Todo{{Text: text, Done: done}}}
}

func session(id string, steps ...step) transcript.Session {
	return transcript.Session{Assistant: assistant.All[0], ID: id, Steps: steps}
}

func newDesk(t *testing.T) Desk {
	t.Parallel()
	b := Must(host.Open(t.Context(), host.Options{Dir: t.TempDir(), SyncInterval: true}))(t)
	t.Cleanup(b.Close)
	return Must(At(saved.New(b, journal.New(b)), t.TempDir(), "main"))(t)
}

func keep(t *testing.T, d Desk, id string, steps ...step) saved.Entry {
	t.Helper()
	Must(d.Keep(t.Context(), session(id, steps...)))(t)
	return Must(d.Saved(t.Context()))(t)
}

func change(t *testing.T, d Desk, u handoff.Update) {
	Must(d.store.Change(t.Context(), d.dir, d.name, false, func(e saved.Entry) (_ saved.Entry, err error) {
		e.State, err = e.State.Merge(u, "test", 0)
		return e, err
	}))(t)
}

var invoices = []step{ask("Hi"), ask("Export the invoices as CSV"), edit("export.py"), edit("../outside.py"), ask("Never round"), reply("The rows are written.")}

func TestASessionIsSavedOnceAndReplacesNothingOfTheModels(t *testing.T) {
	d := newDesk(t)
	first := keep(t, d, "a", invoices...)
	Equal(t, "task", first.State.Task, "Export the invoices as CSV")
	Equal(t, "summary", first.State.Summary, "The rows are written.")
	Equal(t, "files", fmt.Sprint(first.State.ImportantFiles), "[export.py]")
	Equal(t, "time of the last save", keep(t, d, "a", invoices...).Updated, first.Updated)

	change(t, d, handoff.Update{Summary: "Rows, no header", Retire: []handoff.Retirement{{Item: "Never round"}}})
	e := keep(t, d, "a", append(slices.Clip(invoices), todo("Header", false), reply("Handed off."), step{Kind: transcript.Failure, Text: "429"})...)
	text := d.Opening(t.Context(), e, false)
	Contains(t, text, "## Current state\nRows, no header", "## Pending\n- Header", "cut off in mid-turn: 429", "Handed off.")
	Lacks(t, text, "Never round")
	Lacks(t, d.Opening(t.Context(), keep(t, d, "b", ask("Go on"), reply("Done.")), false), "cut off")
}

func TestOtherWorkTakesTheNameAndNothingIsLost(t *testing.T) {
	d := newDesk(t)
	keep(t, d, "a", invoices...)
	keep(t, d, "b", ask("Carry on"), reply("The header is written."))
	login := []step{ask("Fix the login page"), reply("Fixed.")}
	text := d.Opening(t.Context(), keep(t, d, "c", login...), false)
	Contains(t, text, "Task: Fix the login page", "set aside")
	Lacks(t, text, "invoices", "Never round")
	Equal(t, "task after an idle session exits", keep(t, d, "a", invoices...).State.Task, "Fix the login page")

	text = d.Opening(t.Context(), keep(t, d, "a", append(slices.Clip(invoices), ask("Quote the names"))...), false)
	Contains(t, text, "Export the invoices", "Never round", "The header is written.", "Quote the names")
	Lacks(t, text, "login")
	Equal(t, "task after a pickup", Must(d.Take(t.Context(), session("c", login...)))(t).State.Task, "Fix the login page")
	Equal(t, "entries", len(Must(d.store.List(t.Context(), d.dir))(t)), 3)
}

func TestFinishedAndStaleWorkIsOnlyNamed(t *testing.T) {
	d := newDesk(t)
	ticked := append(slices.Clip(invoices), todo("Header", true), reply("All done."))
	done := keep(t, d, "a", ticked...)
	live := keep(t, d, "a", append(ticked, ask("Sort them too"))...)
	old := live
	old.Updated = time.Now().Add(-staleAfter - time.Hour)
	Contains(t, d.Opening(t.Context(), live, false), "Never round")
	for _, text := range []string{d.Opening(t.Context(), done, false), d.Opening(t.Context(), old, false), d.Opening(t.Context(), live, true)} {
		Contains(t, text, "Export the invoices", "not your task")
		Lacks(t, text, "Never round")
	}

	for _, c := range []struct {
		steps      []step
		live, over bool
	}{
		{[]step{ask("Please continue.")}, true, true},
		{[]step{ask("继续")}, true, true},
		{[]step{ask("Claude hit its limit, so it's yours")}, true, true},
		{[]step{ask(d.Prompt(t.Context(), live))}, true, true},
		{[]step{ask("Look into the cache"), {Kind: transcript.Noted}}, true, true},
		{[]step{ask("ok")}, true, false},
		{[]step{ask("The invoice CSV needs a header")}, true, false},
		{[]step{ask("Speed things up"), edit("export.py")}, false, false},
		{[]step{ask("Stream large invoices in batches, gzipped"), edit("export.py")}, true, false},
		{[]step{ask("Continue the refactoring")}, true, true},
		{[]step{ask("Go on, and add a footer")}, true, true},
		{[]step{ask("Finish the CSV")}, true, true},
		{[]step{ask("Finish the remaining steps")}, true, true},
		{[]step{ask("Finish the login page")}, false, false},
		{[]step{ask("Go ahead and upgrade the router")}, false, false},
		{[]step{ask("Continue button is misaligned")}, false, false},
		{[]step{ask("Resume upload crashes")}, false, false},
		{[]step{ask("Hello"), ask("Set up continuous deployment"), edit("ci.yaml")}, false, false},
		{[]step{ask("Let people upload a resume")}, false, false},
	} {
		s := session("b", c.steps...)
		got := fmt.Sprint(d.continues(s, live, time.Now()), d.continues(s, done, time.Now()), d.continues(s, old, time.Now()))
		Equal(t, fmt.Sprintf("%.40q continues live, finished and stale work", c.steps[0].Text), got, fmt.Sprint(c.live, c.over, c.over))
	}
	cutOff := keep(t, d, "a", append(ticked, ask("Sort them too"), step{Kind: transcript.Failure, Text: "429"})...)
	Equal(t, "an edit continues work that was cut off", d.continues(session("b", ask("Speed things up"), edit("export.py")), cutOff, time.Now()), true)
}

func TestAnEndingThatIsNeverRecordedHidesNoStep(t *testing.T) {
	d := newDesk(t)
	s := session("a", ask("Export the invoices"))
	s.EndWith(transcript.Reply, "No text")
	Must(d.Keep(t.Context(), s))(t)
	e := keep(t, d, "a", ask("Export the invoices"), ask("Never round"), step{Kind: transcript.Started, Text: "migrate"})
	Contains(t, d.Prompt(t.Context(), e), "Never round", "outcome unknown: `migrate`")
	e = keep(t, d, "a", ask("Export the invoices"), ask("Never round"), step{}, step{Kind: transcript.Command, Text: "migrate"})
	Lacks(t, d.Prompt(t.Context(), e), "outcome unknown")
}

func TestAnEarlyRuleOutlastsALongSession(t *testing.T) {
	d := newDesk(t)
	steps := slices.Clone(invoices)
	for i := range 500 {
		steps = append(steps, ask(fmt.Sprint("Wish ", i, strings.Repeat(" please", 30))))
	}
	Contains(t, d.Prompt(t.Context(), keep(t, d, "a", steps...)), "Never round", "Wish 499")
}

func TestAnOpeningIsBoundedWithTheConstraintsFirst(t *testing.T) {
	d := newDesk(t)
	steps := []step{ask("Export the invoices. " + strings.Repeat("詳細 detail ", 9000))}
	for i := range 300 {
		steps = append(steps, ask(fmt.Sprint("Wish ", i, strings.Repeat(" please", i))), edit(fmt.Sprint("file", i, ".py")), reply(strings.Repeat("Done. ", i+1)))
	}
	keep(t, d, "a", steps...)
	for _, count := range []int{20, 900} {
		var rules []string
		for i := range count {
			rules = append(rules, fmt.Sprintf("Rule %d holds for every invoice.", i))
		}
		change(t, d, handoff.Update{Constraints: rules})
		text := d.Opening(t.Context(), Must(d.Saved(t.Context()))(t), false)
		Contains(t, text, "Task: Export the invoices", "Wish 299")
		if len(text) >= 10_000 || !strings.Contains(text[:strings.Index(text, "Wish")], "Rule 19 holds") {
			t.Errorf("%d bytes, or the constraints are not first:\n%s", len(text), text)
		}
		Equal(t, "says that constraints are missing", strings.Contains(text, "constraints fit here"), count == 900)
	}
}

func TestSecretsAreNotSaved(t *testing.T) {
	d := newDesk(t)
	key := "ghp_" + strings.Repeat("q7Zx", 9)
	e := keep(t, d, "a", ask("Deploy with "+key), todo("Use "+key, false), reply(key), step{Kind: transcript.Plan, Text: key},
		step{Kind: transcript.Command, Text: "login " + key, Output: strings.Repeat("x ", 140) + key + strings.Repeat(" x", 900)}, step{Kind: transcript.Failure, Text: key})
	Lacks(t, string(Must(e.State.MarshalJSON())(t))+e.Title, "q7Zx")
}
