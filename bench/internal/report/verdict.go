package report

import (
	"cmp"
	"slices"

	"example.com/baton/bench/internal/workload"
)

// Relation is how a figure must stand to a bound.
type Relation string

// The relations. A target with none is only reported.
const (
	AtLeast Relation = "at least"
	Above   Relation = "above"
	AtMost  Relation = "at most"
	Under   Relation = "under"
)

func (r Relation) holds(value, bound float64) bool {
	return r == AtLeast && value >= bound || r == Above && value > bound || r == AtMost && value <= bound || r == Under && value < bound
}

// Target bounds a figure of Baton, or if it has Rivals, the ratio of that to the best of theirs.
type Target struct {
	Row         string          `json:"row"`
	Title       string          `json:"title"`
	System      string          `json:"system"`
	Metric      workload.Metric `json:"metric"`
	Rivals      []string        `json:"rivals,omitempty"`
	RivalMetric workload.Metric `json:"rival_metric,omitempty"` // if it is not Metric
	Relation    Relation        `json:"relation,omitempty"`
	Bound       float64         `json:"bound,omitempty"`
}

// Systems returns those that the target needs measured.
func (t Target) Systems() []string { return append([]string{t.System}, t.Rivals...) }

// Outcome says whether a target holds.
type Outcome string

// The outcomes.
const (
	Met        Outcome = "met"
	Missed     Outcome = "missed"
	Reported   Outcome = "reported"     // there is no bound
	Incomplete Outcome = "incomplete"   // it holds so far, but a rival was left out or a trial failed
	Unmeasured Outcome = "not measured" // a figure is lacking
)

// Verdict is a target with what was measured.
type Verdict struct {
	Target
	Outcome    Outcome `json:"outcome"`
	Value      float64 `json:"value,omitempty"`
	Rival      string  `json:"rival,omitempty"` // the hardest to beat
	RivalValue float64 `json:"rival_value,omitempty"`
	Ratio      float64 `json:"ratio,omitempty"`
	Noisy      bool    `json:"noisy"` // one of its systems had no quiet trial
}

// Judge holds the medians against the target.
func (t Target) Judge(summaries []Summary) Verdict {
	v, complete := Verdict{Target: t, Outcome: Unmeasured}, true
	median := func(system string, metric workload.Metric) (value float64, found bool) {
		var s Summary
		if at := slices.IndexFunc(summaries, func(s Summary) bool { return s.System == system }); at >= 0 {
			s = summaries[at]
		}
		value = s.Median[metric]
		found = value > 0 // nothing is done in no time or memory, so 0 is a gauge that failed
		v.Noisy, complete = v.Noisy || s.Noisy, complete && found && s.Failed == 0
		return value, found
	}
	var found bool
	if v.Value, found = median(t.System, t.Metric); !found {
		return v
	}
	moreIsBetter := t.Relation == AtLeast || t.Relation == Above
	for _, rival := range t.Rivals {
		value, found := median(rival, cmp.Or(t.RivalMetric, t.Metric))
		if found && (v.Rival == "" || moreIsBetter == (value > v.RivalValue)) {
			v.Rival, v.RivalValue, v.Ratio = rival, value, v.Value/value
		}
	}
	switch {
	case len(t.Rivals) > 0 && v.Rival == "":
	case t.Relation == "":
		v.Outcome = Reported
	case !t.Relation.holds(cmp.Or(v.Ratio, v.Value), t.Bound):
		v.Outcome = Missed
	case !complete:
		v.Outcome = Incomplete
	default:
		v.Outcome = Met
	}
	return v
}
