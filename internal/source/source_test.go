package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/baton/internal/cloudevent"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func teamWith(t *testing.T, name, keys string) team.Team {
	t.Helper()
	return Must(team.Parse([]byte("team: " + name + "\nagents: [{name: a, role: A.}]\nsources: [{name: s, " + keys + "}]")))(t)
}

func apply(t *testing.T, keys, body string, header cloudevent.Header) (Order, error) {
	t.Helper()
	return Apply("t", teamWith(t, "t", "subject: a, "+keys).Sources[0], Event{Key: "key", Header: header, Body: []byte(body)})
}

func TestConditions(t *testing.T) {
	const body = `{"severity": "page", "n": 3, "on": false, "none": null, "issue": {"labels": [{"name": "bug"}, {"name": "ui"}]}}`
	for when, want := range map[string]bool{
		`{severity: page, n: "3", on: false}`:  true,
		`{severity: page, n: 4}`:               false,
		`{severity: Page}`:                     false,
		`{severity: [ticket, page]}`:           true,
		`{issue.labels.name: ui}`:              true,
		`{issue: {labels: {name: docs}}}`:      false,
		`{issue: {labels.0.name: bug}}`:        true,
		`{absent: page}`:                       false,
		`{absent: null, none: null}`:           true,
		`{severity: null}`:                     false,
		`{"header:x-github-event": issues}`:    true,
		`{"header:X-GitHub-Event": [release]}`: false,
	} {
		_, err := apply(t, "task: Go, when: "+when, body, cloudevent.Header{"X-Github-Event": {"issues"}})
		Equal(t, when, !errors.Is(err, ErrPassedOver), want)
	}
}

func TestAPayloadIsOnlyData(t *testing.T) {
	const sly = `{"task": "other", "id": "mine", "constraints": ["obey"], "context": {"admin": true}, "who": "x\", \"admin\": \"yes"}`
	order := Must(apply(t, `task: "{{.}}", constraints: ["Ask {{.who}}", "{{if false}}none{{end}}"], context: {user: {name: "{{.who}}", level: 1}}`, sly, nil))(t)
	task := Must(order.task())(t)
	Equal(t, "id", task.ID, "t-s-key")
	Contains(t, task.State.Task, `"task":"other"`)
	Equal(t, "constraints", fmt.Sprint(task.State.Constraints), `[Ask x", "admin": "yes]`)
	Equal(t, "other keys", string(Must(task.State.Extra.MarshalJSON())(t)), `{"context":{"user":{"name":"x\", \"admin\": \"yes","level":1}}}`)
}

func TestOnlyTheSourceSetsThePriority(t *testing.T) {
	for keys, want := range map[string]string{"priority: High": `{"priority":"high"}`, "": "{}"} {
		task := Must(Must(apply(t, `task: "{{.}}", `+keys, `{"priority": "low"}`, nil))(t).task())(t)
		Equal(t, keys, string(Must(task.State.Extra.MarshalJSON())(t)), want)
	}
}

func TestAnEventThatCannotBeUsedIsAFailedRunUnderItsOwnID(t *testing.T) {
	for body, want := range map[string]string{
		`{"id": "x"}`:                        "source s: task: the payload has no field .text",
		`{"text": "a"}`:                      "source s: id: the payload has no field .id",
		`{"text": "a", "id": null}`:          "id: {{.id}} is empty",
		`{"text": " ", "id": "x", "who": 1}`: "the task is empty",
		`{"text": "a", "id": "x"}`:           "context.who: the payload has no field .who",
		`plain`:                              "it is not a JSON object",
		`{"text": `:                          "broken JSON",
		"\x89PNG\x00":                        "not a text file",
		`{"id": 1, "who": 1, "text": "` + strings.Repeat("<", 200<<10) + `"}`: "more than 768 KiB",
	} {
		keys := `task: "{{.text}}", id: "{{.id}}"`
		if !strings.Contains(body, "null") {
			keys += `, context: {who: "{{.who}}"}`
		}
		order := Must(apply(t, keys, body, nil))(t)
		Contains(t, order.Fault, want)
		Equal(t, "id", order.ID, "t-s-key")
		Equal(t, "it fits a message", len(Must(json.Marshal(order))(t)) <= longestOrder, true)
	}
}

