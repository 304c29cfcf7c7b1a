package events_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"example.com/baton/pkg/events"
)

func TestPayloadsComeBackAsTheyWent(t *testing.T) {
	for name, test := range map[string]struct{ in, want events.Data }{
		"every claim released": {in: events.ToolFinished{Claims: &[]string{}}},
		"the empty tree":       {in: events.ToolFinished{Tree: new("")}},
		"an empty opaque":      {in: events.ModelReplied{Opaque: json.RawMessage(`{}`)}},
		"a repeated key":       {in: events.StateChanged{Key: "k", Value: json.RawMessage(`{"a":1,"a":12345678901234567890}`)}},
		"broken UTF-8":         {events.ToolFinished{Output: "a\xffb"}, events.ToolFinished{Output: "a\ufffdb"}},
	} {
		if test.want == nil {
			test.want = test.in
		}
		data, err := events.EncodeData(test.in)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, err := events.DecodeData(test.in.Type(), data); err != nil || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: %s gave %#v, %v", name, data, got, err)
		}
	}
}
