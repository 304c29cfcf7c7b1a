// Command bench measures Baton and its peers in interleaved rounds, and holds the medians
// against Baton's targets. README.md gives the method.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"example.com/baton/bench/internal/cache"
	"example.com/baton/bench/internal/proc"
	"example.com/baton/bench/internal/report"
	"example.com/baton/bench/internal/systems"
)

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	o, err := parse(flag.CommandLine, os.Args[1:])
	if err == nil {
		err = o.run(ctx)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (o options) run(ctx context.Context) error {
	chosen, targets, err := o.plan()
	if err != nil {
		return err
	}
	if o.list {
		list(chosen, targets)
		return nil
	}
	if runtime.GOOS != "linux" {
		return errors.New("the benchmark needs Linux, where it reads memory and CPU from /proc")
	}
	if o.Cache, err = cache.Open(ctx, o.cacheDir); err != nil {
		return err
	}
	lock := flock.New(o.Cache.Path("lock"))
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, fmt.Errorf("another benchmark is using %s", o.Cache.Dir))
	}
	defer lock.Close()
	if o.Profiles != "" {
		if o.Profiles, err = filepath.Abs(o.Profiles); err != nil {
			return err
		}
		if err := os.MkdirAll(o.Profiles, 0o755); err != nil {
			return err
		}
	}
	r := results{Date: time.Now().UTC(), Revision: o.Cache.Revision(ctx), Machine: proc.Machine(), Settings: o.Settings}
	if err := install(ctx, o.Cache, chosen); err != nil || o.install {
		return err
	}
	var failures error
	r.Samples, failures = o.measure(ctx, chosen)
	return errors.Join(r.publish(chosen, targets, cmp.Or(o.results, o.Cache.Path("results.json"))), failures)
}

func list(chosen []systems.System, targets []report.Target) {
	fmt.Println("Rows:")
	for _, t := range targets {
		fmt.Printf("  %-10s%s\n", t.Row, t.Title)
	}
	fmt.Println("Systems:")
	for _, s := range chosen {
		fmt.Printf("  %-24s%s\n", s.Name, s.About)
	}
}

func install(ctx context.Context, c cache.Cache, chosen []systems.System) error {
	var done []cache.Part
	for _, s := range chosen {
		for _, part := range s.Needs {
			if slices.Contains(done, part) {
				continue
			}
			log.Print("preparing ", part.In(c))
			if err := part.Install(ctx, c); err != nil {
				return fmt.Errorf("%s: %w", s.Name, err)
			}
			done = append(done, part)
		}
	}
	return nil
}

// measure does the rounds. Every other one runs backwards, so that a machine that drifts favours nobody.
// It goes on past a trial that fails, and returns what it has when it is interrupted.
func (o options) measure(ctx context.Context, chosen []systems.System) (samples []report.Sample, failures error) {
	order := slices.Clone(chosen)
	for round := 1; round <= o.rounds; round++ {
		for _, s := range order {
			figures, noise, err := s.Measure(ctx, o.Settings)
			if ctx.Err() != nil {
				return samples, errors.Join(failures, context.Cause(ctx))
			}
			sample := report.Sample{System: s.Name, Round: round, OtherCores: noise}
			if err != nil {
				sample.Error = err.Error()
				failures = errors.Join(failures, fmt.Errorf("%s failed in round %d", s.Name, round))
				log.Printf("round %d: %s: %v", round, s.Name, err)
			} else {
				sample.Figures = figures
				log.Printf("round %d: %s: %s", round, s.Name, sample)
			}
			samples = append(samples, sample)
		}
		slices.Reverse(order)
	}
	return samples, failures
}

// results is the JSON file.
type results struct {
	Date      time.Time        `json:"date"`
	Revision  string           `json:"revision"`
	Machine   string           `json:"machine"`
	Settings  systems.Settings `json:"settings"`
	Verdicts  []report.Verdict `json:"verdicts"`
	Summaries []report.Summary `json:"summaries"`
	Samples   []report.Sample  `json:"samples"`
}

// publish judges the samples, prints the tables and writes the file.
func (r results) publish(chosen []systems.System, targets []report.Target, file string) error {
	r.Summaries = report.Summarize(r.Samples)
	for _, t := range targets {
		r.Verdicts = append(r.Verdicts, t.Judge(r.Summaries))
	}
	about := map[string]string{}
	for _, s := range chosen {
		about[s.Name] = s.About
	}
	fmt.Printf("Commit %s on %s. %s.\n\n%s", r.Revision, r.Date.Format(time.DateOnly), r.Machine, report.Markdown(r.Verdicts, r.Summaries, about))
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	log.Print("writing ", file)
	return os.WriteFile(file, append(text, '\n'), 0o644)
}
