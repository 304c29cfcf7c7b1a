package events

// Piece is a part of a reply that a model is still writing. It is not an event: it is never stored, and may get lost.
type Piece struct {
	Team   string `json:"team"`
	Run    string `json:"run"`
	Branch string `json:"branch"`
	Agent  string `json:"agent"`
	// After is the sequence of the branch's last event when the model was asked, and Attempt
	// counts how often it has started again since. Together they name the reply.
	After   uint64 `json:"after"`
	Attempt int    `json:"attempt"`

	Kind PieceKind `json:"kind"`
	// Call numbers the reply's calls from 0, and Name is that call's tool. Both are for [CallPiece].
	Call int    `json:"call"`
	Name string `json:"tool_name,omitempty"`
	Text string `json:"text"`
	// Offset is how many bytes of this text, reasoning or call come before Text.
	Offset int `json:"offset"`
	// Gap is set by a follower that has missed what comes just before Text.
	Gap bool `json:"gap,omitzero"`
}

// PieceKind says what a [Piece] is a part of.
type PieceKind string

// The kinds of piece.
const (
	TextPiece      PieceKind = "text"
	ReasoningPiece PieceKind = "reasoning"
	CallPiece      PieceKind = "call"    // Text is a part of the arguments
	RestartPiece   PieceKind = "restart" // the branch's pieces since its last reply are void
)

// LivePrefix begins every subject that pieces travel on.
const LivePrefix = "baton.live."

// LiveSubject returns the subject of a branch's pieces. In a filter, any argument may be "*".
func LiveSubject(team, run, branch string) string {
	return LivePrefix + team + "." + run + "." + branch
}

// EndsReply reports whether a reply that was under way in e's branch is over with e.
// Only the events that others append beside a turn's holder leave it going.
//
// Deprecated: Only Baton's runtime needs this.
func (e Event) EndsReply() bool {
	switch d := e.Data.(type) {
	case HandoffRequested, ApprovalDecided, QuestionAnswered, MessageSent, TurnRequeued, Unknown:
		return false
	case Malformed:
		return !d.Stray
	}
	return true
}
