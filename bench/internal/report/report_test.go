package report

import (
	"testing"

	"example.com/baton/bench/internal/workload"
)

const metric = workload.StepsPerSecond

func trial(system string, value, otherCores float64) Sample {
	return Sample{System: system, Figures: workload.Figures{metric: value}, OtherCores: otherCores}
}

func TestOnlyQuietTrialsCountIfThereAreAny(t *testing.T) {
	got := Summarize([]Sample{
		trial("a", 10, 0), trial("b", 1, 0.9), trial("a", 1, 0.21), trial("b", 3, 0.5), trial("a", 20, 0.2),
		{System: "a", Figures: workload.Figures{metric: 1000}, Error: "wrong result"},
	})
	a, b := got[0], got[1]
	if a.Median[metric] != 15 || a.Least[metric] != 10 || a.Most[metric] != 20 || a.Used != 2 || a.Trials != 4 || a.Failed != 1 || a.Noisy {
		t.Errorf("with quiet trials: %+v", a)
	}
	if b.Median[metric] != 2 || b.Used != 2 || !b.Noisy || b.OtherCores != 0.9 {
		t.Errorf("with none: %+v", b)
	}
}

func TestJudge(t *testing.T) {
	summaries := Summarize([]Sample{
		trial("baton", 100, 0), trial("low", 50, 0), trial("high", 200, 0), trial("zero", 0, 0),
		trial("flaky", 100, 0), {System: "flaky", Error: "lost a run"}, {System: "broken", Error: "did not start"},
	})
	for _, c := range []struct {
		system   string
		rivals   []string
		relation Relation
		bound    float64
		want     Outcome
		rival    string
	}{
		{"baton", []string{"low"}, AtLeast, 2, Met, "low"},
		{"baton", []string{"low"}, Above, 2, Missed, "low"},
		{"baton", []string{"low"}, Above, 1.9, Met, "low"},
		{"baton", []string{"low", "high"}, AtLeast, 1, Missed, "high"},
		{"baton", []string{"high", "low"}, AtLeast, 0.5, Met, "high"},
		{"baton", []string{"high", "low"}, AtMost, 1, Missed, "low"},
		{"baton", []string{"low", "high"}, AtMost, 2, Met, "low"},
		{"baton", nil, Under, 100, Missed, ""},
		{"baton", nil, Under, 101, Met, ""},
		{"baton", []string{"low"}, "", 0, Reported, "low"},
		{"baton", []string{"low", "absent"}, AtLeast, 1, Incomplete, "low"},
		{"baton", []string{"high", "absent"}, AtLeast, 1, Missed, "high"},
		{"flaky", []string{"low"}, AtLeast, 1, Incomplete, "low"},
		{"baton", []string{"broken"}, AtLeast, 1, Unmeasured, ""},
		{"absent", nil, Under, 1, Unmeasured, ""},
		{"zero", nil, Under, 1, Unmeasured, ""},
	} {
		v := Target{System: c.system, Metric: metric, Rivals: c.rivals, Relation: c.relation, Bound: c.bound}.Judge(summaries)
		if v.Outcome != c.want || v.Rival != c.rival {
			t.Errorf("%+v: got %s against %q", c, v.Outcome, v.Rival)
		}
	}
}

func TestARivalMayBeAnotherMetric(t *testing.T) {
	summaries := Summarize([]Sample{{System: "turns", Figures: workload.Figures{workload.TurnsPerSecond: 40, workload.ModelAllows: 50}}})
	v := Target{System: "turns", Metric: workload.TurnsPerSecond, Rivals: one("turns"), RivalMetric: workload.ModelAllows, Relation: AtLeast, Bound: 0.9}.Judge(summaries)
	if v.Ratio != 0.8 || v.Outcome != Missed {
		t.Errorf("got %+v", v)
	}
}

func TestMarkdown(t *testing.T) {
	summaries := Summarize([]Sample{trial("baton", 1000, 0), trial("peer", 3000, 1), trial("baton", 2000, 0.1), {System: "broken", Error: "no"}})
	v := Target{Title: "Speed", System: "baton", Metric: metric, Rivals: one("peer"), Relation: AtLeast, Bound: 0.75}.Judge(summaries)
	const want = `| Measure | Unit | Baton | Against | Ratio | Target | Verdict |
|---|---|---|---|---|---|---|
| Speed | steps_per_s | 1500 | 3000 (peer) | 0.500 | at least 0.75 | missed (noisy) |

| System | What it is | steps_per_s | Trials used | Other cores |
|---|---|---|---|---|
| baton | ours | 1500 (1000 to 2000) | 2 of 2 | 0.10 |
| peer | theirs | 3000 | 1 of 1 | 1.00 |

| System | What it is | Trials used | Other cores |
|---|---|---|---|
| broken |  | 0 of 1, 1 failed | 0.00 |
`
	if got := Markdown([]Verdict{v}, summaries, map[string]string{"baton": "ours", "peer": "theirs"}); got != want {
		t.Errorf("got\n%s", got)
	}
}
