package templates

import (
	"fmt"
	"testing"

	"example.com/baton/internal/testkit"
	"example.com/baton/pkg/team"
)

func TestAssistantsStandInForEachOther(t *testing.T) {
	for want, names := range map[string][]string{
		"[coder:codex> reviewer:codex>]": {"codex"},
		"[coder:claude>coder_codex coder_codex:codex>coder_gemini coder_gemini:gemini>coder" +
			" reviewer:codex>reviewer_gemini reviewer_gemini:gemini>reviewer]": {"claude", "codex", "gemini"},
	} {
		var agents []string
		for _, a := range testkit.Must(team.Parse([]byte(AssistantsText(names))))(t).Agents {
			agents = append(agents, a.Name+":"+a.ACP[0]+">"+a.OnLimit)
		}
		testkit.Equal(t, "agents", fmt.Sprint(agents), want)
	}
}
