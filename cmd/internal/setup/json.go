package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// setting is something that Baton puts in a JSON file.
type setting interface {
	add(top node) error
	remove(top node)
}

func inJSON(path string, settings ...setting) part {
	edit := func(text string, change func(setting, node) error) (string, error) {
		source := text
		if strings.TrimSpace(text) == "" {
			source = "{}\n"
		}
		value, err := hujson.Parse([]byte(source))
		if err != nil {
			return "", errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
		}
		top := node{Value: &value, step: "  "}
		if indent := firstIndent.FindStringSubmatch(source); indent != nil {
			top.step = indent[1]
		}
		if top.object() == nil {
			return "", errors.New("it is not a JSON object")
		}
		for _, s := range settings {
			if err := change(s, top); err != nil {
				return "", err
			}
		}
		switch changed := value.String(); {
		case changed == source:
			return text, nil
		case strings.TrimSpace(changed) == "{}" || onlySchema.MatchString(changed):
			return "", nil
		default:
			return changed, nil
		}
	}
	return part{
		path: path,
		add:  func(text string) (string, error) { return edit(text, setting.add) },
		remove: func(text string) (string, error) {
			return edit(text, func(s setting, top node) error { s.remove(top); return nil })
		},
	}
}

var (
	firstIndent = regexp.MustCompile(`\n([ \t]+)["/]`)
	// opencode adds this line to any settings that it reads.
	onlySchema = regexp.MustCompile(`^\{\s*"\$schema": "https://opencode.ai/config.json"\s*\}\s*$`)
)

// entry is Baton's server in an object of servers. One that the person has written or changed stays as it is.
type entry struct{ servers, value string }

func (e entry) add(top node) error {
	servers := top.ensure(e.servers, "{}")
	if servers.object() == nil {
		return fmt.Errorf("%s is not an object", e.servers)
	}
	servers.ensure("baton", e.value)
	return nil
}

func (e entry) remove(top node) {
	servers := top.member(e.servers)
	var want any
	_ = json.Unmarshal([]byte(e.value), &want) // a constant
	if reflect.DeepEqual(servers.member("baton").decoded(), want) {
		servers.drop("baton")
		top.dropIfEmpty(e.servers)
	}
}

// hook runs a command at an event.
type hook struct {
	event, matcher, command string
	timeout                 int
}

func (h hook) isOurs(handler node) bool { return handler.member("command").decoded() == h.command }

func (h hook) add(top node) error {
	events := top.ensure("hooks", "{}")
	if events.object() == nil {
		return errors.New("hooks is not an object")
	}
	groups := events.ensure(h.event, "[]")
	if groups.array() == nil {
		return fmt.Errorf("hooks.%s is not a list", h.event)
	}
	if slices.ContainsFunc(groups.elements(), func(group node) bool { return slices.ContainsFunc(group.member("hooks").elements(), h.isOurs) }) {
		return nil
	}
	matcher := ""
	if h.matcher != "" {
		matcher = fmt.Sprintf(`"matcher": %q, `, h.matcher)
	}
	groups.push(fmt.Sprintf(`{%s"hooks": [{"type": "command", "command": %q, "timeout": %d}]}`, matcher, h.command, h.timeout))
	return nil
}

func (h hook) remove(top node) {
	events := top.member("hooks")
	groups := events.member(h.event)
	for i, group := range slices.Backward(groups.elements()) {
		handlers := group.member("hooks")
		j := slices.IndexFunc(handlers.elements(), h.isOurs)
		switch {
		case j < 0:
		case len(handlers.elements()) > 1:
			handlers.dropAt(j)
		default:
			groups.dropAt(i)
			events.dropIfEmpty(h.event)
			top.dropIfEmpty("hooks")
		}
	}
}
