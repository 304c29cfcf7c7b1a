package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestTheModelReadsAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("notes.txt", []byte("the answer is 42"), 0o600); err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/chat", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model    string
			Messages []struct{ Role, Content string }
			Options  struct {
				Window int `json:"num_ctx"`
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Model != "tiny" || request.Options.Window != 8192 {
			t.Errorf("got %+v, %v", request, err)
		}
		message := map[string]any{"role": "assistant", "tool_calls": json.RawMessage(`[{"function": {"name": "read_file", "arguments": {"path": "notes.txt"}}}]`)}
		if last := request.Messages[len(request.Messages)-1]; last.Role == "tool" {
			message = map[string]any{"role": "assistant", "content": "It says: " + last.Content}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"message": message, "done": true, "done_reason": "stop"})
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	answer, err := ask(t.Context(), server.URL, "tiny", "What do the notes say?")
	if err != nil || !strings.Contains(answer, "the answer is 42") {
		t.Errorf("got %q, %v", answer, err)
	}
}
