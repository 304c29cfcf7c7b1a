package provider

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// Config describes a provider. Only Type is always required.
type Config struct {
	Type      string   // echo, script, openai or ollama
	BaseURL   string   // default: OpenAI's API, or Ollama on this machine
	Model     string   // default: gpt-4o-mini, or llama3.1 on Ollama
	Fallbacks []string // models of the same server, tried in order when Model fails
	APIKey    string   // needed for OpenAI itself; optional with any other BaseURL
	File      string   // the script, for Type script

	ToolMode        string // native (the default), or json for models without tool calling
	API             string // chat or responses; default: chat, unless the model needs responses
	ReasoningEffort string // passed on as it is, such as none, low or high

	ContextWindow   int           // tokens; default: asked of the server
	MaxOutputTokens int           // cap on each reply; default: the server's
	Temperature     *float64      // default: the server's
	Timeout         time.Duration // of one HTTP request; default: 10 minutes
}

// New returns the provider that c describes. It does not use the network.
func New(c Config) (Provider, error) {
	switch strings.ToLower(c.Type) {
	case "echo":
		return withWindow(Echo{}, c.ContextWindow), nil
	case "script":
		script, err := loadScript(c.File)
		if err != nil {
			return nil, err
		}
		return withWindow(script, c.ContextWindow), nil
	default:
		return nil, fmt.Errorf("unknown provider type %q: use echo, script, openai or ollama", c.Type)
	}
}

func loadScript(file string) (*Script, error) {
	if file == "" {
		return nil, errors.New("a script provider needs a file")
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("read the script: %w", err)
	}
	script, err := ParseScript(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return script, nil
}

// sized gives a window to a provider that runs no model.
type sized struct {
	Provider
	window int
}

func (s sized) Window(context.Context) int { return s.window }

func withWindow(p Provider, window int) Provider {
	if window > 0 {
		return sized{p, window}
	}
	return p
}
