package source

import (
	"fmt"
	"slices"
	"strings"

	"example.com/baton/internal/source/syntax"
	"example.com/baton/pkg/handoff"
)

// unmet describes the first condition that the event does not meet, or returns "". Values are compared as text.
func (in input) unmet(when handoff.Object, prefix string) string {
	for key, value := range when.All() {
		path := prefix + key
		var nested handoff.Object
		if value[0] == '{' && nested.UnmarshalJSON(value) == nil {
			if unmet := in.unmet(nested, path+"."); unmet != "" {
				return unmet
			}
			continue
		}
		found := in.Payload.Texts(path)
		if name, isHeader := strings.CutPrefix(path, "header:"); isHeader {
			found = []string{in.Header(name)}
		}
		if len(found) == 0 {
			found = []string{""} // as null is
		}
		wanted, _ := syntax.ParsePayload(string(value)) // an Object holds only JSON
		if !slices.ContainsFunc(wanted.Texts(""), func(text string) bool { return slices.Contains(found, text) }) {
			return fmt.Sprintf("%s is %.200q, and not %s", path, strings.Join(found, ", "), value)
		}
	}
	return ""
}
