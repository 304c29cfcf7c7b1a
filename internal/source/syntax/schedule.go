package syntax

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no time zones

	cron "github.com/netresearch/go-cron"
)

// Schedule is a cron expression in a time zone.
//
// The library matches clock readings, and is asked in UTC. Changes of the clock are dealt with
// here, because it would name a time of the repeated hour twice.
type Schedule struct {
	spec cron.Schedule
	zone *time.Location
}

// A day of the month and a day of the week are alternatives, as in crontab.
var parser = cron.MustNewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom).
	WithMaxSearchYears(9) // from one 29 February to the next

// ParseZone reads the name of a time zone. The empty one is UTC.
func ParseZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" { // coordinators must agree
		return nil, fmt.Errorf("%.80q is not a time zone, such as Europe/Berlin or UTC; letter case counts", name)
	}
	return zone, nil
}

// ParseSchedule reads a cron expression.
func ParseSchedule(text string, zone *time.Location) (Schedule, error) {
	if strings.Contains(text, "TZ=") {
		return Schedule{}, errors.New("give the time zone under timezone")
	}
	spec, err := parser.Parse(daysAsHours(strings.ToLower(text)))
	if err != nil {
		return Schedule{}, fmt.Errorf(`%.80q is not a schedule, such as "0 3 * * *", "@daily" or "@every 10m": %w`, text, err)
	}
	if spec.Next(time.Unix(0, 0).UTC()).IsZero() {
		return Schedule{}, fmt.Errorf("%.80q names a day that never comes", text)
	}
	return Schedule{spec, zone}, nil
}

// daysAsHours lets @every take days, as other lengths of time in a team file do.
func daysAsHours(text string) string {
	length, isEvery := strings.CutPrefix(text, "@every ")
	count, rest, hasDays := strings.Cut(strings.TrimSpace(length), "d")
	days, err := strconv.ParseUint(count, 10, 16)
	if !isEvery || !hasDays || err != nil {
		return text
	}
	return fmt.Sprintf("@every %dh%s", days*24, rest)
}

// Next returns the first tick after a time.
func (s Schedule) Next(after time.Time) time.Time {
	after = after.Truncate(time.Second).In(s.zone)
	if every, ok := s.spec.(cron.ConstantDelaySchedule); ok {
		// Not counted from a process's start, so that all coordinators name the same ticks.
		return after.Truncate(every.Delay).Add(every.Delay)
	}
	for within := after; ; {
		begin, end := within.ZoneBounds()
		if !end.IsZero() && !end.After(within) { // as Go says on the last day of some leap years
			end = within.Add(time.Hour)
		}
		offset := offsetAt(within)
		tick := s.spec.Next(after.UTC().Add(offset)).Add(-offset).In(s.zone)
		switch {
		case end.IsZero() || tick.Before(end):
			repeated := !begin.IsZero() && tick.Before(begin.Add(offsetAt(begin.Add(-time.Second))-offset))
			if !repeated || s.hourly() {
				return tick
			}
			after = tick
		case !s.hourly() && tick.Before(end.Add(offsetAt(end)-offset)): // the clock skips it
			return end
		default:
			after, within = end.Add(-time.Second), end
		}
	}
}

// Latest returns the last tick that is after since and not after now, or zero if there is none.
func (s Schedule) Latest(since, now time.Time) (latest time.Time) {
	// It looks back twice as far each time, since a long pause may have had millions of ticks.
	for back, from := time.Second, now; latest.IsZero() && from.After(since); back *= 2 {
		if from = now.Add(-back); from.Before(since) {
			from = since
		}
		for tick := s.Next(from); !tick.After(now); tick = s.Next(tick) {
			latest = tick
		}
	}
	return latest
}

// hourly reports whether the schedule has ticks in every hour, and so need not care what the hour is called.
func (s Schedule) hourly() bool {
	const allHours = 1<<24 - 1
	spec, ok := s.spec.(*cron.SpecSchedule)
	return ok && spec.Hour&allHours == allHours
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
