package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/bench/internal/cache"
	"example.com/baton/bench/internal/report"
	"example.com/baton/bench/internal/systems"
)

// options are the command's flags.
type options struct {
	systems.Settings
	rows, systems     string
	rounds            int
	cacheDir, results string
	list, install     bool
}

// tiny is the sizes of -smoke.
var tiny = map[string]string{
	"rounds": "1", "serial": "3", "runs": "20", "in-flight": "8", "calls": "3", "commands": "2",
	"few-turns": "4", "many-turns": "16", "most-turns": "32", "waves": "1", "reply": "50ms", "few-stored": "100", "many-stored": "300",
	"scale": "0.05", "idle": "1s",
}

func parse(f *flag.FlagSet, args []string) (o options, err error) {
	f.StringVar(&o.rows, "rows", "", "measure only these rows, separated by commas")
	f.StringVar(&o.systems, "systems", "", "measure only these systems, separated by commas")
	f.BoolVar(&o.list, "list", false, "list the rows and systems, and stop")
	f.BoolVar(&o.install, "install", false, "build and install, and stop")
	smoke := f.Bool("smoke", false, "use tiny sizes where none is given, to see that everything works")
	f.IntVar(&o.rounds, "rounds", 3, "trials of each system")
	o.Bind(f)
	f.IntVar(&o.FewTurns, "few-turns", 250, "turns at once in turns-few")
	f.IntVar(&o.ManyTurns, "many-turns", 1000, "turns at once in turns-many")
	f.IntVar(&o.MostTurns, "most-turns", 5000, "turns at once in turns-most")
	f.IntVar(&o.Waves, "waves", 4, "turns that each of those does in a row")
	f.DurationVar(&o.Reply, "reply", time.Second, "how long the mock model takes")
	f.IntVar(&o.FewRuns, "few-stored", 20000, "runs in stored-few")
	f.IntVar(&o.ManyRuns, "many-stored", 200000, "runs in stored-many")
	f.BoolVar(&o.Refill, "refill", false, "fill the stores anew, as is needed after a change to what Baton stores")
	f.IntVar(&o.Calls, "calls", 100, "times that a call of the Go API is timed on stored runs, and tokens that are timed")
	f.IntVar(&o.Commands, "commands", 15, "times that a baton command is timed in a trial")
	f.Float64Var(&o.Scale, "scale", 1, "a factor on the sizes of the growth row")
	f.DurationVar(&o.Idle, "idle", time.Minute, "how long idle daemons are watched")
	f.DurationVar(&o.Timeout, "timeout", 5*time.Minute, "the longest that a trial may take")
	f.StringVar(&o.Profiles, "profiles", "", "write CPU profiles of Baton's Go API driver to this `folder`")
	f.StringVar(&o.cacheDir, "cache", cache.DefaultDir(), "the `folder` for builds, peers and data, on the disk to be measured")
	f.StringVar(&o.results, "json", "", "write the results to this `file` (default results.json in the cache)")
	if err := f.Parse(args); err != nil {
		return o, err
	}
	if f.NArg() > 0 {
		return o, fmt.Errorf("%q is not a flag; try -rows or -systems", f.Arg(0))
	}
	if *smoke {
		for name, value := range tiny {
			if err := f.Set(name, value); err != nil {
				return o, err
			}
		}
		if err := f.Parse(args); err != nil { // what was given wins
			return o, err
		}
	}
	f.VisitAll(func(size *flag.Flag) {
		if !positive(size.Value.(flag.Getter).Get()) {
			err = fmt.Errorf("-%s must be above 0", size.Name)
		}
	})
	return o, err
}

// positive is false only of a number that is not.
func positive(value any) bool {
	switch v := value.(type) {
	case int:
		return v > 0
	case float64:
		return v > 0
	case time.Duration:
		return v > 0
	}
	return true
}

// plan returns the systems to measure, and the targets that those bear on.
func (o options) plan() ([]systems.System, []report.Target, error) {
	targets, err := choose("row", report.Targets, o.rows, func(t report.Target) string { return t.Row })
	if err != nil {
		return nil, nil, err
	}
	chosen, err := choose("system", systems.All(o.Settings), o.systems, func(s systems.System) string { return s.Name })
	if err != nil {
		return nil, nil, err
	}
	chosen = slices.DeleteFunc(chosen, func(s systems.System) bool {
		return !slices.ContainsFunc(targets, func(t report.Target) bool { return slices.Contains(t.Systems(), s.Name) })
	})
	if len(chosen) == 0 {
		return nil, nil, fmt.Errorf("the rows %s need none of the systems %s", o.rows, o.systems)
	}
	return chosen, slices.DeleteFunc(targets, func(t report.Target) bool {
		return !slices.ContainsFunc(chosen, func(s systems.System) bool { return s.Name == t.System })
	}), nil
}

// choose returns the items that a list names, or all if it is empty.
func choose[T any](kind string, items []T, list string, name func(T) string) ([]T, error) {
	wanted := strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))
	for _, w := range wanted {
		if !slices.ContainsFunc(items, func(item T) bool { return name(item) == w }) {
			return nil, fmt.Errorf("there is no %s %q; -list names them", kind, w)
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return len(wanted) > 0 && !slices.Contains(wanted, name(item)) }), nil
}