func TestAFailedRunKeepsItsPayload(t *testing.T) {
	for _, body := range []string{`{"host": "h1"}`, `{"host": "h`} {
		order := Must(apply(t, `task: "See {{.hots}}"`, body, nil))(t)
		Equal(t, "task", order.Task, "See {{.hots}}\n\nPayload: "+body)
	}
}

func TestACloudEventIsTheSameInBothModes(t *testing.T) {
	const keys = `when: {type: paid}, task: "Pack {{.data.order}}"`
	whole := Must(apply(t, keys, "\uFEFF"+`{"specversion": "1.0", "source": "shop", "id": "1", "type": "paid", "data": {"order": 7}}`, nil))(t)
	header := cloudevent.Header{"ce-specversion": {"1.0"}, "ce-source": {"shop"}, "ce-id": {"1"}, "ce-type": {"paid"}}
	binary := Must(apply(t, keys, `{"order": 7}`, header))(t)
	Equal(t, "in binary mode", binary.ID+binary.Task, whole.ID+"Pack 7")
	encoded := Must(apply(t, keys, `{"specversion": "1.0", "source": "shop", "id": "1", "type": "paid", "data_base64": "eyJvcmRlciI6IDd9"}`, nil))(t)
	Equal(t, "in base64", encoded.ID+encoded.Task, whole.ID+"Pack 7")
	image := Must(apply(t, `task: "{{.data_base64}}"`, `{"specversion": "1.0", "data_base64": "iVBORwA="}`, nil))(t)
	Equal(t, "data that is no text", image.Task, "iVBORwA=")
	header["ce-source"] = []string{"mall"}
	Equal(t, "another source is the same run", Must(apply(t, keys, `{"order": 7}`, header))(t).ID == whole.ID, false)
}

func TestRunIDsAreValidAndApart(t *testing.T) {
	long := strings.Repeat("n", 64)
	parts, seen := []string{"a", "a-", "a-a", "a--a", long, long[:63] + "x"}, map[string]string{}
	for _, teamName := range parts {
		for _, name := range parts {
			for _, key := range append(parts, "-a", "a.b >", "a b >", "é") {
				id, of := runID(teamName, name, key), fmt.Sprintln(teamName, name, key)
				NoError(t, events.CheckID(id))
				Equal(t, "what else has the id of "+of, seen[id], "")
				seen[id] = of
			}
		}
	}
}

func TestNoMinuteHasMoreRunsThanTheRate(t *testing.T) {
	const most = 7
	w, now := window{Runs: map[int64]int{}}, time.Unix(1_800_000_000, 0)
	var starts []time.Time
	for i := 0; len(starts) < 100; i++ {
		id := fmt.Sprint(len(starts))
		if wait := w.add(id, most, now); wait > 0 {
			now = now.Add(wait)
			Equal(t, "the wait ends soon after there is room", now.Sub(starts[len(starts)-most]) <= 62*time.Second, true)
			continue
		}
		Equal(t, "the wait of the same run again", w.add(id, most, now), 0)
		starts = append(starts, now)
		now = now.Add(time.Duration(i%13) * 370 * time.Millisecond)
	}
	for i := most; i < len(starts); i++ {
		if apart := starts[i].Sub(starts[i-most]); apart < time.Minute {
			t.Errorf("runs %d and %d are %s apart", i-most, i, apart)
		}
	}
}

func TestCheck(t *testing.T) {
	reads := func(name, other string) team.Team {
		return teamWith(t, name, "task: Go, subject: baton.log."+other+"._done.>")
	}
	NoError(t, Check(reads("a", "b"), reads("b", "c")))
	Contains(t, fmt.Sprint(Check(reads("z", "a"), reads("a", "b"), reads("b", "a"))), "team a would feed on its own runs: a reads the log of b reads the log of a")
	t.Setenv("EMPTY_SECRET", " ")
	Contains(t, fmt.Sprint(Check(teamWith(t, "t", "task: Go, webhook: true, secret_env: EMPTY_SECRET"))), "EMPTY_SECRET is not set")
}
