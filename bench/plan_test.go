package main

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"example.com/baton/bench/internal/report"
	"example.com/baton/bench/internal/systems"
)

func planned(args string) (names []string, targets []report.Target, err error) {
	o, err := parse(flag.NewFlagSet("bench", flag.ContinueOnError), strings.Fields(args))
	if err != nil {
		return nil, nil, err
	}
	chosen, targets, err := o.plan()
	for _, s := range chosen {
		names = append(names, s.Name)
	}
	return names, targets, err
}

func TestTargetsAndSystemsNameEachOther(t *testing.T) {
	names, _, err := planned("")
	if all := systems.All(systems.Settings{}); err != nil || len(names) != len(all) {
		t.Errorf("of %d systems, the targets need only %v (%v)", len(all), names, err)
	}
	for _, target := range report.Targets {
		for _, name := range target.Systems() {
			if !slices.Contains(names, name) {
				t.Errorf("%q needs %s, which is no system", target.Title, name)
			}
		}
	}
}

func TestSelection(t *testing.T) {
	for args, want := range map[string]struct {
		systems string
		targets int
	}{
		"-rows api":                           {"nats baton dbos", 2},
		"-rows API,turns -systems baton,nats": {"nats baton", 2},
		"-systems langgraph":                  {"langgraph", 0},
	} {
		names, targets, err := planned(args)
		if err != nil || strings.Join(names, " ") != want.systems || len(targets) != want.targets {
			t.Errorf("%s: got %v, %d targets, %v", args, names, len(targets), err)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"-rows speed": `no row "speed"`, "-systems nat": `no system "nat"`, "-rows turns -systems nats": "none of the systems",
		"-serial 0": "-serial", "-seconds -1": "-seconds", "-reply 0s": "-reply", "api": "not a flag",
	} {
		if _, _, err := planned(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestAGivenSizeWinsOverSmoke(t *testing.T) {
	o, err := parse(flag.NewFlagSet("bench", flag.ContinueOnError), []string{"-runs", "77", "-smoke"})
	if err != nil || o.Runs != 77 || o.rounds != 1 {
		t.Errorf("got %d runs, %d rounds, %v", o.Runs, o.rounds, err)
	}
}
