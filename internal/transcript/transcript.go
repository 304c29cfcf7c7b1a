// Package transcript reads what a coding assistant recorded of a session.
//
// No assistant promises to keep its format, so a record that does not fit is passed over.
// Texts are returned as they were recorded, secrets included.
package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"example.com/baton/internal/assistant"
)

// ErrUnknownFormat means that no record of a transcript could be read as a message.
var ErrUnknownFormat = errors.New("it has no messages in a form that this Baton knows")

// Session is one conversation. As a transcript grows, its steps are only added to.
type Session struct {
	Assistant assistant.Assistant
	ID        string
	Dir       string // where it started, if that is recorded
	Branch    string // the latest Git branch that is recorded
	Steps     []Step
	Ahead     bool // the last step is from EndWith, and not from the transcript

	running map[string]int // the steps of the commands that have no result yet, by call
}

// Kind says what a step is, and so which of its fields are set.
type Kind int

// The kinds of step. A step of no kind stands for a call that failed, or for the start of one that has ended since.
const (
	Request    Kind = iota + 1 // Text is the person's own words
	Reply                      // Text is the assistant's
	Plan                       // Text is a plan in prose
	Todos                      // Todos is the whole to-do list
	Edit                       // Text is the path of a file that was changed
	Command                    // Text was run, and gave Output and ExitCode
	Started                    // Text was run, and no result is recorded
	Noted                      // the assistant called Baton's note
	HandedOff                  // or its handoff
	Restarted                  // or its handoff with fresh
	Compaction                 // the assistant's context was summarised
	Failure                    // Text is why the turn could not go on
)

// Step is one thing that happened in a session.
type Step struct {
	Kind     Kind
	Text     string
	Output   string
	ExitCode int
	Todos    []Todo
}

// Todo is an item of a to-do list.
type Todo struct {
	Text string
	Done bool
}

// A reader adds the records of one assistant's transcript to a session.
type reader interface {
	// read reports whether the record was a message.
	read(s *Session, record []byte) bool
}

func readerOf(a assistant.Assistant) reader {
	switch a.Name {
	case assistant.Claude:
		return &claude{calls: map[string]claudeCall{}}
	case assistant.Codex:
		return codex{}
	case assistant.Gemini:
		return gemini{seen: map[string]bool{}}
	}
	return opencode{}
}

// Read reads a transcript of one JSON record a line.
func Read(a assistant.Assistant, r io.Reader) (Session, error) {
	s, records, known := Session{Assistant: a, running: map[string]int{}}, readerOf(a), false
	for lines := bufio.NewReaderSize(r, 1<<16); ; {
		line, err := lines.ReadBytes('\n')
		known = records.read(&s, bytes.TrimPrefix(line, []byte("\ufeff"))) || known
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return s, err
		case !known:
			return s, ErrUnknownFormat
		default:
			return s, nil
		}
	}
}

// ReadFile reads the transcript at path. One that records no id is known by its path.
func ReadFile(a assistant.Assistant, path string) (Session, error) {
	file, err := os.Open(path)
	if err != nil {
		return Session{}, fmt.Errorf("read the transcript: %w", err)
	}
	defer file.Close()
	s, err := Read(a, file)
	if err != nil {
		return s, fmt.Errorf("read the transcript %s: %w", path, err)
	}
	if s.ID == "" {
		s.ID = path
	}
	return s, nil
}

// decode fills in the fields of a record that have the expected types.
func decode(record []byte, into any) bool {
	err := json.Unmarshal(record, into)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}

// HasRequest reports whether the person has said anything.
func (s *Session) HasRequest() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Kind == Request })
}

// EndWith adds a step that is known to be the last, unless the transcript has it already.
// An assistant may report all the replies of a turn as one.
func (s *Session) EndWith(kind Kind, text string) {
	if n := len(s.Steps); n == 0 || s.Steps[n-1].Kind != kind || !strings.Contains(text, s.Steps[n-1].Text) {
		s.add(kind, text)
		s.Ahead = len(s.Steps) > n
	}
}

// add leaves out a text that is blank, or that was just recorded in another form.
func (s *Session) add(kind Kind, text string) {
	text = strings.TrimSpace(text)
	if n := len(s.Steps); text == "" || n > 0 && s.Steps[n-1].Kind == kind && s.Steps[n-1].Text == text {
		return
	}
	s.Steps = append(s.Steps, Step{Kind: kind, Text: text})
}

