package baton

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/baton/pkg/events"
)

// attend puts each gated call and each question of a run before the worker's functions.
func (c *Client) attend(ctx context.Context, id string, w Worker) error {
	var failure error
	err := c.Follow(ctx, id, func(e Event) bool {
		switch e.Data.(type) {
		case events.ApprovalRequested, events.QuestionAsked:
			for more := true; more && failure == nil; {
				more, failure = c.attendOnce(ctx, id, w)
			}
		}
		return failure == nil
	})
	return cmp.Or(failure, err)
}

// attendOnce deals with one call that waits, and reports whether there was one.
func (c *Client) attendOnce(ctx context.Context, id string, w Worker) (bool, error) {
	s, err := c.Status(ctx, id)
	switch {
	case err != nil:
		return false, err
	case w.Approve != nil && len(s.Approvals) > 0:
		verdict := Verdict{Call: s.Approvals[0].ID, Approved: true}
		if denial := w.Approve(ctx, s.Approvals[0]); denial != nil {
			verdict.Approved, verdict.Reason = false, denial.Error()
		}
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if _, err := c.Decide(ctx, id, verdict); !errors.Is(err, ErrRefused) { // or else somebody was quicker
			return true, err
		}
		return true, nil
	case w.Answer != nil && len(s.Questions) > 0:
		return true, c.answerWith(ctx, id, s.Questions[0], w.Answer)
	}
	return false, nil
}

func (c *Client) answerWith(ctx context.Context, id string, q Question, answer func(context.Context, Question) (string, error)) error {
	text, err := answer(ctx, q)
	if err != nil {
		return err
	}
	_, refusal := c.Answer(ctx, id, Answer{ID: q.ID, Text: text})
	if !errors.Is(refusal, ErrRefused) {
		return refusal
	}
	// If the question no longer waits, somebody was quicker. Otherwise the text was at fault.
	s, err := c.Status(ctx, id)
	if slices.ContainsFunc(s.Questions, func(open Question) bool { return open.ID == q.ID }) {
		return refusal
	}
	return err
}
