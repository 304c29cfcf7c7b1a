// Package templates holds the commented team files that baton init writes.
// The first of them is also the team that baton run uses when there is no file.
package templates

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/baton/internal/providertype"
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

// Offered returns the templates that baton init knows.
func Offered() []Template { return append(slices.Clip(All), Assistants) }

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
	for _, t := range Offered() {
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

func providers(name, model string) string {
	keys := providertype.OneOf(providertype.KeyEnvs())
	kind, named := providertype.Find(name)
	if !named {
		kind = providertype.All[0]
		return fmt.Sprintf(`# With no providers, agents use the model of %s. Without a key,
# baton run uses Echo, a stand-in that is no model, and agentd refuses to start. To choose for yourself:
# providers:
#   default:
#     type: %s    # %s; compatible servers count too
#     base_url: %s
#     model: %s
#     api_key_env: %s    # the variable that holds the key`,
			keys, kind.Name, providertype.OneOf(providertype.FlagNames()), kind.URL, kind.Model, kind.KeyEnv)
	}
	text := "providers:\n  default:    # for agents that name no provider\n    type: " + kind.Name
	if model != "" {
		model = strconv.Quote(model)
	}
	switch {
	case kind.KeyEnv != "":
		return text + fmt.Sprintf(`
    base_url: ${%s:-%s}    # or any compatible server
    api_key_env: %s    # the variable that holds the key
    model: %s`, kind.URLEnv, kind.URL, kind.KeyEnv, cmp.Or(model, "${"+kind.ModelEnv+":-"+kind.Model+"}"))
	case kind.RunsModel:
		return text + "\n    base_url: " + kind.URL + "\n    model: " + cmp.Or(model, kind.Model)
	}
	return text + fmt.Sprintf(`    # no model: it only obeys tasks such as "run command ls"
    # For real work, change the type to openai or anthropic (and set %s), or to ollama.
    # model: %s`, keys, providertype.All[0].Model)
}
