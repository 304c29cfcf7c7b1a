package syntax

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/go-json-experiment/json/jsontext"
)

// longestText is the most that a template may give, in bytes.
const longestText = 256 << 10

var errTooLong = fmt.Errorf("it gives more than %d KiB", longestText>>10)

// Input is what a template can read.
type Input struct {
	Payload Payload
	Subject string
	Header  func(name string) string
}

// CheckTemplate returns what is wrong with a template, whatever its input.
func CheckTemplate(text string) error {
	_, err := Input{}.parse(text)
	return err
}

// Render fills a template in. Its error names a field that the payload lacks.
func (in Input) Render(text string) (string, error) {
	t, err := in.parse(text)
	if err != nil {
		return "", err
	}
	var out boundedText
	if err := t.Execute(&out, in.Payload.value); err != nil {
		return "", in.explain(err)
	}
	return out.text.String(), nil
}

func (in Input) parse(text string) (*template.Template, error) {
	t, err := template.New("").Option("missingkey=error").Funcs(template.FuncMap{
		"subject": func() string { return in.Subject },
		"header":  func(name string) string { return in.Header(name) },
		"json":    toJSON,
		"index":   index,
		"optional": func(path string, otherwise any) any {
			if found := find(in.Payload.value, strings.TrimPrefix(path, ".")); len(found) > 0 && found[0] != "" {
				return found[0]
			}
			return otherwise
		},
	}).Parse(text)
	if err != nil {
		return nil, errors.New(position.ReplaceAllString(err.Error(), ""))
	}
	return t, nil
}

// index replaces the built-in one, which gives "<no value>" for a key that is missing.
func index(value any, keys ...any) (any, error) {
	for _, key := range keys {
		found := false
		switch v := value.(type) {
		case object:
			value, found = v[fmt.Sprint(key)]
		case list:
			if i, ok := key.(int); ok && i >= 0 && i < len(v) {
				value, found = v[i], true
			}
		}
		if !found {
			return nil, fmt.Errorf("the payload has no field %#v there", key)
		}
	}
	return value, nil
}

var (
	position = regexp.MustCompile(`^template: [:\d]* (executing "" )?`)
	missing  = regexp.MustCompile(`^at <(.*)>: (map has no entry for key|can't evaluate field) `)
)

// explain puts the library's error in the words of somebody who has written a source.
func (in Input) explain(err error) error {
	text := position.ReplaceAllString(err.Error(), "")
	field := missing.FindStringSubmatch(text)
	if field == nil {
		return errors.New(text)
	}
	fields, isObject := in.Payload.value.(object)
	if !isObject {
		return fmt.Errorf("the payload has no field %s: it is not a JSON object", field[1])
	}
	return fmt.Errorf("the payload has no field %s; its keys are %.200s", field[1], toJSON(append([]string{}, slices.Sorted(maps.Keys(fields))...)))
}

type boundedText struct{ text strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > longestText {
		return 0, errTooLong
	}
	return b.text.Write(p)
}

// MapTexts returns a JSON value with each of its texts replaced. Keys stay, and no text can become structure.
func MapTexts(value json.RawMessage, replace func(string) (string, error)) (json.RawMessage, error) {
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewReader(value)), jsontext.NewEncoder(&out)
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(out.Bytes()), nil
		} else if err != nil {
			return nil, err
		}
		within, read := decoder.StackIndex(decoder.StackDepth())
		if isKey := within == '{' && read%2 == 1; token.Kind() == '"' && !isKey {
			text, err := replace(token.String())
			if err != nil {
				return nil, err
			}
			token = jsontext.String(text)
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, err
		}
	}
}
