package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff"
)

const (
	keptRequests = 30
	longestNote  = 16 << 10 // bytes; what is longer is mostly pasted output
)

// transcript is what a compaction is most likely to blur.
type transcript struct {
	requests []string // the user's own words
	reply    string   // the assistant's last
	edited   []string
	known    bool // whether any line had a message
}

// line is one line of a Claude Code transcript. The format is not promised, so what does not fit is passed over.
type line struct {
	Type      string `json:"type"`
	Meta      bool   `json:"isMeta"`
	Sidechain bool   `json:"isSidechain"`
	Summary   bool   `json:"isCompactSummary"`
	Message   struct {
		Content blocks `json:"content"`
	} `json:"message"`
}

type block struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Name  string `json:"name"`
	Input struct {
		File  string `json:"file_path"`
		Fresh bool   `json:"fresh"`
	} `json:"input"`
}

// blocks is a message's content: a list, or one plain text.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(b))
}

func readTranscript(r io.Reader) (t transcript, err error) {
	for lines := bufio.NewReader(r); err == nil; {
		var data []byte
		var l line
		data, err = lines.ReadBytes('\n')
		if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &l) == nil {
			t.add(l)
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return t, err
	case !t.known:
		return t, errors.New("it has no messages in a form that this Baton knows")
	}
	return t, nil
}

func (t *transcript) add(l line) {
	if l.Summary { // what came before was saved at that compaction, and may have been retired since
		*t = transcript{}
	}
	t.known = t.known || len(l.Message.Content) > 0
	if l.Meta || l.Sidechain || l.Summary {
		return
	}
	for _, b := range l.Message.Content {
		text := strings.TrimSpace(b.Text)
		switch {
		case b.Type == "tool_use" && slices.Contains([]string{"Edit", "MultiEdit", "Write"}, b.Name):
			t.edited = append(t.edited, b.Input.File)
		case b.Type == "tool_use" && strings.HasSuffix(b.Name, "__handoff") && b.Input.Fresh:
			// Only the request that led to the new task belongs to it.
			t.requests, t.edited = t.requests[max(0, len(t.requests)-1):], nil
		case b.Type != "text" || text == "":
		case l.Type == "assistant":
			t.reply = text
		case l.Type == "user" && !fromHost(text):
			t.requests = append(t.requests, text)
		}
	}
}

// fromHost reports whether Claude Code wrote a text in the user's place.
func fromHost(text string) bool {
	return slices.ContainsFunc([]string{"<command-", "<local-command-", "<system-reminder>", "[Request interrupted"},
		func(start string) bool { return strings.HasPrefix(text, start) })
}

// update adds only notes and files, so it replaces nothing that the assistant saved.
func (t transcript) update(workspace string) (u handoff.Update) {
	note := func(title, text string) {
		if len(text) > longestNote {
			// Between words, because half a secret could not be redacted.
			text = strings.ToValidUTF8(text[:max(0, strings.LastIndexAny(text[:longestNote], " \n"))], "") + " …"
		}
		u.Notes = append(u.Notes, handoff.Note{Title: title, Text: text})
	}
	for _, request := range t.requests[max(0, len(t.requests)-keptRequests):] {
		note("The user said", request)
	}
	if t.reply != "" {
		note("Last reply before a compaction", t.reply)
	}
	root := resolved(workspace)
	for _, file := range t.edited {
		if name, err := filepath.Rel(root, resolved(file)); err == nil && file != "" && filepath.IsLocal(name) {
			u.ImportantFiles = append(u.ImportantFiles, filepath.ToSlash(name))
		}
	}
	return u
}

// resolved returns an absolute path without links, or "" if there is no such file.
func resolved(path string) string {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}
