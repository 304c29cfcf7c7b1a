package main

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/templates"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/agent"
	"example.com/baton/internal/providertype"
	"example.com/baton/pkg/team"
)

// teamOrBuiltin reads the team file of --config. Only if that flag was not given may the file be missing.
func teamOrBuiltin(cmd *cobra.Command, file string) (baton.Team, error) {
	t, err := team.Load(file)
	if errors.Is(err, fs.ErrNotExist) && !cmd.Flags().Changed("config") {
		term.Printf(cmd.ErrOrStderr(), "There is no %s, so the built-in coding team takes the task. To write your own: baton init\n", file)
		return templates.Coding(), nil
	}
	return t, err
}

// modelFlags override the providers of a team.
type modelFlags struct{ provider, model string }

func (m *modelFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&m.provider, "provider", "", "give every agent a provider of this `TYPE`: "+providertype.OneOf(providertype.FlagNames()))
	cmd.Flags().StringVar(&m.model, "model", "", "give every agent the model `NAME`")
	cli.Choices(cmd, "provider", providertype.FlagNames()...)
}

// apply returns t with the flags in force. A provider that keeps its type keeps its other settings.
func (m modelFlags) apply(t baton.Team) baton.Team {
	if m == (modelFlags{}) {
		return t
	}
	t.Providers = maps.Clone(t.Providers)
	if len(t.Providers) == 0 {
		t.Providers = map[string]team.Provider{team.DefaultProvider: agent.ProviderOfType(agent.LikelyType())}
	}
	for name, p := range t.Providers {
		if kind := strings.ToLower(m.provider); kind != "" && kind != p.Type {
			p = agent.ProviderOfType(kind)
			if kind == providertype.Echo {
				p.Price = &team.Price{} // free, so max_cost holds
			}
		}
		p.Model = cmp.Or(m.model, p.Model)
		t.Providers[name] = p
	}
	return t
}
