package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
)

// minSecret is the shortest value that is searched for inside other text.
// Placeholder keys such as "none" or "ollama" would garble ordinary output.
const minSecret = 8

var (
	secretName = regexp.MustCompile(`(?i)(KEYS?|TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?)(_|\d|$)` +
		`|(^|_)(PASS|PAT|AUTH|AUTHORIZATION|CREDS|COOKIE|JWT|DSN|TOKENS)(_|$)|_PWD$|^NATS_|_HEADERS$`)
	// Git fails when it gets GIT_CONFIG_COUNT without these, and they only name settings.
	harmlessName = regexp.MustCompile(`^GIT_CONFIG_KEY_\d+$`)
	urlWithLogin = regexp.MustCompile(`://[^/@\s]*:[^/@\s]+@|(nats|tls|wss?)://[^/@\s]+@`)
)

// environ returns this process's environment without its secrets, but for those in pass.
func environ(pass, secrets []string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		if slices.Contains(pass, name) {
			return false
		}
		holds := func(s string) bool {
			return s != "" && value == s || len(s) >= minSecret && strings.Contains(value, s)
		}
		return secretName.MatchString(name) && !harmlessName.MatchString(name) ||
			urlWithLogin.MatchString(value) || slices.ContainsFunc(secrets, holds)
	})
}

// A redactor removes known secrets from what tools return.
type redactor []string

func newRedactor(secrets []string) redactor {
	long := slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return len(s) < minSecret })
	slices.SortFunc(long, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may contain another
	return long
}

func (r redactor) text(s string) string {
	for _, secret := range r {
		s = strings.ReplaceAll(s, secret, "[redacted]")
		if quoted, err := encode(secret); err == nil && len(quoted) > len(secret)+2 {
			s = strings.ReplaceAll(s, string(quoted[1:len(quoted)-1]), "[redacted]")
		}
	}
	return s
}

func (r redactor) err(err error) error {
	if err == nil || r.text(err.Error()) == err.Error() {
		return err
	}
	return errors.New(r.text(err.Error()))
}

func (r redactor) command(c CommandRun) CommandRun {
	c.Command, c.Stdout, c.Stderr = r.text(c.Command), r.text(c.Stdout), r.text(c.Stderr)
	return c
}

func (r redactor) result(res Result) Result {
	if len(r) == 0 {
		return res
	}
	res.Text, res.Error = r.text(res.Text), r.text(res.Error)
	if value := []byte(r.text(string(res.Value))); !bytes.Equal(value, res.Value) {
		if res.Value = value; !json.Valid(value) {
			res.Value = nil
		}
	}
	if c := res.Effects.Command; c != nil {
		res.Effects.Command = new(r.command(*c))
	}
	return res
}
