package usage

import (
	"slices"
	"time"

	"example.com/baton/pkg/events"
)

// Row is what one agent of a team used of one model on one day.
type Row struct {
	Day   string `json:"day,omitempty"` // in UTC, as 2006-01-02
	Team  string `json:"team,omitempty"`
	Agent string `json:"agent,omitempty"`
	Model string `json:"model,omitempty"`
	Calls int    `json:"calls"`
	events.Usage
}

// Day returns the day that a time counts towards.
func Day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Add returns rows with r added to the row of the same day, team, agent and model, or as a new one.
func Add(rows []Row, r Row) []Row {
	i := slices.IndexFunc(rows, func(o Row) bool {
		return o.Day == r.Day && o.Team == r.Team && o.Agent == r.Agent && o.Model == r.Model
	})
	if i < 0 {
		return append(rows, r)
	}
	rows[i].Calls += r.Calls
	rows[i].Usage = rows[i].Plus(r.Usage)
	return rows
}

// reply is one model call, and where the log has it.
type reply struct {
	Row
	seq    uint64
	stored time.Time
}

// pageKey names the page of one team's day.
func pageKey(day, team string) string { return day + "." + team }

func (r reply) pageKey() string { return pageKey(r.Day, r.Team) }

// page is one team's day in the ledger. It says how far it has counted, so no reply counts twice.
type page struct {
	Rows    []Row  `json:"rows"`
	Through uint64 `json:"through"`
	// Latest tells a new reply from a counted one where sequences repeat, as after a repair of the log.
	Latest time.Time `json:"latest"`
}

func (p *page) has(r reply) bool { return r.seq <= p.Through && !r.stored.After(p.Latest) }

// count adds those of some replies, in the order of the log, that the page lacks. It reports whether there were any.
func (p *page) count(replies []reply) (changed bool) {
	for _, r := range replies {
		if p.has(r) {
			continue
		}
		p.Rows, p.Through, changed = Add(p.Rows, r.Row), r.seq, true
		if r.stored.After(p.Latest) {
			p.Latest = r.stored
		}
	}
	return changed
}

func byPage(replies []reply) map[string][]reply {
	pages := map[string][]reply{}
	for _, r := range replies {
		pages[r.pageKey()] = append(pages[r.pageKey()], r)
	}
	return pages
}
