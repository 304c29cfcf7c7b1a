package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// serveModel serves a team, given as YAML, whose agents all have this model.
func (r *rig) serveModel(yaml string, model provider.Func) {
	r.serve(baton.Worker{Team: Must(team.Parse([]byte(yaml)))(r), Providers: map[string]provider.Provider{"default": model}})
}

// start submits a task as the run r1, and shows that.
func (b tab) start(teamName, task string) {
	Must(b.bus.Submit(b.ctx, baton.Task{Team: teamName, ID: "r1", Text: task}))(b)
	b.signIn()
	b.visit("#/runs/r1")
}

func calling(tool string, arguments map[string]any) (provider.Reply, error) {
	encoded, err := json.Marshal(arguments)
	return provider.Reply{Calls: []provider.Call{{ID: "1", Name: tool, Arguments: string(encoded)}}}, err
}

// passed waits for a gate, and reports false if the call was cut off first.
func passed(ctx context.Context, gate <-chan struct{}) bool {
	select {
	case <-gate:
		return true
	case <-ctx.Done():
		return false
	}
}

func TestPageApprovesOnlyWhatWasRead(t *testing.T) {
	b := newTab(t)
	late := make(chan struct{})
	b.serveModel(`{team: t, sandbox: "off", agents: [{name: lead, role: Lead., fan_out: [slow, quick]},
		{name: slow, role: A., tools: [run_command], require_approval: true, handoffs: []},
		{name: quick, role: B., tools: [write_file], require_approval: true, handoffs: []}]}`,
		func(ctx context.Context, in provider.Request) (provider.Reply, error) {
			switch {
			case in.Origin.Replies > 0:
				return provider.Reply{Content: "Done"}, nil
			case in.Origin.Agent == "lead":
				return calling("fan_out", map[string]any{"branches": []map[string]string{{"agent": "slow", "task": "A"}, {"agent": "quick", "task": "B"}}})
			case in.Origin.Agent == "quick":
				return calling("write_file", map[string]any{"path": "long.txt", "content": strings.Repeat("line\n", 60) + "the end\n"})
			}
			passed(ctx, late)
			return calling("run_command", map[string]any{"command": "echo a" + strings.Repeat("\n", 101) + "echo b" + strings.Repeat(" ", 500) + "c"})
		})
	b.start("t", "Work")
	b.sees(".approval footer", "long.txt · 64 lines")
	b.until("document.querySelector('.approve').getBoundingClientRect().top > document.querySelector('.approval .added:last-child').getBoundingClientRect().bottom")
	close(late)
	b.sees(".approval:nth-child(2)", "echo a\n‹100 blank lines›\necho b ‹500 spaces› c")
	b.sees(".approval:first-child", "the end")

	// The click comes in the instant in which the second card takes the first one's place.
	eval[bool](b, `new MutationObserver((_, observer) => {
		observer.disconnect();
		document.querySelector('.approve').dispatchEvent(new MouseEvent('click', {detail: 1}));
	}).observe(document.querySelector('[data-key=asks]'), {childList: true}), true`)
	Must(b.bus.Deny(b.ctx, "r1", "b2-c1", ""))(t)
	b.sees(".toast", "had just moved")
	Equal(t, "calls that wait", len(Must(b.bus.Status(b.ctx, "r1"))(t).Approvals), 1)
	b.look("approval")
	b.until("(document.querySelector('.always')?.dispatchEvent(new MouseEvent('click', {detail: 1})), !document.querySelector('.always'))")
	b.sees(".timeline", "approved from now on")
}

func TestPageStreamsAndTalks(t *testing.T) {
	const output = "## Done\n\n- Wrote `note.txt`\n- ![plot](http://127.0.0.1:1/plot.png)\n\n| File | Lines |\n|---|---|\n| note.txt | 1 |"
	b := newTab(t)
	write := make(chan struct{})
	b.serveModel(`{team: t, agents: [{name: writer, role: Write., tools: [ask, write_file], require_approval: [write_file]}]}`,
		func(ctx context.Context, in provider.Request) (provider.Reply, error) {
			switch in.Origin.Replies {
			case 0:
				return calling("ask", map[string]any{"question": "Which **name**?", "options": []string{"note.txt", "memo.txt"}})
			case 1:
				in.Stream(provider.Delta{Kind: provider.TextDelta, Text: "I will write"})
				passed(ctx, write)
				return calling("write_file", map[string]any{"path": "note.txt", "content": "first\n"})
			}
			return provider.Reply{Content: output}, nil
		})
	b.start("t", "Write a note")
	b.sees(".question strong", "name")
	b.sees(".timeline", "Which")
	b.look("question")
	b.press("sYou choose")
	b.submit()
	b.sees(".timeline", "→ You choose")
	b.sees(".draft .text", "I will write")
	b.counts(".question", 0)
	b.press("sBe brief\t ")
	b.look("writing")
	b.submit()
	b.sees(".timeline", "constraint from the userBe brief")
	b.until("document.querySelector('.talk textarea').value === ''")

	close(write)
	b.tabTo("Edit")
	b.counts(".draft", 0)
	b.press(kb.Enter)
	b.paste(`{"path": "note.txt", "content": "edited\n"}`)
	b.submit()
	b.sees(".outcome h2", "Done")
	b.sees(".outcome a", "image: plot")
	b.counts("main img", 0)
	Equal(t, "the file", string(Must(os.ReadFile(filepath.Join(b.workspace, "note.txt")))(t)), "edited\n")
	b.look("output")
	eval[bool](b, "addEventListener('copy', e => (window.copied = e.clipboardData.getData('text/plain'))), true")
	b.click(".outcome .copy")
	Equal(t, "what was copied", eval[string](b, "window.copied"), output)

	// Landing runs git as the user, so cmd/baton tests it. Here its answer is given.
	b.intercept("POST /api/runs/r1/land", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		action(func(_ context.Context, _ string, in landing) (baton.Landed, error) {
			if in.Into == "" {
				return baton.Landed{Outcome: baton.LandCommitted, Branch: "baton/r1", Commit: "0123456789"}, nil
			}
			return baton.Landed{Outcome: baton.LandConflict, Conflicts: []string{"note.txt"}, Request: "Resolve it with " + in.Into}, nil
		})(w, r)
	})
	b.press("c")
	b.sees(".file .added", "+edited")
	b.click(".land button")
	b.sees(".landed.completed", "Landed on baton/r1 as 0123456")
	b.click(".land input")
	b.press("main" + kb.Enter)
	b.sees(".landed", "conflicts in note.txt")
	b.look("changes")
	b.click(".landed button")
	b.sees(".timeline", "continuedResolve it with main")
	b.sees(".talk button", "Continue")
	b.press("sSign it")
	b.submit()
	b.sees(".timeline", "continuedSign it")
}

