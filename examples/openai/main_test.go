package main

import (
	"strings"
	"testing"

	"example.com/baton/internal/mockmodel"
)

func TestTheEditorGetsTheDraft(t *testing.T) {
	server := mockmodel.Start(t, mockmodel.Options{APIKey: "key-of-the-test", Reply: mockmodel.InOrder(
		mockmodel.Call("handoff", `{"summary": "A lease is a lock that runs out."}`),
		mockmodel.Call("finish", `{"summary": "A lease is a lock that expires."}`),
	)})
	t.Setenv("OPENAI_API_KEY", "key-of-the-test")
	status, err := write(t.Context(), server.URL, mockmodel.Model, "Explain leases")
	if err != nil || status.Output != "A lease is a lock that expires." {
		t.Fatalf("got %q, %v", status.Output, err)
	}
	if prompt := server.Requests()[1].Text(); !strings.Contains(prompt, "a lock that runs out") {
		t.Errorf("the editor was sent:\n%s", prompt)
	}

	t.Setenv("OPENAI_API_KEY", "another-key")
	if _, err := write(t.Context(), server.URL, mockmodel.Model, "Explain leases"); err == nil {
		t.Error("a refused key gave no error")
	}
}
