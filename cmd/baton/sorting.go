package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/agent"
	"example.com/baton/internal/labeller"
	"example.com/baton/internal/providertype"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// bindSorting adds the flags of [sorter] to a command that has no other use for a model.
func bindSorting(cmd *cobra.Command) {
	f := cmd.Flags()
	f.String("provider", "", "let a model of this `TYPE` sort what the rules cannot place in DOC: "+providertype.OneOf(providertype.FlagNames()))
	f.String("model", "", "sort with the model `NAME`")
	f.String("config", "", "sort with the model of the team in `FILE`")
	cli.Choices(cmd, "provider", providertype.FlagNames()...)
}

// sorter returns nil unless the command line names a model or a team: a document goes to no model unasked.
func sorter(cmd *cobra.Command) handoff.Sorter {
	if !slices.ContainsFunc([]string{"provider", "model", "config"}, cmd.Flags().Changed) {
		return nil
	}
	return func(blocks []handoff.Block) map[int]string {
		fields, err := askForFields(cmd, blocks)
		if err != nil {
			term.Printf(cmd.ErrOrStderr(), "No model sorted the document, so the rules stand: %s\n", term.Line(err.Error()))
		}
		return fields
	}
}

func askForFields(cmd *cobra.Command, blocks []handoff.Block) (map[int]string, error) {
	p, err := sortingProvider(cmd)
	if err != nil {
		return nil, err
	}
	kind, _ := providertype.Find(p.Type)
	if !kind.RunsModel {
		return nil, fmt.Errorf("a provider of type %s runs none", p.Type)
	}
	model, err := provider.New(agent.ProviderConfig(p))
	if err != nil {
		return nil, err
	}
	asked := progress.Count(len(blocks), "block")
	if len(blocks) > labeller.MaxBlocks {
		asked = fmt.Sprintf("the first %d of %s", labeller.MaxBlocks, asked)
	}
	term.Printf(cmd.ErrOrStderr(), "Asking %s to sort %s that the rules left over.\n", term.Line(cmp.Or(p.Model, kind.Model)), asked)
	return labeller.Label(cmd.Context(), model, blocks)
}

// sortingProvider returns the provider of the team's first agent that has a model, with the flags in force.
func sortingProvider(cmd *cobra.Command) (team.Provider, error) {
	flag := func(name string) string { return cmd.Flags().Lookup(name).Value.String() }
	t := baton.Team{Name: "sorting", Agents: []team.Agent{{Name: "sorter", Role: "Sort"}}}
	if file := flag("config"); file != "" {
		loaded, err := team.Load(file)
		if err == nil {
			t = loaded
		} else if cmd.Flags().Changed("config") || !errors.Is(err, fs.ErrNotExist) {
			return team.Provider{}, err
		}
	}
	t, err := modelFlags{provider: flag("provider"), model: flag("model")}.apply(t).Resolve()
	if err != nil {
		return team.Provider{}, err
	}
	name := team.DefaultProvider
	if i := slices.IndexFunc(t.Agents, func(a team.Agent) bool { return a.Role != "" && a.Provider != "" }); i >= 0 {
		name = t.Agents[i].Provider
	}
	return agent.ProviderOf(t, name)
}
