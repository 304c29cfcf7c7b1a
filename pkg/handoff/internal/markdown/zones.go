package markdown

import (
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

var sharedHeading = prose.MustCompile(`\b(?:conflict zones?|shared (?:paths?|files?))\b`)

// UnruledPaths returns the paths in a note such as "Conflict Zones" that have nothing said about them.
func UnruledPaths(title, text string) (paths []string) {
	if !sharedHeading.MatchString(prose.Words(title)) {
		return nil
	}
	for _, b := range syntax.Blocks(syntax.Lines(text)) {
		var rows [][]string
		ruleColumn := 1
		switch b.Kind {
		case syntax.Item:
			rows = [][]string{pathEnd.Split(b.Text, 2)}
		case syntax.Table:
			var header []string
			header, rows = b.Cells()
			ruleColumn = max(1, slices.Index(prose.Map(header, prose.Words), "rule"))
		}
		for _, row := range rows {
			lone := !strings.Contains(unquoted(row[0]), " ") && prose.Words(row[0]) != "none" || b.Kind == syntax.Table
			if lone && (len(row) <= ruleColumn || IsNoRule(row[ruleColumn])) {
				paths = append(paths, unquoted(row[0]))
			}
		}
	}
	return paths
}

var noRule = set(", none, tbd, todo, n a, unknown")

// IsNoRule is true of an empty rule, and of one such as "TBD".
func IsNoRule(rule string) bool { return noRule[prose.Words(rule)] }
