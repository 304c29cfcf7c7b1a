package team

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// The values of [Receiver.Format].
const (
	FormatCloudEvent = "cloudevent" // a structured CloudEvent, for programs
	FormatText       = "text"       // plain text, as ntfy takes it
	FormatSlack      = "slack"      // for an incoming webhook of Slack or Mattermost
	FormatDiscord    = "discord"
)

// Receiver is a webhook that is told when a run waits for a person, or ends.
type Receiver struct {
	URL       string   `json:"url"`
	On        []string `json:"on,omitempty"`         // of waiting, failed, completed and cancelled; default: the first three
	Format    string   `json:"format,omitempty"`     // default: what a known chat service takes, else FormatCloudEvent
	SecretEnv string   `json:"secret_env,omitempty"` // the name of the variable with the secret that signs notices
}

// chatHosts has the one form in which each of these services takes text.
var chatHosts = map[string]string{
	"hooks.slack.com": FormatSlack,
	"discord.com":     FormatDiscord,
	"discordapp.com":  FormatDiscord,
	"ntfy.sh":         FormatText,
}

// receivers leaves out those whose url is a variable that came out empty, so that daemons can share a file and not its secrets.
func (f *faults) receivers(at place, given []Receiver) []Receiver {
	return slices.DeleteFunc(each(at, given, f.receiver), func(r Receiver) bool { return r.URL == "" })
}

func (f *faults) receiver(at place, r Receiver) Receiver {
	if !strings.Contains(f.written[at.key("url")], "${") {
		f.filled(at.key("url"), r.URL)
	}
	r.URL = f.url(at.key("url"), r.URL)
	if r.On == nil {
		r.On = []string{"waiting", "failed", "completed"}
	} else if len(r.On) == 0 {
		f.add(at.key("on"), "must not be empty%s", suggest("", choices["on"]))
	}
	r.On = distinct(each(at.key("on"), r.On, func(at place, stage string) string {
		return f.oneOf(at, f.filled(at, stage), choices["on"])
	}))
	r.Format = f.choice(at, "format", r.Format)
	if u, err := url.Parse(r.URL); err == nil && (r.Format == "" || r.Format == FormatText) {
		r.Format = cmp.Or(chatHosts[lower(u.Hostname())], r.Format, FormatCloudEvent)
	}
	if r.SecretEnv != "" {
		r.SecretEnv = f.variable(at.key("secret_env"), r.SecretEnv)
	}
	return r
}
