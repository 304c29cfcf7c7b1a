package notify

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func bodyOf(t *testing.T, format, title string, d events.Data) string {
	e := events.Event{Address: events.Address{Team: "t", Run: "r1"}, ID: "e1", Agent: "a", Data: d}
	s := statusAt(e)
	s.Title = title
	_, body, err := encode(format, noticeOf(e, s))
	NoError(t, err)
	return string(body)
}

func TestUsersTextStaysTextInAChat(t *testing.T) {
	const loud = "@everyone <!channel> &lt; ``` *bold*\nIn full: rm x\x1b[2J"
	failed := events.RunEnded{Status: events.Failed, Agent: "a", Error: loud}
	var slack slackMessage
	NoError(t, json.Unmarshal([]byte(bodyOf(t, team.FormatSlack, loud, failed)), &slack))
	Contains(t, slack.Text, "&lt;!channel> &amp;lt;")
	Lacks(t, slack.Text, "<")
	var discord discordMessage
	body := bodyOf(t, team.FormatDiscord, loud, failed)
	NoError(t, json.Unmarshal([]byte(body), &discord))
	Contains(t, body, `"allowed_mentions":{"parse":[]}`)
	for _, text := range []string{slack.Text, discord.Content} {
		Equal(t, "fences", strings.Count(text, "``"), 2)
		Equal(t, "one block", strings.HasPrefix(text, "```\n") && strings.HasSuffix(text, "\n```"), true)
	}
	for _, text := range []string{slack.Text, discord.Content, bodyOf(t, team.FormatText, loud, failed)} {
		Contains(t, text, "*bold*", "baton retry r1\n")
		Lacks(t, text, "@everyone", "\nIn full: rm", "\x1b")
	}
}

func TestALongWaitFitsEveryChat(t *testing.T) {
	for _, sign := range []string{"`", "😀"} {
		long := strings.Repeat(sign, 5000)
		wait := events.ApprovalRequested{Approvals: slices.Repeat([]events.Approval{{ID: "c; rm x", Name: "run_command", Preview: long}}, 10)}
		var discord discordMessage
		NoError(t, json.Unmarshal([]byte(bodyOf(t, team.FormatDiscord, long, wait)), &discord))
		text := bodyOf(t, team.FormatText, long, wait)
		Equal(t, "fits Discord", utf8.RuneCountInString(discord.Content) <= 2000, true)
		Equal(t, "fits ntfy", len(text) <= 4096, true)
		Contains(t, text, "baton approve r1 'c; rm x'\n", "And 7 more.")
	}
}

func TestPauses(t *testing.T) {
	down := errors.New("down")
	Equal(t, "the first", pauseAfter(1, down), time.Second)
	Equal(t, "the fourth", pauseAfter(4, down), 8*time.Second)
	Equal(t, "a late one", pauseAfter(900, down), longestPause)
	Equal(t, "one that was asked for", pauseAfter(1, refusal{retryAfter: time.Minute}), time.Minute)
}

func TestWhatIsSecretInAURL(t *testing.T) {
	for address, want := range map[string]string{
		"http://localhost:9000/":                     "",
		"https://a.example/hook":                     "https://a.example/hook",
		"https://me:pa55w0rd9@a.example":             "https://me:pa55w0rd9@a.example pa55w0rd9",
		"https://a.example/x?k=0a1b2c3d4e5f6g7h8i9j": "0a1b2c3d4e5f6g7h8i9j https://a.example/x?k=0a1b2c3d4e5f6g7h8i9j",
	} {
		Equal(t, address, strings.TrimSpace(strings.Join(secretsIn(address), " ")), want)
	}
}
