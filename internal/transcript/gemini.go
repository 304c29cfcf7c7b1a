package transcript

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// gemini reads Gemini CLI's chats, which record a message again whenever one of its calls advances.
type gemini struct {
	seen map[string]bool // the ids of messages and calls
}

const geminiShell = "run_shell_command"

type geminiRecord struct {
	SessionID, ID, Type     string
	Content, DisplayContent content // the second is what was typed, before files were put in
	ToolCalls               []geminiCall
}

type geminiCall struct {
	ID, Name, Status string
	Args             arguments
	Result           []struct {
		FunctionResponse struct{ Response struct{ Output string } }
	}
}

func (g gemini) read(s *Session, record []byte) bool {
	var r geminiRecord
	if !decode(record, &r) {
		return false
	}
	s.ID = cmp.Or(s.ID, r.SessionID)
	if text := cmp.Or(r.DisplayContent.String(), r.Content.String()); text != "" && g.first(r.ID) {
		switch r.Type {
		case "user":
			s.request(text)
		case "gemini":
			s.add(Reply, text)
		case "error":
			s.add(Failure, text)
		}
	}
	for _, call := range r.ToolCalls {
		switch {
		case slices.Contains([]string{"success", "error", "cancelled"}, call.Status):
			s.end(call.ID)
		case call.Name == geminiShell && !g.seen[call.ID]:
			s.start(call.ID, call.Args.Command)
		}
		if call.Status == "success" && g.first(call.ID) {
			g.call(s, call)
		}
	}
	return r.Type == "user" || r.Type == "gemini"
}

func (g gemini) first(id string) bool {
	seen := g.seen[id]
	g.seen[id] = id != ""
	return !seen
}

var (
	geminiExit  = regexp.MustCompile(`(?m)^Exit Code: (\d+)$`)
	geminiFrame = regexp.MustCompile(`(?m)^(</?untrusted_context>|Exit Code: \d+|Process Group PGID: \d+)$|^Output: (\(empty\))?`)
)

func (gemini) call(s *Session, call geminiCall) {
	if call.Name != geminiShell {
		s.tool(call.Name, call.Args)
		return
	}
	output, code := "", 0
	for _, result := range call.Result {
		output += result.FunctionResponse.Response.Output
	}
	for _, exit := range geminiExit.FindAllStringSubmatch(output, -1) {
		code, _ = strconv.Atoi(exit[1])
	}
	s.command(call.Args.Command, strings.TrimSpace(geminiFrame.ReplaceAllString(output, "")), code)
}
