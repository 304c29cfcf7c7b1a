package web

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"golang.org/x/sync/errgroup"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func TestPageFromEmptyToAFinishedRunByKeyboard(t *testing.T) {
	b := newTab(t)
	b.do(chromedp.Navigate(b.server.URL()))
	b.sees("main", "Open the link to sign in")
	b.signIn()
	b.sees("main", "baton init")
	Equal(t, "the address", eval[string](b, "location.href"), b.server.URL()+"/#/")
	b.shoot("empty")

	b.serveCrew("hello\n")
	b.sees("main button", "Start a run")
	b.press("n")
	b.sees("dialog", "crew")
	b.press("Write a note\tBe brief")
	b.shoot("submit")
	b.tabTo("Start run")
	b.press(kb.Enter)
	b.sees(".approval .added", "+hello")
	b.sees(".document", "Be brief")
	b.press("a" + kb.Enter)
	b.sees(".heading .badge", "completed")
	Equal(t, "the file", string(Must(os.ReadFile(filepath.Join(b.workspace, "note.txt")))(t)), "hello\n")

	b.counts(".node", 3)
	b.press("kf")
	b.sees("dialog", "Fork from handoff 2")
	b.sees("dialog", "not rolled back")
	b.look("fork")
	b.tabTo("Fork")
	b.press(kb.Enter)
	b.counts(".node", 2)
	b.sees("[data-key=Fork]", "Of handoff 2 of r")
	b.press(kb.Escape)
	b.counts("a.row", 2)
	b.press("jj" + kb.Enter)
	b.counts(".node", 3)
}

func TestPageCancelsRetriesAndDenies(t *testing.T) {
	b := newTab(t)
	b.serveCrew("hello\n")
	b.signIn()
	b.parked("r1", "Write a note")
	b.sees("a.row", "approve write_file")
	b.click("a.row")
	b.tabTo("Cancel run")
	b.press(kb.Enter)
	b.sees("dialog", "Cancel this run?")
	b.tabTo("Cancel run")
	b.press(kb.Enter)
	b.sees(".node.finish", "cancelled")
	b.tabTo("Retry")
	b.press(kb.Enter)
	b.tabTo("Deny")
	b.press(kb.Enter)
	b.sees("dialog", "Deny write_file")
	b.press("Not today")
	b.tabTo("Deny")
	b.press(kb.Enter)
	b.sees(".node.finish", "completed")
	b.sees(".timeline", "Not today")
	Equal(t, "files written", len(Must(os.ReadDir(b.workspace))(t)), 0)
}

func TestPageDrawsBranchesTriggersAndWhatIsNew(t *testing.T) {
	b := newTab(t)
	b.serve(baton.Worker{Team: Must(team.Load("testdata/team.yaml"))(t)})
	b.signIn()
	b.do(chromedp.EmulateViewport(1440, 1130, chromedp.EmulateScale(1.5)))
	Must(b.bus.Submit(b.ctx, baton.Task{Team: "shop", ID: "csv-export", Text: "Add CSV export to the orders page", Constraints: []string{"Do not change the public API"}}))(t)
	b.click("a.row")
	b.sees(".approval .added", "o.Placed.UTC()")
	b.sees(".timeline", "approval")
	b.counts(".node", 6)
	b.counts(".graph path", 7)
	b.sees(".node .tag", "join")
	b.sees(".node .tag.forced", "context")
	b.sees(".timeline", "context trigger")
	b.counts(".chart .bars .over", 2)
	b.sees(".document .new", "Write dates in UTC")
	b.sees(".document li:not(.new)", "Stream rows")
	s := Must(b.bus.Status(b.ctx, "csv-export"))(t)
	b.sees(".figures", fmt.Sprintf("$%.2f", s.Usage.Cost))
	b.sees(".figures", fmt.Sprintf("%.1fk", float64(s.Usage.Tokens())/1000))
	b.shoot("run")

	const background = "getComputedStyle(document.body).backgroundColor"
	light := eval[string](b, background)
	b.press("t")
	b.do(chromedp.Reload())
	b.counts(".node", 6)
	Equal(t, "the theme has changed, and outlasts a reload", eval[string](b, background) != light, true)
	b.press("a" + kb.Enter)
	b.sees(".notice.completed", "Orders can be exported")
	b.look("run-dark")
}

func TestPageSaysWhenNoModelRan(t *testing.T) {
	b := newTab(t)
	b.serve(baton.Worker{Team: Must(team.Parse([]byte(`{team: idle, providers: {default: {type: echo}}, agents: [{name: a, role: Look., tools: [list_files]}]}`)))(t)})
	b.serveCrew("hello")
	b.signIn()
	for id, c := range map[string][2]string{"quiet": {"Say hello", "Echo answered"}, "busy": {"list files", "Every reply came from Echo"}} {
		Must(b.bus.Submit(b.ctx, baton.Task{Team: "idle", ID: id, Text: c[0]}))(t)
		b.ends(id, events.Completed)
		b.visit("#/runs/" + id)
		b.sees("[data-key='No model ran']", c[1])
	}
	b.parked("real", "Write a note")
	b.visit("#/runs/real")
	b.sees(".timeline", "approval")
	b.counts("[data-key='No model ran']", 0)
}

