// Package report turns trials into medians, holds them against Baton's targets, and prints the result. It does no I/O.
package report

import (
	"slices"

	"example.com/baton/bench/internal/stats"
	"example.com/baton/bench/internal/workload"
)

// Quiet is the most cores that other processes may use during a trial that counts.
const Quiet = 0.2

// Sample is one trial.
type Sample struct {
	System     string           `json:"system"`
	Round      int              `json:"round"`
	Figures    workload.Figures `json:"figures,omitempty"`
	OtherCores float64          `json:"other_cores"`
	Error      string           `json:"error,omitempty"`
}

// Summary is the trials of one system.
type Summary struct {
	System string `json:"system"`
	Trials int    `json:"trials"`
	Failed int    `json:"failed"`
	// Used counts the trials behind the figures: the quiet ones, or if Noisy, all that gave a result.
	Used       int              `json:"used"`
	Noisy      bool             `json:"noisy"`
	OtherCores float64          `json:"other_cores"` // the most in a trial that was used
	Median     workload.Figures `json:"median"`
	Least      workload.Figures `json:"least"`
	Most       workload.Figures `json:"most"`
}

// Summarize returns a summary of each system, in the order of their first trials.
func Summarize(samples []Sample) (summaries []Summary) {
	var order []string
	trials := map[string][]Sample{}
	for _, s := range samples {
		if trials[s.System] == nil {
			order = append(order, s.System)
		}
		trials[s.System] = append(trials[s.System], s)
	}
	for _, system := range order {
		summaries = append(summaries, summarize(trials[system]))
	}
	return summaries
}

func summarize(trials []Sample) Summary {
	s := Summary{System: trials[0].System, Trials: len(trials), Median: workload.Figures{}, Least: workload.Figures{}, Most: workload.Figures{}}
	used := slices.DeleteFunc(trials, func(t Sample) bool { return t.Error != "" })
	s.Failed = s.Trials - len(used)
	if quiet := slices.DeleteFunc(slices.Clone(used), func(t Sample) bool { return t.OtherCores > Quiet }); len(quiet) > 0 {
		used = quiet
	}
	values := map[workload.Metric][]float64{}
	for _, t := range used {
		s.OtherCores = max(s.OtherCores, t.OtherCores)
		for metric, value := range t.Figures {
			values[metric] = append(values[metric], value)
		}
	}
	for metric, v := range values {
		s.Median[metric], s.Least[metric], s.Most[metric] = stats.Median(v), slices.Min(v), slices.Max(v)
	}
	s.Used, s.Noisy = len(used), s.OtherCores > Quiet
	return s
}
