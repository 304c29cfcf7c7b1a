package source

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/baton/pkg/team"
)

// Check returns what [Server.Start] would refuse in resolved teams: a webhook without its secret, or teams that feed each other.
func Check(teams ...team.Team) error {
	reads := map[string][]string{} // the teams whose logs a team reads
	for _, t := range teams {
		for _, s := range t.Sources {
			if s.Webhook && secretOf(s) == "" {
				return fmt.Errorf("team %s cannot check the signatures of webhook %s: the variable %s is not set", t.Name, s.Name, s.SecretEnv)
			}
			if rest, isLog := strings.CutPrefix(s.Subject, "baton.log."); isLog {
				other, _, _ := strings.Cut(rest, ".")
				reads[t.Name] = append(reads[t.Name], other)
			}
		}
	}
	for _, t := range teams {
		if circle := circleFrom(reads, []string{t.Name}); circle != nil {
			return fmt.Errorf("team %s would feed on its own runs: %s", circle[0], strings.Join(circle, " reads the log of "))
		}
	}
	return nil
}

func circleFrom(reads map[string][]string, path []string) []string {
	for _, next := range reads[path[len(path)-1]] {
		if i := slices.Index(path, next); i >= 0 {
			return append(path[i:], next)
		}
		if circle := circleFrom(reads, append(slices.Clip(path), next)); circle != nil {
			return circle
		}
	}
	return nil
}

func secretOf(s team.Source) string { return strings.TrimSpace(os.Getenv(s.SecretEnv)) }
