package run

import (
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// withTurn returns past with a line for the turn that left this state, whose summary is about to be replaced.
// Every handoff carries the lines, so they are short and counted.
func withTurn(past []events.PastTurn, left handoff.State) []events.PastTurn {
	const keep, length = 50, 240
	summary := strings.Join(strings.Fields(events.Shorten(left.Summary, length)), " ")
	if summary == "" || left.Reason == reasonFollowUp { // the conversation has that summary, as the team's
		return past
	}
	past = past[max(0, len(past)-keep+1):]
	return append(slices.Clip(past), events.PastTurn{Agent: left.From, Summary: summary})
}

// pastLines shortens every turn's line to fit the room, and only then leaves the oldest out.
func pastLines(past []events.PastTurn, room int) []string {
	const shortest, charactersPerToken = 12, 3
	var lines []string
	if over := len(past) - max(1, room/shortest); over > 0 {
		lines, past = []string{fmt.Sprintf("(%d older turns are left out; recall finds them)", over)}, past[over:]
	}
	length := max(shortest, room/len(past)) * charactersPerToken
	for _, turn := range past {
		lines = append(lines, turn.Agent+": "+events.Shorten(turn.Summary, length))
	}
	return lines
}
