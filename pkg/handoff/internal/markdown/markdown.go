// Package markdown reads and writes a handoff as a Markdown document, and reads plans.
//
// Reading has two steps. Package [syntax] cuts the text into numbered lines and blocks,
// and knows no field. This package then classifies them: sessions.go picks the newest
// handoff in the file, outline.go, headings.go and phrases.go say which field a section
// names, and read.go, summary.go, items.go and decisions.go fill that field. What no heading
// places goes through loose.go, which takes the items that speak for themselves, and hints.go,
// which takes the lists that bear out a hint in their heading. The rest is notes. Last,
// next.go puts the next steps in order.
package markdown

// Handoff is what a document says. The keys of its maps are the JSON names of a state's fields.
type Handoff struct {
	Text      map[string]string
	Lists     map[string][]string
	Objects   map[string]string // compact JSON, or "" if empty: evidence, metadata and [OtherKeys]
	Decisions []Decision
	Notes     []Note
	Retired   []Retirement
}

// NewHandoff returns an empty handoff.
func NewHandoff() Handoff {
	return Handoff{Text: map[string]string{}, Lists: map[string][]string{}, Objects: map[string]string{}}
}

// The items that have parts. OtherKeys is a JSON object of the parts that have no field, or "".
type (
	Decision   struct{ Decision, Rationale, By, OtherKeys string }
	Note       struct{ Title, Text, OtherKeys string }
	Retirement struct{ Item, Why, By, OtherKeys string }
)

// Names for the JSON keys that have no field.
const (
	OtherKeys = "other keys" // of the state
	ItemKeys  = "item keys"  // of a decision, a note or a retirement
)

// JSONReader reports whether text is JSON that the field can hold. It returns it compact, or "" if it is empty.
type JSONReader func(field, text string) (object string, ok bool)
