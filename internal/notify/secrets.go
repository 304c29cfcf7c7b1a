package notify

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"example.com/baton/internal/secret"
	"example.com/baton/pkg/team"
)

// token matches a part of a URL that is too long to be an ordinary name.
var token = regexp.MustCompile(`[^/?&=]{20,}`)

// Secrets returns what lets anybody post to a team's receivers, or sign for it, by where it comes from.
func Secrets(t team.Team) map[string]string {
	secrets := map[string]string{}
	for i, r := range t.Notify {
		if value := os.Getenv(r.SecretEnv); value != "" {
			secrets[r.SecretEnv] = value
		}
		for j, value := range secret.Of(secretsIn(r.URL)...).Values() {
			secrets[fmt.Sprintf("part %d of notify[%d].url", j, i)] = value
		}
	}
	return secrets
}

// secretsIn returns a URL, unless it names only a host, and the parts of it that a variable may hold alone.
func secretsIn(address string) []string {
	u, err := url.Parse(address)
	if err != nil || u.User == nil && strings.Trim(u.RequestURI(), "/") == "" {
		return nil
	}
	password, _ := u.User.Password()
	return append(token.FindAllString(u.RequestURI(), -1), address, password)
}
