package term

import (
	"fmt"
	"io"
	"time"

	"github.com/rs/zerolog"
)

type cleaner struct{ w io.Writer }

// Cleaner returns a writer that passes each write through [Clean]. JSON keeps its meaning.
func Cleaner(w io.Writer) io.Writer { return cleaner{w} }

func (c cleaner) Write(p []byte) (int, error) {
	_, err := io.WriteString(c.w, Clean(string(p)))
	return len(p), err
}

// Logger returns a logger for people. A daemon's lines have the time, and colour on a terminal.
func Logger(w io.Writer, daemon bool) zerolog.Logger {
	console := zerolog.ConsoleWriter{Out: w, NoColor: !daemon || !bool(StyleOf(w)), TimeFormat: time.TimeOnly}
	if !daemon {
		console.PartsExclude = []string{zerolog.TimestampFieldName}
	}
	// The console quotes text in fields, but not the message, nor lists and objects.
	console.FormatPrepare = func(entry map[string]any) error {
		if message, ok := entry[zerolog.MessageFieldName].(string); ok {
			entry[zerolog.MessageFieldName] = Line(message)
		}
		for name, value := range entry {
			switch value.(type) {
			case []any, map[string]any:
				entry[name] = Line(fmt.Sprint(value))
			}
		}
		return nil
	}
	return zerolog.New(console)
}
