package assistanttest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
)

// answer is a text, or a call if it has a name.
type answer struct {
	request   request
	number    int
	text      string
	call      call
	namespace string
	tokens    int
}

const outputTokens = 20

// wires write an answer in an API's form. The key is the last word of the API's path.
var wires = map[string]func(http.ResponseWriter, answer){
	"messages":              anthropicMessages,
	"responses":             openAIResponses,
	"completions":           openAIChat,
	"streamGenerateContent": func(w http.ResponseWriter, a answer) { stream(w, geminiContent(a)) },
	"generateContent":       func(w http.ResponseWriter, a answer) { send(w, http.StatusOK, geminiContent(a)) },
}

func (a answer) id(prefix string) string { return fmt.Sprint(prefix, "_", a.number) }

func anthropicMessages(w http.ResponseWriter, a answer) {
	block, empty, stop := object{"type": "text", "text": a.text}, object{"text": ""}, "end_turn"
	delta := object{"type": "text_delta", "text": a.text}
	if a.call.name != "" {
		block = object{"type": "tool_use", "id": a.id("toolu"), "name": a.call.name, "input": a.call.arguments}
		empty, stop = object{"input": object{}}, "tool_use"
		delta = object{"type": "input_json_delta", "partial_json": encode(a.call.arguments)}
	}
	usage := object{"input_tokens": a.tokens, "output_tokens": outputTokens, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
	message := object{"type": "message", "id": a.id("msg"), "role": "assistant", "model": a.request.Model, "content": []object{}, "usage": usage}
	if !a.request.Stream {
		send(w, http.StatusOK, with(message, object{"content": []object{block}, "stop_reason": stop}))
		return
	}
	stream(w,
		object{"type": "message_start", "message": message},
		object{"type": "content_block_start", "index": 0, "content_block": with(block, empty)},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})
}

func openAIResponses(w http.ResponseWriter, a answer) {
	events := []object{{"type": "response.created", "response": object{"id": a.id("resp")}}}
	item := object{"call_id": a.id("call"), "name": a.call.name}
	if a.namespace != "" {
		item["namespace"] = a.namespace
	}
	switch arguments := a.call.arguments.(type) {
	case string:
		item["type"], item["input"] = "custom_tool_call", arguments
	case object:
		item["type"], item["arguments"] = "function_call", encode(arguments)
	default:
		item = object{"type": "message", "id": a.id("msg"), "role": "assistant", "content": []object{{"type": "output_text", "text": a.text}}}
		events = append(events,
			object{"type": "response.output_item.added", "item": with(item, object{"content": []object{}})},
			object{"type": "response.output_text.delta", "item_id": item["id"], "delta": a.text})
	}
	usage := object{"input_tokens": a.tokens, "output_tokens": outputTokens, "total_tokens": a.tokens + outputTokens}
	stream(w, append(events,
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": a.id("resp"), "usage": usage}})...)
}

func openAIChat(w http.ResponseWriter, a answer) {
	delta, finish := object{"role": "assistant", "content": a.text}, "stop"
	if a.call.name != "" {
		function := object{"name": a.call.name, "arguments": encode(a.call.arguments)}
		delta["tool_calls"], finish = []object{{"index": 0, "id": a.id("call"), "type": "function", "function": function}}, "tool_calls"
	}
	chunk := object{"id": a.id("chat"), "object": "chat.completion.chunk", "created": 1, "model": a.request.Model}
	usage := object{"prompt_tokens": a.tokens, "completion_tokens": outputTokens, "total_tokens": a.tokens + outputTokens}
	stream(w,
		with(chunk, object{"choices": []object{{"index": 0, "delta": delta}}}),
		with(chunk, object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}, "usage": usage}))
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}

func geminiContent(a answer) object {
	part := object{"text": a.text}
	if a.call.name != "" {
		part = object{"functionCall": object{"name": a.call.name, "args": a.call.arguments}}
	}
	return object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": a.tokens, "candidatesTokenCount": outputTokens, "totalTokenCount": a.tokens + outputTokens},
	}
}

func with(base, changes object) object {
	changed := maps.Clone(base)
	maps.Copy(changed, changes)
	return changed
}

func encode(value any) string {
	text, _ := json.Marshal(value) // of plain maps and strings
	return string(text)
}

// send and stream ignore errors, since the assistant may have gone.
func send(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprint(w, encode(body))
}

func stream(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}
