package provider

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/sashabaranov/go-openai"
)

// chatRequest replaces the fields that go-openai cannot express, such as a temperature of 0.
type chatRequest struct {
	openai.ChatCompletionRequest
	Messages    []chatMessage `json:"messages"`
	Tools       []chatTool    `json:"tools,omitempty"`
	Temperature *float64      `json:"temperature,omitempty"`
}

// chatTool spares each request the slow encoding of go-openai's own.
type chatTool struct {
	Type     openai.ToolType           `json:"type"`
	Function openai.FunctionDefinition `json:"function"`
}

// chatMessage is a message of the Chat Completions API, with the fields that
// compatible servers add.
type chatMessage struct {
	Role       Role       `json:"role"`
	Content    string     `json:"content,omitempty"`
	ToolCalls  []chatCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	chatThoughts
}

// chatThoughts are the fields of a message that its server wants back.
type chatThoughts struct {
	ReasoningContent verbatim `json:"reasoning_content,omitempty"`
	Reasoning        verbatim `json:"reasoning,omitempty"`
	ReasoningDetails verbatim `json:"reasoning_details,omitempty"`
	ExtraContent     verbatim `json:"extra_content,omitempty"`
}

type chatCall struct {
	ID       string          `json:"id"`
	Type     openai.ToolType `json:"type"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	ExtraContent verbatim `json:"extra_content,omitempty"`
}

// verbatim is JSON that goes back as it came. It is nil for null.
type verbatim = *json.RawMessage

// chatState is the Opaque of a chat reply.
type chatState struct {
	chatThoughts
	Calls []verbatim `json:"calls,omitempty"` // each call's extra_content, in order
}

// Stand-ins, for servers that demand the reasoning behind another model's call.
var (
	foreignSignature = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
	foreignReasoning = json.RawMessage(`" "`)
)

// chat gets a reply from the Chat Completions API.
func (o *openAI) chat(ctx context.Context, r Request, q quirks) (Reply, error) {
	request := chatRequest{
		ChatCompletionRequest: openai.ChatCompletionRequest{Model: o.config.Model, ReasoningEffort: o.config.ReasoningEffort, Stream: !q.has(noStream)},
		Temperature:           o.config.temperature(q),
	}
	if !q.has(noStream | noStreamOptions) {
		request.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	if q.has(newLimitField) {
		request.MaxCompletionTokens = r.MaxTokens
	} else {
		request.MaxTokens = r.MaxTokens // Ollama and others ignore the newer field
	}
	for _, t := range r.Tools {
		request.Tools = append(request.Tools, chatTool{Type: openai.ToolTypeFunction, Function: functionOf(t)})
	}
	own := newSeal(o.server, "chat", o.config.Model)
	for _, m := range r.Messages {
		request.Messages = append(request.Messages, chatMessageOf(m, own, q))
	}

	answer, err := o.server.stream(ctx, o.server.base+"/chat/completions", request)
	if err != nil {
		return Reply{}, err
	}
	defer answer.Close()
	growing := chatReply{request: r}
	if err := growing.read(answer); err != nil {
		return Reply{}, err
	}
	return growing.reply(own)
}

func chatMessageOf(m Message, own seal, q quirks) chatMessage {
	var state chatState
	own.open(m.Opaque, &state)
	if q.has(noReasoningBack) {
		state.chatThoughts = chatThoughts{ExtraContent: state.ExtraContent}
	} else if q.has(needsReasoning) && m.Role == Assistant {
		state.ReasoningContent = cmp.Or(state.ReasoningContent, &foreignReasoning)
	}
	out := chatMessage{Role: m.Role, Content: m.Content, ToolCallID: m.CallID, chatThoughts: state.chatThoughts}
	for i, c := range m.Calls {
		call := chatCall{ID: c.ID, Type: openai.ToolTypeFunction}
		call.Function.Name, call.Function.Arguments = c.Name, jsonText(c.Arguments)
		if i < len(state.Calls) {
			call.ExtraContent = state.Calls[i]
		} else if i == 0 && q.has(needsSignature) {
			call.ExtraContent = &foreignSignature
		}
		out.ToolCalls = append(out.ToolCalls, call)
	}
	return out
}
