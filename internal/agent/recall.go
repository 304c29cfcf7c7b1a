package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

type recallArgs struct {
	Query  string `json:"query,omitempty"`
	CallID string `json:"call_id,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

// taskID reads the task as if it were a call's result.
const taskID = "task"

func (s *callScope) recall(ctx context.Context, in recallArgs) (string, error) {
	if in.CallID == "" && strings.TrimSpace(in.Query) == "" {
		return "", errors.New("give a query or a call_id")
	}
	history, err := s.journal.History(ctx, s.run)
	if err != nil {
		return "", err
	}
	if in.CallID == "" {
		return s.search(ctx, history, in.Query)
	}
	text := s.state.Task
	if in.CallID != taskID {
		f, ok := resultOf(history, in.CallID)
		if !ok && strings.TrimSpace(in.Query) != "" { // small models make an id up
			return s.search(ctx, history, in.Query)
		} else if !ok {
			return "", fmt.Errorf("no finished call has the id %q", in.CallID)
		}
		if text, err = s.journal.Output(ctx, f); err != nil {
			return "", err
		}
	}
	if in.Query != "" && in.Offset == 0 {
		return s.fit(passages(in.CallID, "", text, in.Query)), nil
	}
	return page(text, in.Offset, s.budget)
}

func resultOf(history []events.Event, id string) (events.ToolFinished, bool) {
	for _, e := range history {
		if f, ok := e.Data.(events.ToolFinished); ok && f.CallID == id {
			return f, true
		}
	}
	return events.ToolFinished{}, false
}

// page returns as much of text from offset as the budget takes, and says where to go on.
func page(text string, offset, budget int) (string, error) {
	if offset < 0 || offset > len(text) {
		return "", fmt.Errorf("offset must be from 0 to %d", len(text))
	}
	const footer = 30
	end := min(len(text), offset+6*budget)
	for end > offset+utf8.UTFMax && handoff.EstimateTokens(text[offset:end]) > budget-footer {
		end = offset + (end-offset)*9/10
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	if end == len(text) {
		return text[offset:] + "\n[the end]", nil
	}
	return fmt.Sprintf("%s\n[go on from offset %d of %d]", text[offset:end], end, len(text)), nil
}

// search looks in the state, then in earlier summaries and tool results, newest first.
func (s *callScope) search(ctx context.Context, history []events.Event, query string) (string, error) {
	var found []string
	for _, hit := range s.state.Recall(query) {
		if hit.Field == taskID {
			hit.Field = fmt.Sprintf("call_id %s, offset %d", taskID, hit.Offset)
		}
		found = append(found, fmt.Sprintf("[%s] %s", hit.Field, hit.Text))
	}
	var earlier []string
	for _, e := range slices.Backward(history) {
		switch d := e.Data.(type) {
		case events.Handoff:
			if text := strings.Join(slices.Concat([]string{d.State.Summary}, d.State.NextSteps, d.State.Pending), "\n"); d.State.Summary != s.state.Summary {
				for _, hit := range handoff.Search(text, query) {
					earlier = append(earlier, fmt.Sprintf("[earlier handoff from %s] %s", d.State.From, hit.Text))
				}
			}
		case events.ToolFinished:
			if d.Name == recallTool {
				continue
			}
			text, err := s.journal.Output(ctx, d)
			if err != nil {
				return "", err
			}
			hits := passages(d.CallID, d.Name+", ", text, query)
			earlier = append(earlier, hits[:min(3, len(hits))]...)
		}
	}
	// What holds the very words comes first, wherever it is from.
	found = append(found, earlier...)
	exact := func(line string) bool { return strings.Contains(strings.ToLower(line), strings.ToLower(query)) }
	return s.fit(slices.Concat(slices.DeleteFunc(slices.Clone(found), func(l string) bool { return !exact(l) }), slices.DeleteFunc(found, exact))), nil
}

func passages(callID, label, text, query string) []string {
	var lines []string
	for _, hit := range handoff.Search(text, query) {
		lines = append(lines, fmt.Sprintf("[%scall_id %s, offset %d] %s", label, callID, hit.Offset, hit.Text))
	}
	return lines
}

// fit returns as many of the findings as the budget takes.
func (s *callScope) fit(found []string) string {
	if len(found) == 0 {
		return "Nothing in the record matches."
	}
	room := s.budget - 20
	for i, line := range found {
		room -= handoff.EstimateTokens(line) + 1
		if room < 0 && i > 0 {
			return fmt.Sprintf("%s\n[%d more: narrow the query]", strings.Join(found[:i], "\n"), len(found)-i)
		}
	}
	return strings.Join(found, "\n")
}
