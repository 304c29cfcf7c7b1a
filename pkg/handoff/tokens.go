package handoff

import (
	"example.com/baton/pkg/handoff/internal/prose"
)

// EstimateTokens guesses how many tokens a model makes of text, and errs on the
// high side. It follows how tokenizers cut text, so JSON, Base64 and Chinese
// count for far more than their length suggests. It is never below a quarter of
// the length in bytes.
func EstimateTokens(text string) int { return prose.Tokens(text) }

// Clip cuts the middle out of text, so that head and tail together are
// estimated at no more than tokens. If nothing is cut, head is all of text.
//
// Deprecated: Only Baton's runtime needs this. [State.View] fits a state to a budget.
func Clip(text string, tokens int) (head, tail string, cut bool) { return prose.Clip(text, tokens) }