// hostTags wrap what an assistant's program writes in the person's place.
const hostTags = `system-reminder|task-notification|bash-(?:input|stdout|stderr)|command-(?:name|message|args)|local-command-[a-z]+|` +
	`ide_[a-z_]+|user-prompt-submit-hook|teammate-message|cross-session-message|hook_context|session_context|state_snapshot|` +
	`environment_context|user_instructions|user_shell_command|turn_aborted|subagent_notification|hook_prompt`

var (
	hostOpening = regexp.MustCompile(`(?m)^[ \t]*<(` + hostTags + `)(?:\s[^>]*)?>`)
	reminder    = regexp.MustCompile(`(?s)<system-reminder>.*?</system-reminder>\s*$`) // may be joined to the end of a line
	hostRemark  = regexp.MustCompile(`^(\[Request interrupted|System: Please continue)`)
	slashName   = regexp.MustCompile(`(?s)<command-name>(.*?)</command-name>`)
	slashArgs   = regexp.MustCompile(`(?s)<command-args>(.*?)</command-args>`)
)

// request adds the person's part of a message. A tag counts as the host's only where it starts a line, so a person can write about one.
func (s *Session) request(text string) {
	// What follows a command of the person's own making is their words. Claude Code starts those with the message, and its own with the name.
	if name, args := slashName.FindStringSubmatch(text), slashArgs.FindStringSubmatch(text); strings.HasPrefix(text, "<command-message>") && name != nil && args != nil {
		s.add(Request, name[1]+" "+args[1])
		return
	}
	var own strings.Builder
	for {
		at := hostOpening.FindStringSubmatchIndex(text)
		if at == nil {
			break
		}
		own.WriteString(text[:at[0]])
		_, text, _ = strings.Cut(text[at[1]:], "</"+text[at[2]:at[3]]+">")
	}
	if words := strings.TrimSpace(reminder.ReplaceAllString(own.String()+text, "")); !hostRemark.MatchString(words) {
		s.add(Request, words)
	}
}

// arguments are those that matter here, of the tools of all the assistants.
type arguments struct {
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	CamelPath    string `json:"filePath"`
	Command      string `json:"command"`
	PatchText    string `json:"patchText"`
	Fresh        bool   `json:"fresh"`
	Name         string `json:"name"`
	Todos        []todo `json:"todos"`
}

type todo struct{ Content, Description, Step, Status string }

func (s *Session) todos(list []todo) {
	step := Step{Kind: Todos}
	for _, t := range list {
		text := strings.TrimSpace(t.Content + t.Description + t.Step)
		if text != "" && t.Status != "cancelled" && t.Status != "deleted" {
			step.Todos = append(step.Todos, Todo{Text: text, Done: t.Status == "completed"})
		}
	}
	s.Steps = append(s.Steps, step)
}

func (s *Session) command(command, output string, exitCode int) {
	s.Steps = append(s.Steps, Step{Kind: Command, Text: command, Output: output, ExitCode: exitCode})
}

// start adds a command that stands as started until its call ends.
func (s *Session) start(call, command string) {
	if _, known := s.running[call]; !known && command != "" {
		s.running[call] = len(s.Steps)
		s.Steps = append(s.Steps, Step{Kind: Started, Text: command})
	}
}

func (s *Session) end(call string) {
	if i, known := s.running[call]; known {
		s.Steps[i] = Step{}
		delete(s.running, call)
	}
}

var batonTool = regexp.MustCompile(`baton__?(note|handoff)$`)

// tool adds a call, if it is of a file tool, a to-do list or one of Baton's that saves.
func (s *Session) tool(name string, in arguments) {
	for _, path := range in.written(name) {
		s.Steps = append(s.Steps, Step{Kind: Edit, Text: path})
	}
	switch saves := batonTool.FindStringSubmatch(name); {
	case name == "TodoWrite" || name == "write_todos" || name == "todowrite":
		s.todos(in.Todos)
	case saves == nil || in.Name != "" && in.Name != s.Branch && s.Branch != "":
	case in.Fresh:
		s.Steps = append(s.Steps, Step{Kind: Restarted})
	case saves[1] == "handoff":
		s.Steps = append(s.Steps, Step{Kind: HandedOff})
	default:
		s.Steps = append(s.Steps, Step{Kind: Noted})
	}
}

// content is a message's text: a plain string, or those parts of a list that have one.
type content []string

func (c *content) UnmarshalJSON(data []byte) error {
	var whole string
	if json.Unmarshal(data, &whole) == nil {
		*c = content{whole}
		return nil
	}
	var parts []struct {
		Text    string
		Thought bool
	}
	decode(data, &parts)
	for _, part := range parts {
		if part.Text != "" && !part.Thought {
			*c = append(*c, part.Text)
		}
	}
	return nil
}

func (c content) String() string { return strings.Join(c, "\n") }
