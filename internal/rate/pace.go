package rate

import (
	"math"
	"slices"
	"time"

	"example.com/baton/pkg/team"
)

// margin is the share of a rate that is used. Requests do not arrive as evenly as they are sent.
const margin = 0.95

// pace spaces calls evenly, since servers enforce a rate for a minute over shorter spans too.
type pace struct {
	// NextRequest and NextTokens are when each of the two rates has room again.
	NextRequest time.Time `json:"next_request,omitzero"`
	NextTokens  time.Time `json:"next_tokens,omitzero"`
	// NextCalled is when there is room after the calls that have been called forward.
	NextCalled time.Time `json:"next_called,omitzero"`
	// Limits are those by which the three were last set.
	Limits team.Rate `json:"limits,omitzero"`
	// Spent has the tokens of the last minute, by second.
	Spent []spent `json:"spent,omitempty"`
	// Prompt and Reply are the usual sizes, for calls whose own are not known yet.
	Prompt int `json:"prompt,omitzero"`
	Reply  int `json:"reply,omitzero"`
	// Gap is the time between calls that refusals have taught, and Slowed when the last did.
	Gap    time.Duration `json:"gap,omitzero"`
	Slowed time.Time     `json:"slowed,omitzero"`
}

type spent struct {
	Second int64 `json:"second"`
	Tokens int   `json:"tokens"`
}

// counts returns when the tokens stop counting against the minute, with a second to spare.
func (s spent) counts() time.Time { return time.Unix(s.Second+62, 0) }

// timeFor returns the part of a minute that n take of a rate, where 0 is no limit.
func timeFor(n, perMinute int) time.Duration {
	if perMinute == 0 {
		return 0
	}
	return time.Duration(float64(time.Minute) * min(float64(n)/float64(perMinute), 1) / margin)
}

func (p *pace) requestGap(limits team.Rate) time.Duration {
	return max(p.Gap, timeFor(1, limits.RequestsPerMinute))
}

// cost returns the tokens that a call is expected to use. Its prompt is 0 if that is not known.
func (p *pace) cost(prompt int) int {
	if prompt == 0 {
		prompt = p.Prompt
	}
	return prompt + p.Reply
}

// opens returns when a call of that many tokens may be sent.
func (p *pace) opens(limits team.Rate, tokens int) time.Time {
	at := latest(p.NextRequest, p.NextTokens)
	if limits.TokensPerMinute == 0 {
		return at
	}
	for _, s := range slices.Backward(p.Spent) {
		if tokens += s.Tokens; tokens > limits.TokensPerMinute {
			return latest(at, s.counts())
		}
	}
	return at
}

// book notes a call that is sent at that time.
func (p *pace) book(limits team.Rate, tokens int, at time.Time) {
	p.Limits = limits
	if gap := p.requestGap(limits); gap > 0 {
		p.NextRequest = at.Add(gap)
	}
	if limits.TokensPerMinute == 0 {
		return
	}
	p.NextTokens = at.Add(timeFor(tokens, limits.TokensPerMinute))
	if last := len(p.Spent) - 1; last >= 0 && p.Spent[last].Second == at.Unix() {
		p.Spent[last].Tokens += tokens
	} else {
		p.Spent = append(p.Spent, spent{at.Unix(), tokens})
	}
}

// takeUp ends the pauses that other limits have set. The tokens of the last minute still count.
func (p *pace) takeUp(limits team.Rate, now time.Time) {
	if p.Limits != limits {
		p.Limits, p.NextRequest, p.NextTokens, p.NextCalled = limits, now, now, now
	}
}

// correct replaces what was booked for a call with what it has used.
func (p *pace) correct(limits team.Rate, booked booking, prompt, reply int) {
	if limits.TokensPerMinute == 0 || prompt+reply == 0 {
		return
	}
	p.Reply = average(p.Reply, reply)
	p.NextTokens = p.NextTokens.Add(timeFor(prompt+reply, limits.TokensPerMinute) - timeFor(booked.tokens, limits.TokensPerMinute))
	if i := slices.IndexFunc(p.Spent, func(s spent) bool { return s.Second == booked.at.Unix() }); i >= 0 {
		p.Spent[i].Tokens = max(0, p.Spent[i].Tokens+prompt+reply-booked.tokens)
	}
}

// average moves a running average toward a new value.
func average(old, value int) int {
	if old == 0 {
		return value
	}
	return (3*old + value) / 4
}

// slowDown widens the gap after a refusal.
func (p *pace) slowDown(limits team.Rate, now time.Time) {
	const first, widest = 100 * time.Millisecond, 20 * time.Second
	p.Gap, p.Slowed = min(max(first, p.requestGap(limits)*3/2), widest), now
}

// speedUp narrows the gap after an answer. A wide one narrows faster, or chance refusals would bring the calls to a halt.
func (p *pace) speedUp() {
	const narrowest, halfLife = 5 * time.Millisecond, 30 * time.Second
	p.Gap = time.Duration(float64(p.Gap) * 0.98 * math.Exp2(-p.Gap.Seconds()/halfLife.Seconds()))
	if p.Gap < narrowest {
		p.Gap = 0
	}
}

// forget drops what no longer counts.
func (p *pace) forget(now time.Time) {
	p.Spent = slices.DeleteFunc(p.Spent, func(s spent) bool { return now.After(s.counts()) })
	if now.Sub(p.Slowed) > 10*time.Minute {
		p.Gap = 0
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
