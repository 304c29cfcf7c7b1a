package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton/cmd/internal/templates"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/agent"
	"example.com/baton/internal/assistant"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/team"
)

// installedAssistants returns the file of a team of the assistants on PATH, and says how to install the others.
func installedAssistants(cmd *cobra.Command, provider string) (string, error) {
	if provider != "" {
		return "", errors.New("this template takes no --provider or --model: each assistant's own settings choose its model")
	}
	var names []string
	var missing string
	for _, a := range assistant.All {
		if adapter := assistant.AdapterOf([]string{a.Name}); adapter.Missing() == nil {
			names = append(names, a.Name)
		} else {
			missing += fmt.Sprintf("\n  %-13s%s", a.Title, adapter.Install)
		}
	}
	if len(names) == 0 {
		return "", errors.New("no coding assistant that speaks the Agent Client Protocol is on PATH. Install one:" + missing)
	}
	if missing != "" {
		term.Printf(cmd.ErrOrStderr(), "Left out until their programs for the Agent Client Protocol are installed:%s\n\n", missing)
	}
	return templates.AssistantsText(names), nil
}

// checkAssistants starts each of the team's assistants once.
func checkAssistants(ctx context.Context, t team.Team, dir string) (findings []finding) {
	for _, a := range t.Agents {
		kind, name := run.KindOf(a), "assistant "+strings.Join(a.ACP, " ")
		if !kind.Converses || slices.ContainsFunc(findings, func(f finding) bool { return f.Name == name }) {
			continue
		}
		title, err := agent.CheckAssistant(ctx, t, a, dir)
		f := found(name, err, cmp.Or(title, "it")+" starts and opens a session")
		hasKey := slices.ContainsFunc(slices.Concat(kind.Keys, a.Env), func(variable string) bool { return os.Getenv(variable) != "" })
		if err == nil && len(kind.Keys) > 0 && !hasKey {
			f = warned(name, fmt.Sprintf("%s, but %s is not set, so its own settings must have a key", f.Detail, kind.Keys[0]))
		}
		findings = append(findings, f)
	}
	return findings
}
