package transcript

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// codex reads Codex's rollouts. It takes messages from the events: the response items mix in the program's own text.
type codex struct{}

type codexRecord struct {
	Type    string
	Payload struct {
		Type, ID, Cwd, Message, Name, Arguments string

		Call  string `json:"call_id"`
		Git   struct{ Branch string }
		Error struct{ Message string }
		Item  codexItem
	}
}

type codexItem struct {
	ID, Type, Text, Status, Server, Tool string

	Content   content
	Arguments arguments
	Changes   map[string]struct {
		MovePath string `json:"move_path"`
	}
	Command  []string
	Output   string `json:"aggregated_output"`
	ExitCode *int   `json:"exit_code"`
}

func (c codex) read(s *Session, record []byte) bool {
	var r codexRecord
	if !decode(record, &r) {
		return false
	}
	switch p := r.Payload; r.Type + " " + p.Type {
	case "session_meta ":
		s.ID, s.Dir, s.Branch = cmp.Or(s.ID, p.ID), cmp.Or(s.Dir, p.Cwd), p.Git.Branch
	case "compacted ":
		s.Steps = append(s.Steps, Step{Kind: Compaction})
	case "response_item function_call":
		var in struct {
			Plan []todo
			Cmd  string
		}
		switch valid := decode([]byte(p.Arguments), &in); {
		case valid && p.Name == "update_plan":
			s.todos(in.Plan)
		case valid && p.Name == "exec_command":
			s.start(p.Call, in.Cmd)
		}
	case "response_item function_call_output":
		s.end(p.Call)
	case "event_msg task_complete":
		s.add(Failure, p.Error.Message)
	case "event_msg user_message":
		s.request(p.Message)
		return true
	case "event_msg agent_message":
		s.add(Reply, p.Message)
		return true
	case "event_msg item_completed":
		s.end(p.Item.ID)
		c.item(s, p.Item)
		return true
	}
	return false
}

func (codex) item(s *Session, item codexItem) {
	switch succeeded := cmp.Or(item.Status, "completed") == "completed"; {
	case item.Type == "UserMessage":
		s.request(item.Content.String())
	case item.Type == "AgentMessage":
		s.add(Reply, item.Content.String())
	case item.Type == "Plan":
		s.add(Plan, item.Text)
	case item.Type == "CommandExecution" && item.ExitCode != nil && item.Status != "declined":
		s.command(commandLine(item.Command), item.Output, *item.ExitCode)
	case item.Type == "McpToolCall" && succeeded:
		s.tool(item.Server+"__"+item.Tool, item.Arguments)
	case item.Type == "FileChange" && succeeded:
		for _, path := range slices.Sorted(maps.Keys(item.Changes)) {
			s.add(Edit, path)
			s.add(Edit, item.Changes[path].MovePath)
		}
	}
}

// commandLine leaves out the shell that Codex wraps a command in.
func commandLine(words []string) string {
	if len(words) == 3 && slices.Contains([]string{"-c", "-lc", "-Command"}, words[1]) {
		return words[2]
	}
	return strings.Join(words, " ")
}
