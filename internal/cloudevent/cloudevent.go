// Package cloudevent reads a CloudEvent that comes in either content mode of the NATS and HTTP bindings.
package cloudevent

import (
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"example.com/baton/internal/textfile"
)

// ContentType marks a message whose body is a whole event in JSON.
const ContentType = "application/cloudevents+json"

// Header is the headers of a NATS message or an HTTP request.
type Header map[string][]string

// Get returns the first value of a header, in any letter case.
func (h Header) Get(name string) string {
	for key, values := range h {
		if strings.EqualFold(key, name) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

// Text returns a message's body as trimmed text. An event in binary mode is returned in its structured form,
// so that readers need know only that one.
func Text(h Header, body []byte) (string, error) {
	text, err := textfile.Decode(body)
	if err != nil {
		return "", err
	}
	text = strings.TrimSpace(text)
	switch mediaType := mediaTypeOf(h.Get("Content-Type")); {
	case mediaType == ContentType, mediaType == "application/cloudevents":
		return text, nil
	case strings.HasPrefix(mediaType, "application/cloudevents"):
		return "", fmt.Errorf("cannot read %.80q: send one event in each message, as %s or in binary mode", mediaType, ContentType)
	case h.Get("ce-specversion") == "":
		return text, nil
	}
	return structured(h, text)
}

// Identity returns what tells an event from all others, or "" if it lacks a source or an id.
func Identity(source, id string) string {
	if source == "" || id == "" {
		return ""
	}
	return fmt.Sprintf("%q %q", source, id)
}

func structured(h Header, data string) (string, error) {
	event, dataType := map[string]any{}, h.Get("Content-Type")
	for key := range h {
		name, isAttribute := strings.CutPrefix(strings.ToLower(key), "ce-")
		if !isAttribute {
			continue
		}
		value, err := unescape(h.Get(key))
		if err != nil {
			return "", fmt.Errorf("broken CloudEvent: the header %.80q %w", key, err)
		}
		event[name] = value
		if name == "datacontenttype" {
			dataType = value
		}
	}
	if dataType != "" {
		event["datacontenttype"] = dataType
	}
	return withData(event, dataType, data)
}

// Decoded returns a structured event that has text in data_base64 with that as its data too, as binary mode would give it.
// Anything else is returned as it is.
func Decoded(text string) string {
	var encoded struct {
		Version string          `json:"specversion"`
		Type    string          `json:"datacontenttype"`
		Data    json.RawMessage `json:"data"`
		Bytes   []byte          `json:"data_base64"`
	}
	if json.Unmarshal([]byte(text), &encoded) != nil || encoded.Version == "" || encoded.Data != nil || encoded.Bytes == nil {
		return text
	}
	data, err := textfile.Decode(encoded.Bytes)
	if err != nil {
		return text
	}
	var event map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&event) // it was just read as an object
	if decoded, err := withData(event, encoded.Type, strings.TrimSpace(data)); err == nil {
		return decoded
	}
	return text
}

// withData returns an event as JSON. Its data is JSON too, if both the type and the text allow.
func withData(event map[string]any, dataType, data string) (string, error) {
	event["data"] = data
	switch mediaType := mediaTypeOf(dataType); {
	case mediaType != "" && !strings.HasSuffix(mediaType, "json"):
	case json.Valid([]byte(data)):
		event["data"] = json.RawMessage(data)
	case strings.HasPrefix(data, "{"):
		return "", fmt.Errorf("broken JSON: %w", json.Unmarshal([]byte(data), new(any)))
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(event)
	return strings.TrimSpace(out.String()), err
}

func mediaTypeOf(contentType string) string {
	mediaType, _, _ := mime.ParseMediaType(contentType) // one that cannot be read counts as none
	return mediaType
}

var quotedPair = regexp.MustCompile(`\\(.)`)

// unescape undoes the quotes of older senders, and then one round of percent-encoding.
func unescape(value string) (string, error) {
	if len(value) >= 2 && value[0] == '"' && value[len(value)-1] == '"' {
		value = quotedPair.ReplaceAllString(value[1:len(value)-1], "$1")
	}
	decoded, err := url.PathUnescape(value)
	if err != nil {
		decoded = value // not every SDK encodes, so a lone % stands for itself
	}
	if !utf8.ValidString(decoded) {
		return "", errors.New("is not percent-encoded UTF-8")
	}
	return decoded, nil
}
