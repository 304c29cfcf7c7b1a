package damage

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// These subjects have a run's id.
var (
	logSubject   = regexp.MustCompile(`baton\.log\.[\w-]+\.[\w-]+\.([\w-]+)\.`)
	indexSubject = regexp.MustCompile(`^\$KV\.\w+\.([\w-]+)$`)
)

// runsIn names the runs whose subjects can still be read in spoilt bytes.
func runsIn(data []byte) string {
	runs := map[string]bool{}
	collect(runs, logSubject, data)
	if len(runs) == 0 {
		return ""
	}
	return ", and held events of run " + named(runs)
}

// NameVanished adds a loss for the runs which the index in that folder knows, and this log does not.
func (s *Stream) NameVanished(index string) {
	vanished, logged := runsOf(index, indexSubject), runsOf(s.dir, logSubject)
	maps.DeleteFunc(vanished, func(run string, _ bool) bool { return logged[run] })
	if len(vanished) > 0 {
		s.Losses = append(s.Losses, s.Name+": no event is left of "+named(vanished)+", which the index knew. Pruned runs may be among them")
	}
}

// runsOf only helps a report, so it passes over what it cannot read.
func runsOf(dir string, subject *regexp.Regexp) map[string]bool {
	runs := map[string]bool{}
	_ = eachBlock(dir, func(_ string, b *block, _ bool) {
		for _, s := range b.subjects() {
			collect(runs, subject, []byte(s))
		}
	})
	return runs
}

func collect(runs map[string]bool, subject *regexp.Regexp, data []byte) {
	for _, match := range subject.FindAllSubmatch(data, -1) {
		runs[string(match[1])] = true
	}
}

func named(runs map[string]bool) string {
	const most = 100
	ids := slices.Sorted(maps.Keys(runs))
	if len(ids) > most {
		ids = append(ids[:most], "and more")
	}
	return strings.Join(ids, ", ")
}