func TestPageStartsFromAHandoffInEachForm(t *testing.T) {
	b := newTab(t)
	b.serveCrew("hello")
	b.signIn()
	state := handoff.State{Task: "Finish the export", From: "ann", To: "writer", Summary: "Half done", NextSteps: []string{"Quote the commas"}}
	kit, _, err := state.HandoffKit()
	NoError(t, err)
	started := func() baton.State {
		b.sees("h1", "Finish the export")
		id := eval[string](b, "location.hash.split('/')[2]")
		b.visit("#/agents")
		b.sees("h1", "Agents")
		return await[events.Handoff](b.rig, id).State
	}
	for form, text := range map[string]string{"Markdown": state.Markdown(), "JSON": string(state.AppendJSON(nil)), "HandoffKit": string(kit)} {
		b.press("n")
		if form == "JSON" {
			eval[bool](b, fmt.Sprintf(`{ const dataTransfer = new DataTransfer();
				dataTransfer.items.add(new File([Uint16Array.from('\ufeff' + %q, c => c.charCodeAt(0))], 'utf-16.json'));
				document.activeElement.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true})) }`, text))
		} else {
			b.paste(text)
		}
		b.sees(".reading", "a "+form+" handoff")
		b.sees(".reading .document", "Quote the commas")
		if form == "Markdown" {
			b.look("handoff")
		}
		b.submit()
		Equal(t, "the next steps of "+form, fmt.Sprint(started().NextSteps), "[Quote the commas]")
	}

	b.press("n")
	b.paste(`{"task": 7}`)
	b.sees(".reading .fault", "task")
	const plain = "Finish the export\n\nIt must quote commas."
	b.paste(plain)
	b.submit()
	Equal(t, "a task that is no handoff", started().Task, plain)
}

func TestPageStartsATaskOnceAndLosesNoWords(t *testing.T) {
	b := newTab(t)
	b.serveCrew("hello")
	b.signIn()
	mend := b.intercept("GET /api/queues", func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	b.press("nWrite" + kb.Escape + "n a note")
	mend()
	mend = b.intercept("POST /api/runs", func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	})
	b.submit()
	b.sees("dialog .fault", "does not answer")
	mend()
	b.submit()
	b.sees("h1", "Write a note")
	Equal(t, "runs", len(Must(b.bus.Runs(b.ctx, baton.Filter{}))(t)), 1)
}

func TestPageTellsChangedLinesFromADiffsHeader(t *testing.T) {
	b := newTab(t)
	Must(0, os.WriteFile(filepath.Join(b.workspace, "note.txt"), []byte("-- old\n"), 0o644))(t)
	b.serveCrew("++ new\n")
	b.start("crew", "Write")
	b.sees(".approval .hunk", "+++ b/note.txt")
	b.sees(".approval .removed", "--- old")
	b.sees(".approval .added", "+++ new")
}

func TestPageShowsAWholeOutput(t *testing.T) {
	b := newTab(t)
	b.serveModel(`{team: t, sandbox: "off", agents: [{name: a, role: A., tools: [run_command], require_approval: true}]}`,
		func(_ context.Context, in provider.Request) (provider.Reply, error) {
			if in.Origin.Replies > 0 {
				return provider.Reply{Content: "Done"}, nil
			}
			return calling("run_command", map[string]any{"command": "seq 10000; echo '<b>middle</b>'; seq 10000"})
		})
	b.start("t", "Count")
	b.sees(".approve", "Approve")
	b.press("a" + kb.Enter)
	b.sees(".outcome", "Done")
	b.click(".step:has(.mark.tool)")
	b.click(".details button")
	b.sees("dialog .code", "10000\n<b>middle</b>\n1\n")
	b.until("document.querySelector('dialog footer').getBoundingClientRect().bottom < innerHeight")
	b.click("dialog .copy")
	b.sees("dialog .toast", "Copied.")
	b.look("whole-output")
}