func TestPageShowsQueuesAndLeases(t *testing.T) {
	b := newTab(t)
	b.serveCrew("hello")
	claims := Must(b.bus.NewClaims(baton.Claimant{Workspace: b.workspace, Name: "editor"}))(t)
	defer claims.Close()
	Must(claims.Claim(b.ctx, "note.txt"))(t)
	Must(b.bus.Submit(b.ctx, baton.Task{Team: "crew", ID: "r1", Text: "Write"}))(t)
	await[events.TurnBlocked](b.rig, "r1")
	b.signIn()
	b.press("2")
	b.counts(".agent", 2)
	b.sees("[data-key=Leases] tr:has(.running)", "editor")
	b.sees("[data-key=Leases] tr:has(.waiting) a", "r1")
	b.shoot("agents")
}

func TestPageKeepsHostileTextAsText(t *testing.T) {
	b := newTab(t)
	b.serveCrew(hostile)
	b.parked("r1", hostile)
	markup, _, _ := strings.Cut(hostile, "\n")
	b.signIn()
	b.sees("a.row", markup)
	b.counts("main :is(img, script)", 0)
	b.press("j" + kb.Enter)
	b.sees(".approval", "‹U+001B›[2J‹U+202E›")
	b.press("a" + kb.Enter)
	b.sees(".node.finish", "completed")
	eval[int](b, "[...document.querySelectorAll('.step[aria-expanded]')].map(step => step.click()).length")
	for _, place := range []string{"h1", ".notice", ".document", ".details"} {
		b.sees(place, markup)
	}
	b.counts("main :is(img, script)", 0)
	b.shoot("hostile")
	Equal(t, "a string as HTML", eval[string](b, "try { document.body.innerHTML = '<b>' } catch (e) { e.name }"), "TypeError")
}

func TestPageForksAnEditedHandoffWithItsBigIntegers(t *testing.T) {
	const order = "12345678901234567891"
	b := newTab(t)
	b.serveCrew("hello")
	call[baton.Status](b.rig, "POST /api/runs", `{"team": "crew", "id": "r1", "state": {"task": "Write", "metadata": {"order": `+order+`}}}`)
	b.signIn()
	b.click("a.row")
	b.sees(".document", order)
	b.press("f")
	b.sees("dialog", order)
	eval[string](b, `document.activeElement.value = document.activeElement.value.replace('"plan": ""', '"plan": "other.md"')`)
	b.submit()
	b.sees(".document", "other.md")
	b.sees(".document", order)
}

func TestPageOutlivesItsServer(t *testing.T) {
	b := newTab(t)
	b.serveCrew("hello")
	b.parked("r1", "Write")
	b.signIn()
	b.click("a.row")
	b.sees(".timeline", "approval")
	b.server.Close()
	b.sees("#connection", "Reconnecting")
	Must(b.bus.Approve(b.ctx, "r1", ""))(t)
	b.ends("r1", events.Completed)
	b.server = Must(Start(b.bus, Options{Address: b.server.address.String(), Page: true}))(t)
	b.sees(".node.finish", "completed")
	b.counts(".node", 3)
}

func TestPageListsTenThousandRuns(t *testing.T) {
	const runs = 10_000
	b := newTab(t)
	Must(0, b.bus.Register(b.ctx, baton.Team{Name: "support", Agents: []baton.Agent{{Name: "triage", Role: "Sort."}}}))(t)
	var submitting errgroup.Group
	submitting.SetLimit(16)
	for i := range runs {
		submitting.Go(func() error {
			_, err := b.bus.Submit(b.ctx, baton.Task{Team: "support", Text: fmt.Sprintf("Answer ticket #%05d", i)})
			return err
		})
	}
	Must(0, submitting.Wait())(t)
	b.signIn()
	b.sees("[data-stage=all]", "10,000")
	Equal(t, "only the rows in sight are drawn", eval[int](b, "document.querySelectorAll('a.row').length") < 50, true)

	b.serveCrew("hello")
	b.parked("late", "Write a note")
	b.sees("a.row[data-index='0']", "approve write_file")
	b.look("runs")
	b.press("j" + kb.End)
	b.until("document.activeElement.dataset.index === '10000'")
	b.press("kk" + kb.Enter)
	b.sees("h1", "Answer ticket")
	eval[bool](b, "history.back(), true")
	b.until("document.activeElement.dataset.index === '9998'")
	b.press("/#04242")
	b.counts("a.row", 1)
	b.sees("a.row", "ticket #04242")
	b.click("[data-stage=waiting]")
	b.tabTo("Clear the filters")
	b.press(kb.Enter)
	b.sees("[data-stage=all]", "10,001")
}
