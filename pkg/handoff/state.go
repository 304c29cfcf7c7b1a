package handoff

import (
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

// MaxSize is the size in bytes of the largest task, state or document.
const MaxSize = 8 << 20

// State is everything that the next agent needs to carry a task on.
type State struct {
	Task           string       `json:"task"`
	From           string       `json:"from_agent"`
	To             string       `json:"to_agent"`
	Phase          string       `json:"phase"`
	Reason         string       `json:"reason"`  // why the work changes hands
	Summary        string       `json:"summary"` // what exists right now
	Completed      []string     `json:"completed"`
	Pending        []string     `json:"pending"`
	Decisions      []Decision   `json:"decisions"`
	Constraints    []string     `json:"constraints"`
	NextSteps      []string     `json:"next_steps"`
	ImportantFiles []string     `json:"important_files"`
	Errors         []string     `json:"errors"` // what was tried and failed
	Risks          []string     `json:"risks"`
	Notes          []Note       `json:"notes"`
	Plan           string       `json:"plan"` // the path of the plan being followed
	Date           string       `json:"date"`
	Evidence       Evidence     `json:"evidence"`
	Retired        []Retirement `json:"retired,omitempty"`
	Metadata       Object       `json:"metadata"`
	Extra          Object       `json:"-"` // top-level JSON keys that this version does not know
}

// Decision is a choice that later agents should not make again.
// In JSON it may also be a plain string.
type Decision struct {
	Decision  string `json:"decision"`
	Rationale string `json:"rationale,omitempty"`
	By        string `json:"by,omitempty"`
	unknown   unknownKeys
}

// Note is text that belongs to no other field.
type Note struct {
	Title   string `json:"title,omitempty"`
	Text    string `json:"text"`
	unknown unknownKeys
}

// Retirement records that an item no longer holds, and why.
type Retirement struct {
	Item    string `json:"item"`
	Why     string `json:"why"`
	By      string `json:"by,omitempty"`
	unknown unknownKeys
}

// Evidence is what the runtime saw for itself, as opposed to what a model said.
type Evidence struct {
	Branch   string            `json:"branch,omitempty"`
	Head     string            `json:"head,omitempty"`
	Files    map[string]string `json:"files,omitempty"` // path to SHA-256 in hex; "" if the file is missing
	Written  []string          `json:"written,omitempty"`
	Commands []Command         `json:"commands,omitempty"`
	unknown  unknownKeys
}

// Command is a command that ran, and how it ended.
type Command struct {
	Command  string `json:"command"`
	Cwd      string `json:"cwd,omitempty"`
	ExitCode int    `json:"exit_code"`
	unknown  unknownKeys
}

// IsZero reports whether nothing was observed.
func (e Evidence) IsZero() bool {
	return e.Branch == "" && e.Head == "" && e.unknown == "" && len(e.Files)+len(e.Written)+len(e.Commands) == 0
}

// ValidationError lists every field at fault in a state or an update.
type ValidationError struct {
	Fields   []string // JSON names
	problems []string // one for each field
}

func (e *ValidationError) Error() string {
	if len(e.problems) == 0 {
		return "invalid fields: " + strings.Join(e.Fields, ", ")
	}
	return strings.Join(e.problems, "; ")
}

// add records the first problem of each field.
func (e *ValidationError) add(field, problem string) {
	if !slices.Contains(e.Fields, field) {
		e.Fields = append(e.Fields, field)
		e.problems = append(e.problems, field+" "+problem)
	}
}

func (e *ValidationError) orNil() error {
	if len(e.Fields) == 0 {
		return nil
	}
	return &ValidationError{e.Fields, e.problems}
}

// Validate returns a [*ValidationError] if the task, the sender or the receiver is blank.
func (s State) Validate() error {
	var faults ValidationError
	for _, field := range s.Missing([]string{"task", "from_agent", "to_agent"}) {
		faults.add(field, "must be a non-empty string")
	}
	return faults.orNil()
}

// Fields lists the names that an agent can be required to fill.
func Fields() []string {
	return []string{"phase", "reason", "summary", "completed", "pending", "decisions", "constraints",
		"next_steps", "important_files", "errors", "risks", "notes", "plan", "metadata"}
}

// Missing returns those of the given JSON field names that are empty in s.
func (s State) Missing(fields []string) []string {
	var missing []string
	for _, name := range fields {
		if !s.has(name) {
			missing = append(missing, name)
		}
	}
	return missing
}

func (s *State) has(name string) bool {
	switch field := s.field(name).(type) {
	case *string:
		return !prose.Blank(*field)
	case *[]string:
		return slices.ContainsFunc(*field, func(item string) bool { return !prose.Blank(item) })
	case *[]Decision:
		return slices.ContainsFunc(*field, func(d Decision) bool { return !prose.Blank(d.Decision) })
	case *[]Note:
		return len(*field) > 0
	case *[]Retirement:
		return len(*field) > 0
	case *Evidence:
		return !field.IsZero()
	case *Object:
		return field.Len() > 0
	}
	return false
}

// stateKeys are the JSON names of a state, in the order in which they are written.
var stateKeys = []string{"task", "from_agent", "to_agent", "phase", "reason", "summary", "completed", "pending",
	"decisions", "constraints", "next_steps", "important_files", "errors", "risks", "notes", "plan", "date",
	"evidence", "retired", "metadata"}

// field returns a pointer to the field with this JSON name, or nil.
func (s *State) field(name string) any {
	switch name {
	case "task":
		return &s.Task
	case "from_agent":
		return &s.From
	case "to_agent":
		return &s.To
	case "phase":
		return &s.Phase
	case "reason":
		return &s.Reason
	case "summary":
		return &s.Summary
	case "completed":
		return &s.Completed
	case "pending":
		return &s.Pending
	case "decisions":
		return &s.Decisions
	case "constraints":
		return &s.Constraints
	case "next_steps":
		return &s.NextSteps
	case "important_files":
		return &s.ImportantFiles
	case "errors":
		return &s.Errors
	case "risks":
		return &s.Risks
	case "notes":
		return &s.Notes
	case "plan":
		return &s.Plan
	case "date":
		return &s.Date
	case "evidence":
		return &s.Evidence
	case "retired":
		return &s.Retired
	case "metadata":
		return &s.Metadata
	}
	return nil
}

// lists returns the fields that are lists of plain text.
func (s *State) lists() [7]*[]string {
	return [...]*[]string{&s.Completed, &s.Pending, &s.Constraints, &s.NextSteps, &s.ImportantFiles, &s.Errors, &s.Risks}
}
