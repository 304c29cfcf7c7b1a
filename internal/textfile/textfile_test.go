package textfile

import (
	"strings"
	"testing"
)

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	for name, data := range map[string]string{
		"clean":           "aé\nb",
		"mark and CRLF":   "\xef\xbb\xbfaé\r\nb",
		"CR":              "aé\rb",
		"UTF-16LE":        "\xff\xfea\x00\xe9\x00\r\x00\n\x00b\x00",
		"UTF-16BE":        "\xfe\xff\x00a\x00\xe9\x00\n\x00b",
		"UTF-16, no mark": "a\x00\xe9\x00\n\x00b\x00",
		"UTF-32LE":        "\xff\xfe\x00\x00a\x00\x00\x00\xe9\x00\x00\x00\n\x00\x00\x00b\x00\x00\x00",
	} {
		if got, err := Decode([]byte(data)); err != nil || got != "aé\nb" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for data, want := range map[string]string{
		"one\ncaf\xe9":   "line 2 is not UTF-8",
		"PK\x03\x04\x00": "not a text file",
		"\xff\xfea\x00b": "middle of a character",
	} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}
