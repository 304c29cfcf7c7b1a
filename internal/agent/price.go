package agent

import (
	"cmp"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// price fills in who gave a reply, and what it cost.
func (m *member) price(d events.ModelReplied) events.ModelReplied {
	d.Provider, d.Model = m.provider.Type, cmp.Or(d.Model, m.provider.Model)
	if d.Usage.Tokens() == 0 && (m.LimitsSpend() || m.Team.Limits.MaxCostPerDay > 0) { // a server that reports no usage must not lift the limit
		d.Usage.PromptTokens, d.Usage.CompletionTokens = d.Estimate, handoff.EstimateTokens(d.Content)
		for _, c := range d.Calls {
			d.Usage.CompletionTokens += handoff.EstimateTokens(c.Arguments)
		}
	}
	if p := m.provider.Price; p != nil {
		d.Usage.Cost = cost(d.Usage, *p)
	}
	return d
}

func cost(u events.Usage, p team.Price) float64 {
	// The prompt includes both, whatever a server claims.
	cached := min(max(u.CachedTokens, 0), u.PromptTokens)
	written := min(max(u.CacheWriteTokens, 0), u.PromptTokens-cached)
	cachedPrice, writePrice := *cmp.Or(p.CachedInput, &p.Input), *cmp.Or(p.CacheWrite, &p.Input)
	return (float64(u.PromptTokens-cached-written)*p.Input + float64(cached)*cachedPrice + float64(written)*writePrice +
		float64(u.CompletionTokens)*p.Output) / 1e6
}
