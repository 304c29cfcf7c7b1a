package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
)

// claude reads Claude Code's transcripts, in which a call and its result are separate records.
type claude struct {
	calls map[string]claudeCall // those that have no result yet
	tasks []claudeTask
}

type claudeCall struct {
	claudeBlock
	from, to int // the steps that stand for it
}

type claudeTask struct {
	id string
	todo
}

type claudeRecord struct {
	Type, SessionID, Cwd, GitBranch                          string
	IsMeta, IsSidechain, IsCompactSummary, IsAPIErrorMessage bool

	Origin  origin
	Message struct {
		Model   string
		Content claudeBlocks
	}
	ToolUseResult struct{ Answers map[string]string } // by question

	Attachment struct {
		Type, CommandMode string
		IsMeta            bool
		Origin            origin
		Prompt            content
	}
}

// origin is who sent a message in the person's place, where that is recorded.
type origin struct{ Kind string }

func (o origin) human() bool { return o.Kind == "" || o.Kind == "human" }

type claudeBlock struct {
	Type, Text, ID, Name string
	Input                struct {
		arguments
		Plan, Subject, TaskID, Status string

		Background bool `json:"run_in_background"`
	}
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   content
}

type claudeBlocks []claudeBlock

func (b *claudeBlocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = claudeBlocks{{Type: "text", Text: text}}
	} else {
		decode(data, (*[]claudeBlock)(b))
	}
	return nil
}

func (c *claude) read(s *Session, record []byte) bool {
	var r claudeRecord
	if !decode(record, &r) || r.IsSidechain {
		return false
	}
	s.ID, s.Dir, s.Branch = cmp.Or(r.SessionID, s.ID), cmp.Or(s.Dir, r.Cwd), cmp.Or(r.GitBranch, s.Branch)
	switch a := r.Attachment; {
	case r.Type == "attachment" && a.Type == "queued_command": // typed while the assistant was at work
		if !a.IsMeta && a.Origin.human() && cmp.Or(a.CommandMode, "prompt") == "prompt" {
			s.request(a.Prompt.String())
		}
	case r.Type != "user" && r.Type != "assistant":
		return false
	case r.IsCompactSummary:
		s.Steps = append(s.Steps, Step{Kind: Compaction})
	case !r.IsMeta:
		for _, block := range r.Message.Content {
			c.block(s, r, block)
		}
	}
	return true
}

func (c *claude) block(s *Session, r claudeRecord, b claudeBlock) {
	switch {
	case b.Type == "tool_use":
		// The transcript may end before the result does, so a call counts until it is known to have failed.
		from := len(s.Steps)
		s.tool(b.Name, b.Input.arguments)
		if b.Name == "ExitPlanMode" {
			s.add(Plan, b.Input.Plan)
		}
		c.calls[b.ID] = claudeCall{b, from, len(s.Steps)}
		if b.Name == "Bash" {
			s.start(b.ID, b.Input.Command)
		}
	case b.Type == "tool_result":
		c.result(s, c.calls[b.ToolUseID], b, r.ToolUseResult.Answers)
		delete(c.calls, b.ToolUseID)
	case b.Type != "text":
	case r.IsAPIErrorMessage:
		s.add(Failure, b.Text)
	case r.Type == "assistant" && r.Message.Model != "<synthetic>":
		s.add(Reply, b.Text)
	case r.Type == "user" && r.Origin.human():
		s.request(b.Text)
	}
}

var (
	claudeExit     = regexp.MustCompile(`^(?:Error: )?Exit code (\d+)\n?`)
	claudeTaskID   = regexp.MustCompile(`#(\w+)`)
	claudeFeedback = regexp.MustCompile(`(?s)^The user doesn't want to proceed.*?the user said:\s*(.+)`)
)

func (c *claude) result(s *Session, call claudeCall, result claudeBlock, answers map[string]string) {
	in, text := call.Input, result.Content.String()
	if result.IsError {
		s.end(call.ID)
		clear(s.Steps[call.from:call.to])
		if exit := claudeExit.FindStringSubmatch(text); exit != nil && call.Name == "Bash" {
			code, _ := strconv.Atoi(exit[1])
			s.command(in.Command, text[len(exit[0]):], code)
		} else if feedback := claudeFeedback.FindStringSubmatch(text); feedback != nil { // typed when refusing the call
			s.request(feedback[1])
		}
		return
	}
	switch call.Name {
	case "Bash":
		if !in.Background { // or the result says only that it has started
			s.end(call.ID)
			s.command(in.Command, text, 0)
		}
	case "AskUserQuestion":
		for _, question := range slices.Sorted(maps.Keys(answers)) {
			s.add(Request, fmt.Sprintf("In answer to %q: %s", question, answers[question]))
		}
	case "TaskCreate":
		id := strconv.Itoa(len(c.tasks) + 1)
		if given := claudeTaskID.FindStringSubmatch(text); given != nil {
			id = given[1]
		}
		c.tasks = append(c.tasks, claudeTask{id, todo{Content: in.Subject}})
		c.listTasks(s)
	case "TaskUpdate":
		if i := slices.IndexFunc(c.tasks, func(t claudeTask) bool { return t.id == in.TaskID }); i >= 0 {
			task := &c.tasks[i]
			task.Content, task.Status = cmp.Or(in.Subject, task.Content), cmp.Or(in.Status, task.Status)
			c.listTasks(s)
		}
	}
}

func (c *claude) listTasks(s *Session) {
	var list []todo
	for _, task := range c.tasks {
		list = append(list, task.todo)
	}
	s.todos(list)
}
