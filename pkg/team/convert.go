package team

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"example.com/baton/pkg/handoff"
)

// Shared state is YAML in a file and JSON on the bus. The YAML library's own
// conversion passes through maps and floats, which lose order and digits.

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	plainText  = regexp.MustCompile(`^\pL( ?[\pL\pN_./*()-])*$`)
)

func (n *node) object() handoff.Object {
	var o handoff.Object
	for _, c := range n.children {
		o = o.With(c.key, []byte(c.value.json()))
	}
	return o
}

// json keeps the order of keys and every digit of a number.
func (n *node) json() string {
	var parts []string
	for _, c := range n.children {
		if n.kind == mapping {
			parts = append(parts, quote(c.key)+":"+c.value.json())
		} else {
			parts = append(parts, c.value.json())
		}
	}
	switch {
	case n.kind == null:
		return "null"
	case n.kind == list:
		return fmt.Sprintf("[%s]", strings.Join(parts, ","))
	case n.kind == mapping:
		return fmt.Sprintf("{%s}", strings.Join(parts, ","))
	case !n.quoted && jsonNumber.MatchString(n.text):
		return n.text
	case !n.quoted && (lower(n.text) == "true" || lower(n.text) == "false"):
		return lower(n.text)
	}
	return quote(n.text)
}

func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string cannot fail
	return strings.TrimSpace(out.String())
}

// yamlText quotes text unless every YAML reader would take it for that text.
// Quoting also escapes what a terminal would obey.
func yamlText(text string) string {
	_, notBool := parseBool(text)
	if plainText.MatchString(text) && notBool != nil && len(text) > 1 && lower(text) != "null" {
		return text
	}
	return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD"))
}

// yamlValue writes JSON as YAML on one line.
func yamlValue(value json.RawMessage) (string, error) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	return nextYAMLValue(decoder)
}

func nextYAMLValue(decoder *json.Decoder) (string, error) {
	first, err := decoder.Token()
	if err != nil {
		return "", err
	}
	switch first := first.(type) {
	case nil:
		return "null", nil
	case string:
		return yamlText(first), nil
	case json.Delim:
		var inside strings.Builder
		for i := 0; decoder.More(); i++ {
			part, err := nextYAMLValue(decoder)
			if err != nil {
				return "", err
			}
			if first == '{' && i%2 == 1 {
				inside.WriteString(": ")
			} else if i > 0 {
				inside.WriteString(", ")
			}
			inside.WriteString(part)
		}
		last, err := decoder.Token()
		return fmt.Sprintf("%v%s%v", first, inside.String(), last), err
	}
	return fmt.Sprint(first), nil
}
