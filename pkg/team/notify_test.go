package team

import (
	"strings"
	"testing"
)

func TestReceivers(t *testing.T) {
	t.Setenv("HOOK", "https://hooks.slack.com/services/T/B/x")
	t.Setenv("UNSET_HOOK", "")
	usual := []string{"waiting", "failed", "completed"}
	text := minimal + `notify:
  - url: ${HOOK}
    format: text
  - url: ${UNSET_HOOK:-}
  - {url: "https://example.com/a", on: [Cancelled, failed, cancelled], secret_env: SIGNING}
  - {url: "https://example.com/b", on: waiting, format: Text}
  - {url: "https://Discord.com/api/webhooks/1/x"}
  - {url: "https://ntfy.sh/x", format: cloudevent}
`
	got := parse(t, text)
	wantEqual(t, got.Notify, []Receiver{
		{URL: "https://hooks.slack.com/services/T/B/x", On: usual, Format: FormatSlack},
		{URL: "https://example.com/a", On: []string{"cancelled", "failed"}, Format: FormatCloudEvent, SecretEnv: "SIGNING"},
		{URL: "https://example.com/b", On: []string{"waiting"}, Format: FormatText},
		{URL: "https://Discord.com/api/webhooks/1/x", On: usual, Format: FormatDiscord},
		{URL: "https://ntfy.sh/x", On: usual, Format: FormatCloudEvent},
	})
	again, err := got.Resolve()
	wantEqual(t, err, nil)
	wantEqual(t, again, got)
}

func TestFaultsOfReceiversQuoteNoSecret(t *testing.T) {
	t.Setenv("HOOK", "example.com/hush")
	for entry, want := range map[string]string{
		`{on: [failed]}`:                           "notify[0].url: is required",
		`{url: " "}`:                               "notify[0].url: must not be blank",
		`{url: "${HOOK}"}`:                         "notify[0].url: must be a URL",
		`{url: "http://a", on: []}`:                "notify[0].on: must not be empty; use one of waiting,",
		`{url: "http://a", on: [canceled]}`:        `notify[0].on[0]: unknown value "canceled"; did you mean "cancelled"?`,
		`{url: "http://a", format: xml}`:           `notify[0].format: unknown value "xml"`,
		`{url: "http://a", secret_env: "${HOOK}"}`: "notify[0].secret_env: must be the bare name",
	} {
		_, err := Parse([]byte(minimal + "notify: [" + entry + "]"))
		wantFaults(t, err, "line 5: "+want)
		wantEqual(t, strings.Contains(err.Error(), "hush"), false)
	}
}
