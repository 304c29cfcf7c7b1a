// Package templates holds the commented team files that baton init writes.
// The first of them is also the team that baton run uses when there is no file.
package templates

import (
	"cmp"
	"embed"
	"fmt"
	"strconv"
	"strings"

	"example.com/baton/pkg/team"
)

//go:embed *.yaml
var files embed.FS

// Template is a team file to start from.
type Template struct {
	Name    string `json:"name"`
	Purpose string `json:"purpose"`
}

// All lists the templates, the default first.
var All = []Template{
	{"coding", "an architect plans, a coder builds, a reviewer accepts or sends back"},
	{"review", "an author works until a reviewer accepts"},
	{"parallel", "a lead splits the task among workers that each own their paths"},
	{"triage", "one agent sorts each request and picks the specialist"},
}

// Coding returns the built-in team. It names no provider, and asks before it runs a command.
func Coding() team.Team {
	t, err := team.Parse([]byte(All[0].Text("", "")))
	if err != nil {
		panic(err) // the file is embedded, and tested
	}
	return t
}

// Find returns the template of that name, in any letter case.
func Find(name string) (Template, error) {
	var names []string
	for _, t := range All {
		if strings.EqualFold(t.Name, name) {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return Template{}, fmt.Errorf("there is no template %.80q: choose from %s", name, strings.Join(names, ", "))
}

// Text returns the team file, with a provider of that type and model. With no type, it only shows how to add one.
func (t Template) Text(providerType, model string) string {
	data, _ := files.ReadFile(t.Name + ".yaml")
	return strings.Replace(string(data), "# {{providers}}", providers(providerType, model), 1)
}

func providers(kind, model string) string {
	if kind == "" {
		return `# With no providers, agents use OpenAI if OPENAI_API_KEY is set. Without the key, baton run
# uses Echo, a stand-in that is no model, and agentd refuses to start. To choose for yourself:
# providers:
#   default:
#     type: openai    # also for compatible servers; or ollama; or echo
#     base_url: https://api.openai.com/v1
#     model: gpt-4o-mini
#     api_key_env: OPENAI_API_KEY    # the variable that holds the key`
	}
	text := "providers:\n  default:    # for agents that name no provider\n    type: " + kind
	if model != "" {
		model = strconv.Quote(model)
	}
	switch kind {
	case "openai":
		text += `
    base_url: ${OPENAI_BASE_URL:-https://api.openai.com/v1}    # or any compatible server
    api_key_env: OPENAI_API_KEY    # the variable that holds the key
    model: ` + cmp.Or(model, "${OPENAI_MODEL:-gpt-4o-mini}")
	case "ollama":
		text += "\n    base_url: http://localhost:11434\n    model: " + cmp.Or(model, "llama3.1")
	case "echo":
		text += `    # no model: it only obeys tasks such as "run command ls"
    # For real work, change the type to openai (and set OPENAI_API_KEY) or ollama, and name a model:
    # model: gpt-4o-mini`
	}
	return text
}
