package quota

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestLiftsReadsTheTimeThatAMessageNames(t *testing.T) {
	now := time.Date(2026, 12, 30, 17, 5, 0, 0, time.FixedZone("", 3600))
	for message, want := range map[string]string{
		"You’ve hit your usage limit. Try again at 6:03 PM.":    "2026-12-30 17:04:00",
		"Try again at 9:00 AM.":                                 "2026-12-31 08:01:00",
		"Try again at 5:03 PM.":                                 "2026-12-30 16:06:00",
		"Upgrade, or try again at Jan 2nd, 2027 6:03 PM.":       "2027-01-02 17:04:00",
		"You've hit your limit · resets 3pm (America/Chicago)":  "2026-12-30 21:01:00",
		"Weekly limit reached · resets Jan 4, 10am (UTC)":       "2027-01-04 10:01:00",
		"You will regain access on 2027-01-01 at 00:00 UTC.":    "2027-01-01 00:01:00",
		"Try again in 1 day 2 hours and 3 minutes.":             "2026-12-31 18:08:00",
		"Your quota will reset after 2h3m4s.":                   "2026-12-30 18:08:04",
		"Please retry in 23.5s.":                                "2026-12-30 16:05:23",
		`{"type":"usage_limit_reached","resets_at":1798650000}`: "2026-12-30 17:00:00",
		"You will regain access on 2020-01-01 at 00:00 UTC.":    "0001-01-01 00:00:00",
		"Try again at 27:99.":                                   "0001-01-01 00:00:00",
		"Try again later, or retry in a new session.":           "0001-01-01 00:00:00",
	} {
		if got := Lifts(message, now).UTC().Format(time.DateTime); got != want {
			t.Errorf("%s: %s, want %s", message, got, want)
		}
	}
}
