package handoff

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
)

func readFile(t *testing.T, path string, into any) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil && into != nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestHandoffKitVectors(t *testing.T) {
	var vectors struct {
		Valid, Invalid, Nonstandard, Newer []struct {
			Name, Input, JSON string
			Rewritten         string `json:"rewritten_by_0_3_0"`
			Fields            []string
		}
	}
	readFile(t, Vector(t, "handoffkit/states.json"), &vectors)
	for _, v := range slices.Concat(vectors.Valid, vectors.Newer) {
		input, want := v.JSON, v.JSON
		replaceIfGiven(&input, v.Input)
		replaceIfGiven(&want, v.Rewritten)
		direct := parsed(t, input)
		for _, s := range []State{direct, parsed(t, direct.Markdown()), parsed(t, string(direct.AppendJSON(nil)))} {
			if got, _, err := s.HandoffKit(); string(got) != want {
				t.Errorf("%s: got %s, %v\nwant %s", v.Name, got, err, want)
			}
		}
	}
	for _, v := range slices.Concat(vectors.Invalid, vectors.Nonstandard) {
		_, err := Parse([]byte(v.Input + v.JSON))
		faults := &ValidationError{}
		if errors.As(err, &faults); err == nil || !slices.Equal(faults.Fields, v.Fields) {
			t.Errorf("%s: got %v, want faults in %v", v.Name, err, v.Fields)
		}
	}
}

func TestDocumentVectors(t *testing.T) {
	labels, _ := filepath.Glob(Vector(t, "documents/*.want.json"))
	if len(labels) == 0 {
		t.Fatal("no documents")
	}
	for _, path := range labels {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var want labelled
			readFile(t, path, &want)
			data := readFile(t, strings.TrimSuffix(path, "want.json")+"md", nil)
			if want.Steps != nil {
				want.checkPlan(t, data)
			} else {
				want.check(t, parsed(t, string(data)))
			}
		})
	}
}
