package web

import (
	"context"

	"example.com/baton/pkg/handoff"
)

// source is a text that the page wants read. Nothing is stored.
type source struct {
	Text string `json:"text"`
}

// reading is how a handoff document was understood.
type reading struct {
	Form    handoff.Form  `json:"form"`
	Remarks []string      `json:"remarks,omitempty"`
	State   handoff.State `json:"state"`
}

func readHandoff(_ context.Context, _ string, in source) (reading, error) {
	doc, err := handoff.Parse([]byte(in.Text))
	if err != nil {
		return reading{}, badRequest("%v", err)
	}
	return reading{doc.Form, doc.Remarks, doc.State}, nil
}
