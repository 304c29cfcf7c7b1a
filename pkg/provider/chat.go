package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// chatMessage is a message of the Chat Completions API, with the fields that
// compatible servers add.
type chatMessage struct {
	Role       Role       `json:"role"`
	Content    chatText   `json:"content,omitempty"`
	Refusal    string     `json:"refusal,omitempty"`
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

// chatText is a message's content, which may arrive as a list of parts.
type chatText string

func (t *chatText) UnmarshalJSON(data []byte) error {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(t))
	}
	var text strings.Builder
	for _, part := range parts {
		if part.Type == "text" || part.Type == "output_text" {
			text.WriteString(part.Text)
		}
	}
	*t = chatText(text.String())
	return nil
}

type chatResponse struct {
	Choices []struct {
		Message      chatMessage
		FinishReason openai.FinishReason `json:"finish_reason"`
	}
	Usage openai.Usage
}

// Stand-ins, for servers that demand the reasoning behind another model's call.
var (
	foreignSignature = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
	foreignReasoning = json.RawMessage(`" "`)
)

// chat gets a reply from the Chat Completions API.
func (o *openAI) chat(ctx context.Context, r Request, q quirks) (Reply, error) {
	request := openai.ChatCompletionRequest{Model: o.config.Model, ReasoningEffort: o.config.ReasoningEffort}
	if q.has(newLimitField) {
		request.MaxCompletionTokens = r.MaxTokens
	} else {
		request.MaxTokens = r.MaxTokens //nolint:staticcheck // Ollama and others ignore the newer field
	}
	for _, t := range r.Tools {
		request.Tools = append(request.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: new(functionOf(t))})
	}
	own := newSeal(o.server, "chat", o.config.Model)
	messages := make([]chatMessage, len(r.Messages))
	for i, m := range r.Messages {
		messages[i] = chatMessageOf(m, own, q)
	}

	var response chatResponse
	err := o.exchange(q, map[string]any{"messages": messages}, &response, func(c *openai.Client) error {
		_, err := c.CreateChatCompletion(ctx, request)
		return err
	})
	if err != nil {
		return Reply{}, err
	}
	return response.reply(own)
}

func chatMessageOf(m Message, own seal, q quirks) chatMessage {
	var state chatState
	own.open(m.Opaque, &state)
	if q.has(noReasoningBack) {
		state.chatThoughts = chatThoughts{ExtraContent: state.ExtraContent}
	} else if q.has(needsReasoning) && m.Role == Assistant {
		state.ReasoningContent = cmp.Or(state.ReasoningContent, &foreignReasoning)
	}
	out := chatMessage{Role: m.Role, Content: chatText(m.Content), ToolCallID: m.CallID, chatThoughts: state.chatThoughts}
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

func (r chatResponse) reply(own seal) (Reply, error) {
	if len(r.Choices) == 0 {
		return Reply{}, &failure{kind: transient, message: "the response has no choices"}
	}
	message := r.Choices[0].Message
	reply := Reply{
		Content:      string(message.Content),
		PromptTokens: r.Usage.PromptTokens,
		// Some servers count thinking only in the total.
		CompletionTokens: max(r.Usage.CompletionTokens, r.Usage.TotalTokens-r.Usage.PromptTokens),
	}
	// A good finish reason says nothing: some servers give "stop" beside calls.
	switch finish := r.Choices[0].FinishReason; finish {
	case "error", "aborted", "abort", "insufficient_system_resource":
		return Reply{}, &failure{kind: transient, message: "the server broke off its reply: " + string(finish)}
	case openai.FinishReasonLength, "model_length":
		reply.Unusable = cutOff
	case openai.FinishReasonContentFilter:
		reply.Unusable = filtered
	}
	if message.Refusal != "" {
		reply.Unusable = declined + message.Refusal
	}

	state := chatState{chatThoughts: message.chatThoughts}
	for _, c := range message.ToolCalls {
		reply.Calls = append(reply.Calls, Call{ID: c.ID, Name: c.Function.Name, Arguments: argumentText(c.Function.Arguments)})
		state.Calls = append(state.Calls, c.ExtraContent)
	}
	if !slices.ContainsFunc(state.Calls, func(extra verbatim) bool { return extra != nil }) {
		state.Calls = nil
	}
	if state.Calls != nil || state.chatThoughts != (chatThoughts{}) {
		reply.Opaque = own.wrap(state)
	}
	return reply, nil
}
