package team_test

import (
	"testing"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/team"
)

func TestAVersionFollowsTheValuesOfAFile(t *testing.T) {
	version := func(text string) string {
		return Must(team.Load(WriteFile(t, t.TempDir(), "team.yaml", text)))(t).Version
	}
	const file = "team: t\nproviders: {default: {base_url: '${SERVER}'}}\nagents: [{name: a, role: A.}, {name: b, role: B.}]\n"
	t.Setenv("SERVER", "http://127.0.0.1:1")
	first := version(file)
	t.Setenv("SERVER", "http://127.0.0.1:2")
	Equal(t, "on another machine", version(file), first)
	Equal(t, "written another way", version("\uFEFF# Ours\r\nagents:\r\n  - {role: A., name: a}\r\n  - {name: b, role: \"B.\"}\r\nteam: t\r\n"+
		"providers: {default: {base_url: '${SERVER}'}}\r\n"), first)
	for _, changed := range []string{
		file + "limits: {max_cost_per_day: 0}",
		"team: t\nproviders: {default: {base_url: '${SERVER}/v1'}}\nagents: [{name: a, role: A.}, {name: b, role: B.}]",
		"team: t\nproviders: {default: {base_url: '${SERVER}'}}\nagents: [{name: b, role: B.}, {name: a, role: A.}]",
	} {
		Equal(t, "the same version for "+changed, version(changed) == first, false)
	}
}
