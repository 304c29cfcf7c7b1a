package team

import "testing"

func TestSources(t *testing.T) {
	text := minimal + `sources:
  - {name: Alerts, subject: alerts.>, when: {severity: page}, task: "Look into {{.alertname}}", id: "{{.fingerprint}}"}
  - {name: issues, webhook: true, secret_env: HOOK_SECRET, task: "Triage: {{.issue.title}}", context: {n: "{{.issue.number}}"}}
  - {name: nightly, schedule: "0 3 * * *", task: Check the dependencies, runs_per_minute: 1}
  - {name: after, subject: baton.log.other._done.>, task: Review}
  - {name: flags, subject: $KV.flags.>, task: Review}
`
	got := parse(t, text)
	wantEqual(t, []any{got.Sources[0].Name, got.Sources[0].RunsPerMinute, got.Sources[2].Timezone}, []any{"alerts", 300, "UTC"})
	wantEqual(t, validate(t, text), nil)
	again, err := got.Resolve()
	wantEqual(t, err, nil)
	wantEqual(t, again, got)
}

func TestFaultsOfSources(t *testing.T) {
	own := parse(t, minimal).Name
	cases := map[string]string{
		``:                                          ": needs exactly one of",
		`subject: a, schedule: "@daily"`:            ": needs exactly one of",
		`subject: a.>.b`:                            `.subject: "a.>.b" may have`,
		`subject: "a b"`:                            `.subject: "a b" may have`,
		`subject: a..b`:                             `.subject: "a..b" has an empty part`,
		`webhook: true`:                             ".secret_env: is required",
		`subject: a, secret_env: X`:                 ".secret_env: is only for a webhook",
		`subject: a, timezone: UTC`:                 ".timezone: is only for a schedule",
		`schedule: "0 25 * * *"`:                    `.schedule: "0 25 * * *" is not a schedule`,
		`schedule: "0 0 30 2 *"`:                    `.schedule: "0 0 30 2 *" names a day that never comes`,
		`schedule: "TZ=UTC @daily"`:                 ".schedule: give the time zone under timezone",
		`schedule: "@daily", timezone: Local`:       `.timezone: "Local" is not a time zone`,
		`subject: a, id: fingerprint`:               ".id: would make all events one run",
		`subject: a, constraints: ["{{.a"]`:         ".constraints[0]: is not a template",
		`subject: a, context: {a: [{b: "{{no}}"}]}`: `.context: "a" is not a template: function "no" not defined`,
		`subject: a, when: {.b: c}`:                 `.when: ".b" is written as in a template`,
		`subject: a, when: {b: [ ]}`:                `.when: "b" lists no value`,
		`subject: a, runs_per_minute: 0`:            ".runs_per_minute: must be at least 1",
	}
	for _, subject := range []string{">", "*.log.>", "baton.>", "baton.task.*", "baton.stored.>", "baton.log.*._done.>", "baton.log." + own + ".>", "$KV.BATON_RUNS.>", "$KV.>", "$JS.EVENT.>", "_INBOX.>"} {
		cases[`subject: "`+subject+`"`] = `.subject: "` + subject + `" could feed on the team's own runs`
	}
	for keys, want := range cases {
		_, err := Parse([]byte(minimal + "sources: [{name: s, task: Go, " + keys + "}]"))
		wantFaults(t, err, "line 5: sources[0]"+want)
	}
	_, err := Parse([]byte(minimal + "sources: [{name: s, task: Go, subject: a}, {name: S, task: Go, subject: b}]"))
	wantFaults(t, err, `line 5: sources[1].name: "s" is given twice`)
}
