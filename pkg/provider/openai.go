package provider

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/sashabaranov/go-openai"
)

// quirks are the ways in which one OpenAI-compatible model differs from the next.
type quirks uint32

const (
	newLimitField   quirks = 1 << iota // max_completion_tokens, not max_tokens
	noTemperature                      // only the default is allowed
	needsResponses                     // tools only through the Responses API
	noReasoningBack                    // refuses its own reasoning in the history
	needsReasoning                     // refuses a call that comes without reasoning
	needsSignature                     // refuses a call that comes without a thought signature
	noEncryption                       // cannot return encrypted reasoning
)

func (q quirks) has(other quirks) bool { return q&other != 0 }

// lessons are the refusals that reveal a quirk. Names do not always: a gateway
// or an Azure deployment can call a model anything.
var lessons = map[quirks]*regexp.Regexp{
	newLimitField:   regexp.MustCompile(`use .?max_completion_tokens`),
	noTemperature:   regexp.MustCompile(`unsupported (parameter|value): .?temperature|temperature.? (is|does) (not support|deprecated)`),
	needsResponses:  regexp.MustCompile(`v1/responses|(requires?|use|only .{0,20}) the responses api`),
	noReasoningBack: regexp.MustCompile(`reasoning\w*.{0,40}(is unsupported|not permitted)`),
	needsReasoning:  regexp.MustCompile(`missing .?reasoning_content|reasoning_content.{0,60}(must be passed back|is missing)`),
	needsSignature:  regexp.MustCompile(`missing a .?thought.?signature`),
	noEncryption:    regexp.MustCompile(`encrypted content is not supported`),
}

// openAI is a model on an OpenAI-compatible server.
type openAI struct {
	server *endpoint
	config Config
	quirks atomic.Uint32
}

func newOpenAI(server *endpoint, c Config) *openAI {
	// go-openai knows the reasoning models by name, and what each refuses.
	refuses := func(r openai.ChatCompletionRequest) error {
		r.Model, r.ReasoningEffort = c.Model, c.ReasoningEffort
		return openai.NewReasoningValidator().Validate(r)
	}
	withTools := refuses(openai.ChatCompletionRequest{Tools: make([]openai.Tool, 1)})
	withLimit := refuses(openai.ChatCompletionRequest{MaxTokens: 1}) //nolint:staticcheck // asks whether this model refuses the older field
	o := &openAI{server: server, config: c}
	for quirk, known := range map[quirks]bool{
		newLimitField:   server.at("openai.com") || withLimit != nil,
		noTemperature:   refuses(openai.ChatCompletionRequest{Temperature: 0.5}) != nil,
		needsResponses:  errors.Is(withTools, openai.ErrReasoningToolsRequireResponses),
		noReasoningBack: server.at("groq.com"),
		needsSignature:  server.at("generativelanguage.googleapis.com"),
	} {
		if known {
			o.quirks.Or(uint32(quirk))
		}
	}
	return o
}

// complete sends the request again for as long as each refusal teaches a new quirk.
func (o *openAI) complete(ctx context.Context, r Request) (Reply, error) {
	for {
		known := quirks(o.quirks.Load())
		send := o.chat
		if o.config.API == "responses" || (o.config.API == "" && known.has(needsResponses)) {
			send = o.respond
		}
		reply, err := send(ctx, r, known)
		learned := lessonsIn(err) &^ known
		if learned == 0 {
			return reply, err
		}
		o.quirks.Or(uint32(learned))
	}
}

func lessonsIn(err error) (learned quirks) {
	if f, ok := errors.AsType[*failure](err); ok && f.kind == refused {
		for quirk, pattern := range lessons {
			if pattern.MatchString(f.body) {
				learned |= quirk
			}
		}
	}
	return learned
}

// temperature returns the configured temperature if the model takes one.
func (o *openAI) temperature(q quirks) *float64 {
	if q.has(noTemperature) {
		return nil
	}
	return o.config.Temperature
}

// relay is the HTTP client that go-openai gets for one request. go-openai
// checks, encodes and addresses it, but its types drop fields both ways: a zero
// temperature, thought signatures, the sizes in an overflow. So the relay adds
// fields to the body, and decodes the response itself.
type relay struct {
	server *endpoint
	add    map[string]any
	out    any
	sent   bool
}

func (r *relay) Do(request *http.Request) (*http.Response, error) {
	r.sent = true
	var encoded map[string]json.RawMessage
	if err := json.NewDecoder(request.Body).Decode(&encoded); err != nil {
		return nil, err
	}
	for name, value := range encoded {
		if _, added := r.add[name]; !added {
			r.add[name] = value
		}
	}
	if err := r.server.post(request.Context(), request.URL.String(), r.add, r.out); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

// exchange runs call, one request of go-openai, through a relay.
func (o *openAI) exchange(q quirks, add map[string]any, out any, call func(*openai.Client) error) error {
	if t := o.temperature(q); t != nil {
		add["temperature"] = *t
	}
	via := &relay{server: o.server, add: add, out: out}
	config := openai.DefaultConfig("") // the endpoint adds the key
	config.BaseURL, config.HTTPClient = o.server.base, via
	err := call(openai.NewClientWithConfig(config))
	if err != nil && !via.sent {
		return &failure{kind: refused, message: err.Error()}
	}
	return err
}
