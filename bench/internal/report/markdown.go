package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/baton/bench/internal/workload"
)

// Markdown returns a table of the verdicts, and tables of all medians. about describes each system.
func Markdown(verdicts []Verdict, summaries []Summary, about map[string]string) string {
	var b strings.Builder
	header(&b, "Measure", "Unit", "Baton", "Against", "Ratio", "Target", "Verdict")
	for _, v := range verdicts {
		against, target, outcome := "", "", string(v.Outcome)
		if v.Rival == v.System {
			against = number(v.RivalValue)
		} else if v.Rival != "" {
			against = fmt.Sprintf("%s (%s)", number(v.RivalValue), v.Rival)
		}
		if v.Relation != "" {
			target = fmt.Sprint(v.Relation, " ", v.Bound)
		}
		if v.Noisy && v.Outcome != Unmeasured {
			outcome += " (noisy)"
		}
		row(&b, v.Title, string(v.Metric), number(v.Value), against, number(v.Ratio), target, outcome)
	}

	// Systems that have the same metrics share a table.
	metricsOf := func(s Summary) []workload.Metric { return slices.Sorted(maps.Keys(s.Median)) }
	for left := slices.Clone(summaries); len(left) > 0; {
		metrics := metricsOf(left[0])
		titles := []string{"System", "What it is"}
		for _, m := range metrics {
			titles = append(titles, string(m))
		}
		b.WriteString("\n")
		header(&b, append(titles, "Trials used", "Other cores")...)
		var others []Summary
		for _, s := range left {
			if slices.Equal(metricsOf(s), metrics) {
				row(&b, append([]string{s.System, about[s.System]}, s.cells(metrics)...)...)
			} else {
				others = append(others, s)
			}
		}
		left = others
	}
	return b.String()
}

func (s Summary) cells(metrics []workload.Metric) (cells []string) {
	for _, m := range metrics {
		cell := number(s.Median[m])
		if s.Used > 1 && (m == workload.StepsPerSecond || m == workload.TurnsPerSecond) {
			cell += fmt.Sprintf(" (%s to %s)", number(s.Least[m]), number(s.Most[m]))
		}
		cells = append(cells, cell)
	}
	used := fmt.Sprintf("%d of %d", s.Used, s.Trials)
	if s.Failed > 0 {
		used += fmt.Sprintf(", %d failed", s.Failed)
	}
	return append(cells, used, fmt.Sprintf("%.2f", s.OtherCores))
}

func header(b *strings.Builder, titles ...string) {
	row(b, titles...)
	b.WriteString(strings.Repeat("|---", len(titles)) + "|\n")
}

func row(b *strings.Builder, cells ...string) {
	b.WriteString("| " + strings.Join(cells, " | ") + " |\n")
}

// number gives at least three significant digits, and nothing for a figure that is lacking.
func number(v float64) string {
	if v <= 0 {
		return ""
	}
	return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(v)))), 64)
}

// String gives the trial on one line.
func (s Sample) String() string {
	var line strings.Builder
	for _, m := range slices.Sorted(maps.Keys(s.Figures)) {
		fmt.Fprintf(&line, "%s=%s ", m, number(s.Figures[m]))
	}
	return fmt.Sprintf("%sother_cores=%.2f", &line, s.OtherCores)
}
