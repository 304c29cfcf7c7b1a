package agent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/baton/internal/providertype"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

var noKey = "neither " + strings.Join(providertype.KeyEnvs(), " nor ") + " is set"

// ErrNoModel means that the team names no provider, and the environment has no key for a default one.
var ErrNoModel = errors.New("no model: the team file has no providers, and " + noKey)

// ProviderOf returns the provider that a team means by a name, or [ErrNoModel].
func ProviderOf(t team.Team, name string) (team.Provider, error) {
	if p, ok := t.Providers[name]; ok {
		return p, nil
	}
	if len(t.Providers) > 0 || name != team.DefaultProvider {
		return team.Provider{}, fmt.Errorf("there is no provider %q", name)
	}
	for _, kind := range providertype.All {
		if os.Getenv(kind.KeyEnv) != "" {
			return ProviderOfType(kind.Name), nil
		}
	}
	return team.Provider{}, ErrNoModel
}

// LikelyType returns the type of provider that is meant when only a model is named:
// the first for which the environment has a key or a server.
func LikelyType() string {
	for _, kind := range providertype.All {
		if os.Getenv(kind.KeyEnv) != "" || os.Getenv(kind.URLEnv) != "" {
			return kind.Name
		}
	}
	return providertype.OpenAI
}

// ProviderOfType returns a provider that has only what the environment says of it.
func ProviderOfType(name string) team.Provider {
	kind, _ := providertype.Find(name) // resolving the team names an unknown one
	return team.Provider{Type: name, BaseURL: os.Getenv(kind.URLEnv), Model: os.Getenv(kind.ModelEnv)}
}

// ProviderConfig returns the settings of a provider, with its key read from the environment.
func ProviderConfig(p team.Provider) provider.Config {
	kind, _ := providertype.Find(p.Type)
	p.APIKeyEnv = cmp.Or(p.APIKeyEnv, kind.KeyEnv)
	return provider.Config{
		Type: p.Type, BaseURL: p.BaseURL, Model: p.Model, Fallbacks: p.Fallbacks, APIKey: os.Getenv(p.APIKeyEnv), File: p.File,
		ToolMode: p.ToolMode, API: p.API, ReasoningEffort: p.ReasoningEffort, ContextWindow: p.ContextWindow,
		MaxOutputTokens: p.MaxOutputTokens, Temperature: p.Temperature, Timeout: p.Timeout,
	}
}

func (setup Setup) model(name string) (team.Provider, provider.Provider, error) {
	for given, model := range setup.Providers {
		if strings.EqualFold(given, name) {
			p := setup.Team.Providers[name] // for its price and window
			p.Type = "custom"
			return p, model, setup.checkPrice(name, p)
		}
	}
	p, err := ProviderOf(setup.Team, name)
	if errors.Is(err, ErrNoModel) && !setup.RequireModel {
		setup.Log.Warn().Msg("no model runs: there are no providers and " + noKey + ", so Echo stands in and only passes the state on")
		return team.Provider{Type: providertype.Echo}, provider.Echo{}, nil
	}
	if err != nil {
		return p, nil, err
	}
	model, err := provider.New(ProviderConfig(p))
	if err != nil {
		return p, nil, fmt.Errorf("provider %s: %w", name, err)
	}
	return p, model, setup.checkPrice(name, p)
}

func (setup Setup) checkPrice(name string, p team.Provider) error {
	kind, builtIn := providertype.Find(p.Type)
	switch limits := setup.Team.Limits; {
	case p.Price != nil, builtIn && !kind.RunsModel:
	case limits.MaxCost > 0:
		return fmt.Errorf("max_cost needs a price for provider %s", name)
	case limits.MaxCostPerDay > 0:
		return fmt.Errorf("max_cost_per_day needs a price for provider %s", name)
	}
	return nil
}
