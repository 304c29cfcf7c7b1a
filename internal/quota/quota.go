// Package quota knows when an account's quota or usage limit is spent, and until when.
package quota

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Error is a failure that lasts until a limit lifts, or somebody pays.
type Error struct {
	Err error
	// Until is when the limit lifts, or zero if it names no time.
	Until time.Time
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

const lifts = `(?:try again|retry|resets?|regain access)`

var (
	atEpoch  = regexp.MustCompile(`resets_?at"?:\s*(\d{10})\b`)
	inAWhile = regexp.MustCompile(lifts + ` (?:in|after) ((?:[\d.]+ ?(?:ms|[dhms])[a-z]*[, ]*(?:and )?)+)`)
	span     = regexp.MustCompile(`([\d.]+) ?(ms|mil|[dhms])`)
	atClock  = regexp.MustCompile(lifts + `(?: at| on)? (?:(\d{4}-\d\d-\d\d|[a-z]{3} \d{1,2})(?:st|nd|rd|th)?,?(?: \d{4})?(?: at)? )?` +
		`(\d{1,2}(?::\d\d)? ?[ap]m|\d\d:\d\d)(?: \(?(utc|[a-z]+/[a-z_/-]+))?`)

	units = map[string]time.Duration{"ms": time.Millisecond, "mil": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
)

// Lifts returns the time that a limit's message names, or zero. A time of day is in now's zone, unless it names another.
func Lifts(message string, now time.Time) time.Time {
	text := strings.ToLower(message)
	if m := atEpoch.FindStringSubmatch(text); m != nil {
		seconds, _ := strconv.ParseInt(m[1], 10, 64)
		return time.Unix(seconds, 0)
	}
	if m := inAWhile.FindStringSubmatch(text); m != nil {
		for _, part := range span.FindAllStringSubmatch(m[1], -1) {
			count, _ := strconv.ParseFloat(part[1], 64)
			now = now.Add(time.Duration(min(count*float64(units[part[2]]), float64(365*units["d"]))))
		}
		return now
	}
	if m := atClock.FindStringSubmatch(text); m != nil {
		return next(m[1], strings.ReplaceAll(m[2], " ", ""), now.In(zone(m[3], message, now.Location())))
	}
	return time.Time{}
}

// zone finds a zone whose name is known in lower case, by its spelling in the message.
func zone(name, message string, fallback *time.Location) *time.Location {
	if name == "utc" {
		return time.UTC
	}
	spelt := regexp.MustCompile("(?i)" + regexp.QuoteMeta(name)).FindString(message)
	if found, err := time.LoadLocation(spelt); spelt != "" && err == nil {
		return found
	}
	return fallback
}

// next returns the end of the next minute that has this time of day, on the day if one is given.
func next(day, clock string, now time.Time) time.Time {
	// A limit that has only just been due lifts soon, and not a day or a year later.
	const late = 10 * time.Minute
	at, ok := parse(clock, "3:04pm", "3pm", "15:04")
	date, dated := parse(day, time.DateOnly, "Jan 2")
	if !ok || day != "" && !dated {
		return time.Time{}
	}
	if !dated {
		date = now
	}
	year := date.Year()
	if year == 0 {
		year = now.Year()
	}
	t := time.Date(year, date.Month(), date.Day(), at.Hour(), at.Minute()+1, 0, 0, now.Location())
	switch {
	case t.After(now):
		return t
	case now.Sub(t) < late:
		return now.Add(time.Minute)
	case !dated:
		return t.AddDate(0, 0, 1)
	case date.Year() == 0:
		return t.AddDate(1, 0, 0)
	}
	return time.Time{}
}

func parse(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
