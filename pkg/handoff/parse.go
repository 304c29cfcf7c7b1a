package handoff

// Form is one of the ways to write a state down.
type Form string

// The three forms.
const (
	FormJSON       Form = "json"
	FormMarkdown   Form = "markdown"
	FormHandoffKit Form = "handoffkit"
)
