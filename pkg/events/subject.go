package events

import (
	"fmt"
	"strings"
)

// Receivers that are not agents.
const (
	Nobody      = "_"
	Coordinator = "_coordinator"
	Done        = "_done"
)

// Branches that every run may have.
const (
	MainBranch = "main"
	// StateBranch orders what all branches share: state changes and branch reservations.
	StateBranch = "_state"
)

// Address is where an event stands in the log. A field may be "*" in a filter.
type Address struct {
	Team   string
	To     string // who must act next: an agent, Nobody, Coordinator or Done
	Run    string
	Branch string
}

// Subject returns the subject that the event is appended to.
func (a Address) Subject() string { return "baton.log." + a.tokens() }

// Notice returns the subject on which the server repeats the event once it is
// stored. A plain subscriber of [Address.Subject] also sees refused appends.
func (a Address) Notice() string { return "baton.stored." + a.tokens() }

func (a Address) tokens() string { return a.Team + "." + a.To + "." + a.Run + "." + a.Branch }

// BranchFilter matches every event of a branch. Every append is fenced on this very string.
func BranchFilter(run, branch string) string { return Address{"*", "*", run, branch}.Subject() }

// TaskSubject returns the subject that takes tasks for a team.
func TaskSubject(team string) string { return "baton.task." + team }

// ParseSubject reads a log subject or a notice subject.
func ParseSubject(subject string) (Address, bool) {
	t := strings.Split(subject, ".")
	if len(t) != 6 || t[0] != "baton" || t[1] != "log" && t[1] != "stored" {
		return Address{}, false
	}
	return Address{Team: t[2], To: t[3], Run: t[4], Branch: t[5]}, true
}

// CheckID returns an error unless id can name a run.
func CheckID(id string) error {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	}
	if id == "" || len(id) > 64 || strings.ContainsFunc(id, foreign) {
		return fmt.Errorf("bad run id %.80q: use 1 to 64 letters, digits, - or _", id)
	}
	return nil
}
