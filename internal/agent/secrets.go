package agent

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"example.com/baton/internal/notify"
	"example.com/baton/internal/providertype"
	"example.com/baton/internal/run"
	"example.com/baton/internal/secret"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// SecretsOf returns the values of the keys and tokens that a team uses.
func SecretsOf(t team.Team) []string {
	var values []string
	for _, value := range namedSecrets(t) {
		values = append(values, value)
	}
	slices.Sort(values)
	return values
}

// namedSecrets returns a team's keys and tokens by where they come from.
func namedSecrets(t team.Team) map[string]string {
	secrets, variables := notify.Secrets(t), providertype.KeyEnvs()
	for _, p := range t.Providers {
		variables = append(variables, p.APIKeyEnv)
	}
	for _, a := range t.Agents {
		variables = slices.Concat(variables, a.Env, run.KindOf(a).Keys)
	}
	for name, server := range t.MCPServers {
		variables = append(variables, server.Env...)
		for header, value := range server.Headers {
			if h := strings.ToLower(header); strings.Contains(h, "auth") || strings.Contains(h, "key") || strings.Contains(h, "token") {
				secrets[fmt.Sprintf("header %s of MCP server %s", header, name)] = strings.TrimPrefix(value, "Bearer ")
			}
		}
	}
	for _, s := range t.Sources {
		variables = append(variables, s.SecretEnv)
	}
	for _, name := range variables {
		if value := os.Getenv(name); value != "" {
			secrets[name] = value
		}
	}
	return secrets
}

func warnOfWeakSecrets(t team.Team, log zerolog.Logger) {
	for name, value := range namedSecrets(t) {
		if secret.Weak(value) {
			log.Warn().Msgf("the value of %s is too weak to be a secret, so it is not redacted", name)
		}
	}
}

// withoutSecretCalls makes a reply unusable if a call holds a secret. The log could keep
// that call only in an altered form, and what runs is always what the log holds.
func withoutSecretCalls(reply provider.Reply, secrets secret.Set) provider.Reply {
	for _, c := range reply.Calls {
		if source, found := secrets.Source(c.Arguments); found && reply.Unusable == "" {
			reply.Unusable = fmt.Sprintf("nothing was run, because the arguments of %s hold a secret (%s). Use its variable's name, never its value", c.Name, source)
		}
	}
	return reply
}
