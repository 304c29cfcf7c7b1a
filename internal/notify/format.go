package notify

import (
	"encoding/json"
	"strings"

	"example.com/baton/internal/cloudevent"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

// The bodies that incoming webhooks take.
type (
	slackMessage struct {
		Text        string `json:"text"`
		UnfurlLinks bool   `json:"unfurl_links"`
		UnfurlMedia bool   `json:"unfurl_media"`
	}
	discordMessage struct {
		Content         string `json:"content"`
		Flags           int    `json:"flags"`
		AllowedMentions struct {
			Parse [0]string `json:"parse"`
		} `json:"allowed_mentions"`
	}
)

const (
	discordNoEmbeds = 1 << 2
	zeroWidthSpace  = "\u200b"
)

// slackEscapes keep "<" from starting a mention or a link, which it does even in a code block.
// Other signs are left where they are harmless, since Mattermost shows escapes in a code block as they are.
var slackEscapes = strings.NewReplacer("<", "&lt;", "&lt;", "&amp;lt;", "&gt;", "&amp;gt;", "&amp;", "&amp;amp;")

// encode returns a notice as a receiver of that format takes it. In a chat it mentions nobody, has no markup, and has no link fetched.
func encode(format string, e events.Event) (contentType string, body []byte, err error) {
	text := strings.ReplaceAll(e.Data.(notice).Text, "@", "@"+zeroWidthSpace)
	switch format {
	case team.FormatText:
		return "text/plain; charset=utf-8", []byte(text), nil
	case team.FormatSlack:
		body, err = json.Marshal(slackMessage{Text: slackEscapes.Replace(codeBlock(text))})
		return "application/json", body, err
	case team.FormatDiscord:
		body, err = json.Marshal(discordMessage{Content: codeBlock(text), Flags: discordNoEmbeds})
		return "application/json", body, err
	}
	body, err = e.MarshalJSON()
	return cloudevent.ContentType, body, err
}

// codeBlock returns text in a block that it cannot close, and that Discord does not refuse as too long.
func codeBlock(text string) string {
	return "```\n" + events.Shorten(strings.ReplaceAll(text, "`", "`"+zeroWidthSpace), 1900) + "\n```"
}
