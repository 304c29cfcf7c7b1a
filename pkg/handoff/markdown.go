package handoff

import (
	"bytes"
	"cmp"

	"example.com/baton/pkg/handoff/internal/markdown"
)

// Markdown writes s as a handoff document. [Parse] reads any valid state back
// from it unchanged. Everything is in the visible text, so edits take effect.
func (s State) Markdown() string {
	document := markdown.Write(s.toMarkdown())
	if read, _ := readMarkdown(document, nil); !bytes.Equal(read.AppendJSON(nil), s.AppendJSON(nil)) {
		return markdown.MarkExact(document)
	}
	return document
}

func (s *State) toMarkdown() markdown.Handoff {
	h := markdown.NewHandoff()
	for _, key := range stateKeys {
		switch field := s.field(key).(type) {
		case *string:
			h.Text[key] = *field
		case *[]string:
			h.Lists[key] = *field
		case *Evidence, *Object:
			h.Objects[key] = encodeUnlessEmpty(field)
		}
	}
	h.Objects[markdown.OtherKeys] = encodeUnlessEmpty(&s.Extra)
	for _, d := range s.Decisions {
		h.Decisions = append(h.Decisions, markdown.Decision{Decision: d.Decision, Rationale: d.Rationale, By: d.By, OtherKeys: string(d.unknown)})
	}
	for _, n := range s.Notes {
		h.Notes = append(h.Notes, markdown.Note{Title: n.Title, Text: n.Text, OtherKeys: string(n.unknown)})
	}
	for _, r := range s.Retired {
		h.Retired = append(h.Retired, markdown.Retirement{Item: r.Item, Why: r.Why, By: r.By, OtherKeys: string(r.unknown)})
	}
	return h
}

func readMarkdown(text string, labels map[int]string) (s State, h markdown.Reading) {
	h = markdown.Read(text, readEmbeddedJSON, labels)
	for _, key := range stateKeys {
		switch field := s.field(key).(type) {
		case *string:
			*field = h.Text[key]
		case *[]string:
			*field = h.Lists[key]
		case *Evidence, *Object:
			_ = decodeValue([]byte(cmp.Or(h.Objects[key], "null")), key, field) // readEmbeddedJSON has checked it
		}
	}
	_ = s.Extra.UnmarshalJSON([]byte(cmp.Or(h.Objects[markdown.OtherKeys], "null")))
	for _, d := range h.Decisions {
		s.Decisions = append(s.Decisions, Decision{d.Decision, d.Rationale, d.By, unknownKeys(d.OtherKeys)})
	}
	for _, n := range h.Notes {
		s.Notes = append(s.Notes, Note{n.Title, n.Text, unknownKeys(n.OtherKeys)})
	}
	for _, r := range h.Retired {
		s.Retired = append(s.Retired, Retirement{r.Item, r.Why, r.By, unknownKeys(r.OtherKeys)})
	}
	return s, h
}

// readEmbeddedJSON is the [markdown.JSONReader] of a state.
func readEmbeddedJSON(field, text string) (object string, ok bool) {
	var o Object
	var target any = &o
	if field == "evidence" {
		target = new(Evidence)
	}
	if decodeValue([]byte(text), field, target) != nil {
		return "", false
	}
	if field == markdown.ItemKeys {
		keys, ok := unknownKeysOf(o.members)
		return string(keys), ok
	}
	return encodeUnlessEmpty(target), true
}
