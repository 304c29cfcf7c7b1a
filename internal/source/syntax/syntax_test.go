package syntax

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
)

func schedule(t *testing.T, text, zone string) Schedule {
	t.Helper()
	return Must(ParseSchedule(text, Must(ParseZone(zone))(t)))(t)
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	return Must(time.Parse(time.RFC3339, text))(t)
}

func TestTicks(t *testing.T) {
	for _, c := range []struct{ what, schedule, zone, after, want string }{
		{"a skipped time", "30 2 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "03-28 03:00 +02, 03-29 02:30 +02"},
		{"a second before the jump", "30 2 * * *", "Europe/Berlin", "2027-03-28T00:59:59Z", "03-28 03:00 +02"},
		{"skipped times are one", "0,30 2,3 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "03-28 03:00 +02, 03-28 03:30 +02, 03-29 02:00 +02"},
		{"a repeated time", "30 2 * * *", "Europe/Berlin", "2027-10-30T12:00:00Z", "10-31 02:30 +02, 11-01 02:30 +01"},
		{"from within the repeat", "30 2 * * *", "Europe/Berlin", "2027-10-31T01:10:00Z", "11-01 02:30 +01"},
		{"hourly in autumn", "30 * * * *", "Europe/Berlin", "2027-10-31T00:00:00Z", "10-31 02:30 +02, 10-31 02:30 +01, 10-31 03:30 +01"},
		{"hourly in spring", "30 * * * *", "Europe/Berlin", "2027-03-28T00:00:00Z", "03-28 01:30 +01, 03-28 03:30 +02"},
		{"no midnight", "@daily", "America/Sao_Paulo", "2017-10-14T12:00:00Z", "10-15 01:00 -02, 10-16 00:00 -02"},
		{"half an hour skipped", "15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00:00Z", "10-03 02:30 +11, 10-04 02:15 +11"},
		{"the end of a leap year", "0 12 * * *", "America/New_York", "2040-12-30T20:00:00Z", "12-31 12:00 -05, 01-01 12:00 -05"},
		{"years ahead", "0 0 29 FEB *", "Europe/Berlin", "2027-01-01T00:00:00Z", "02-29 00:00 +01"},
		{"either kind of day", "0 0 6 * 7", "", "2027-01-01T00:00:00Z", "01-03 00:00 +00, 01-06 00:00 +00, 01-10 00:00 +00"},
		{"days, and utc in small letters", "@every 1d", "utc", "2027-01-01T00:03:07Z", "01-02 00:00 +00, 01-03 00:00 +00"},
		{"every, from any start", "@every 10m", "", "2027-01-01T00:03:07Z", "01-01 00:10 +00, 01-01 00:20 +00"},
	} {
		s, tick := schedule(t, c.schedule, c.zone), at(t, c.after)
		var got []string
		for range strings.Split(c.want, ", ") {
			tick = s.Next(tick)
			got = append(got, tick.Format("01-02 15:04 -07"))
		}
		Equal(t, c.what, strings.Join(got, ", "), c.want)
	}
}

func TestADailyScheduleTicksOnceEachDay(t *testing.T) {
	for _, zone := range []string{"Europe/London", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Kathmandu"} {
		for _, hour := range []int{0, 1, 2, 3, 23} {
			s := schedule(t, fmt.Sprintf("15 %d * * *", hour), zone)
			tick := s.Next(at(t, "2027-12-01T00:00:00Z"))
			for range 400 {
				next := s.Next(tick)
				Equal(t, fmt.Sprint(zone, " after ", tick), next.Format(time.DateOnly), time.Date(tick.Year(), tick.Month(), tick.Day()+1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
				tick = next
			}
		}
	}
}

func TestLatestTick(t *testing.T) {
	now := at(t, "2027-06-10T12:00:00Z")
	Equal(t, "of years of seconds", schedule(t, "* * * * * *", "").Latest(now.AddDate(-5, 0, 0), now).Unix(), now.Unix())
	nightly, last := schedule(t, "0 3 * * *", ""), at(t, "2027-06-10T03:00:00Z")
	Equal(t, "of a week", nightly.Latest(now.AddDate(0, 0, -7), now).Unix(), last.Unix())
	Equal(t, "none since the last", nightly.Latest(last, now).IsZero(), true)
	Equal(t, "none if the clock went back", nightly.Latest(now, last).IsZero(), true)
}

func TestCover(t *testing.T) {
	for given, want := range map[string]string{
		"a.b a.> a.b.c a":   "a a.>",
		"a.*.c a.b.* a.x.y": "a.*.*",
		"a.* a.*.> b.c b.c": "a.* a.*.> b.c",
	} {
		Equal(t, given, strings.Join(Cover(strings.Fields(given)), " "), want)
	}
	Equal(t, "covered", fmt.Sprint(Covers("a.>", "a.*.c"), Covers("a.*", "a.>"), Covers("a.>", "a")), "true false false")
}

func TestTemplates(t *testing.T) {
	payload := Must(ParsePayload(`{"n": 12345678901234567890123, "id": 1000000, "load": 0.95, "none": null, "text": "{{.id}} <b>",
		"a-b": {"c": [1, {"d": true}]}, "labels": {"k8s.io/app": "db"}}`))(t)
	in := Input{Payload: payload, Subject: "alerts.db", Header: strings.ToUpper}
	for template, want := range map[string]string{
		`{{.n}} {{.id}} {{.load}} [{{.none}}] {{.text}}`:              "12345678901234567890123 1000000 0.95 [] {{.id}} <b>",
		`{{index . "a-b"}} {{index . "a-b" "c" 1 "d"}}`:               `{"c":[1,{"d":true}]} true`,
		`{{if and (gt .load 0.9) (eq .id 1000000)}}high{{end}}`:       "high",
		`{{optional "labels.k8s.io/app" "-"}} {{optional "x.y" "-"}}`: "db -",
		`{{subject}} {{header "x"}} {{json .text}}`:                   `alerts.db X "{{.id}} <b>"`,
	} {
		Equal(t, template, Must(in.Render(template))(t), want)
	}
	for template, want := range map[string]string{
		`{{.host}}`:                   `the payload has no field .host; its keys are ["a-b","id",`,
		`{{.labels.team}}`:            "no field .labels.team",
		`{{.none.deeper}}`:            "no field .none.deeper",
		`{{index .labels "team"}}`:    `no field "team"`,
		`{{index . "a-b" "c" 2}}`:     "no field 2",
		`{{range .id}}again, {{end}}`: "more than 256 KiB",
	} {
		_, err := in.Render(template)
		Contains(t, fmt.Sprint(err), want)
	}
}
