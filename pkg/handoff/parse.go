package handoff

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"example.com/baton/internal/textfile"
	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// Form is one of the ways to write a state down.
type Form string

// The three forms.
const (
	FormJSON       Form = "json"
	FormMarkdown   Form = "markdown"
	FormHandoffKit Form = "handoffkit"
)

// Document is a state as it was read from a file.
type Document struct {
	State   State
	Form    Form
	Remarks []string // for a person: how headings were mapped, and which defaults were used
}

// What a Markdown document gets if it does not say.
const (
	defaultTask = "Continue the work in this handoff"
	defaultFrom = "previous-agent"
	defaultTo   = "next-agent"
)

// Parse reads a state in any of its forms, in UTF-8 or UTF-16.
//
// JSON must hold a valid state. Otherwise the error is a [*ValidationError],
// and the Document has the fields that could be read. Markdown may have any
// shape: text that fits no field goes to Notes, and a missing title, sender or
// receiver gets a default.
func Parse(data []byte) (Document, error) { return ParseSorted(data, nil) }

// ParseSorted is like [Parse], and lets sort place the blocks of a Markdown document that
// the rules left in notes. It does not call sort if that is nil, or if there are none.
func ParseSorted(data []byte, sort Sorter) (Document, error) {
	text, err := decodeDocument(data)
	if err != nil {
		return Document{}, err
	}
	if isJSON(strings.TrimSpace(text)) {
		return parseJSON(text)
	}
	state, remarks := readSorted(text, sort)
	for _, d := range []struct {
		field       *string
		name, value string
	}{{&state.Task, "title", defaultTask}, {&state.From, "sender", defaultFrom}, {&state.To, "receiver", defaultTo}} {
		if prose.Blank(*d.field) {
			*d.field = d.value
			remarks = append(remarks, fmt.Sprintf("no %s: using %q", d.name, d.value))
		}
	}
	return Document{state, FormMarkdown, remarks}, nil
}

func decodeDocument(data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", fmt.Errorf("the document is larger than the limit of %d MiB", MaxSize>>20)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", err
	}
	text = syntax.Unwrap(text)
	if prose.Blank(text) {
		return "", errors.New("the document is empty")
	}
	return text, nil
}

var leadingComments = regexp.MustCompile(`^(?:(?://|#).*\s+|/\*[^*]*\*/\s*)+\{`)

// isJSON is also true of broken JSON, which must not pass for prose.
func isJSON(text string) bool {
	if comments := leadingComments.FindString(text); comments != "" {
		return json.Valid([]byte(text[len(comments)-1:]))
	}
	list, isList := strings.CutPrefix(text, "[")
	return text[0] == '{' || isList && strings.HasPrefix(strings.TrimSpace(list), "{") || json.Valid([]byte(text))
}

func parseJSON(text string) (Document, error) {
	state, form, err := decodeState([]byte(text))
	var wrongTypes, blanks *ValidationError
	if err != nil && !errors.As(err, &wrongTypes) {
		return Document{}, err
	}
	errors.As(state.Validate(), &blanks)
	var faults ValidationError
	for _, key := range stateKeys {
		faults.copyProblem(blanks, key)
		faults.copyProblem(wrongTypes, key)
	}
	return Document{state, form, unreadRemarks(state)}, faults.orNil()
}

// unreadRemarks tells of what reached no field, such as a list under a misspelt key.
func unreadRemarks(s State) (remarks []string) {
	for key := range s.Extra.All() {
		remarks = append(remarks, fmt.Sprintf("%.80q is no field of a state: it is kept, and shown only among the metadata", key))
	}
	if parcel, _ := s.Metadata.Get(parcelKey); strings.Contains(string(parcel), `"`+formatKey+`"`) {
		remarks = append(remarks, "the fields under metadata."+parcelKey+" were not restored: they are of another format, or were edited")
	}
	return remarks
}

// copyProblem copies the problem of one field from another error, which may be nil.
func (e *ValidationError) copyProblem(from *ValidationError, field string) {
	for i := 0; from != nil && i < len(from.Fields); i++ {
		if from.Fields[i] == field {
			e.add(field, strings.TrimPrefix(from.problems[i], field+" "))
		}
	}
}
