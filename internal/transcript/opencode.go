package transcript

import "cmp"

// opencode reads the messages that opencode's API gives to a plugin. Its own store is a database.
type opencode struct{}

type opencodeMessage struct {
	Info struct {
		SessionID, Role string
		Summary         any // true for the summary of a compaction
		Error           struct {
			Name string
			Data struct{ Message string }
		}
	}
	Parts []struct {
		Type, Text, Tool   string
		Synthetic, Ignored bool
		State              struct {
			Status, Output string
			Input          arguments
			Metadata       struct{ Exit int }
		}
	}
}

func (opencode) read(s *Session, record []byte) bool {
	var m opencodeMessage
	if !decode(record, &m) || m.Info.Role == "" {
		return false
	}
	s.ID = cmp.Or(s.ID, m.Info.SessionID)
	if m.Info.Summary == true {
		s.Steps = append(s.Steps, Step{Kind: Compaction})
		return true
	}
	for _, part := range m.Parts {
		switch call := part.State; {
		case part.Synthetic || part.Ignored:
		case part.Type == "text" && m.Info.Role == "user":
			s.request(part.Text)
		case part.Type == "text":
			s.add(Reply, part.Text)
		case part.Type != "tool" || call.Status != "completed":
		case part.Tool == "bash":
			s.command(call.Input.Command, call.Output, call.Metadata.Exit)
		default:
			s.tool(part.Tool, call.Input)
		}
	}
	s.add(Failure, cmp.Or(m.Info.Error.Data.Message, m.Info.Error.Name))
	return true
}
