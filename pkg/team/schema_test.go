package team

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

var update = flag.Bool("update", false, "rewrite configs/team.schema.json")

const manual = "../../docs/team-file.md"

func TestPublishedSchemaIsCurrent(t *testing.T) {
	const path = "../../configs/team.schema.json"
	if *update {
		wantEqual(t, os.WriteFile(path, Schema(), 0o644), nil)
	}
	if read(t, path) != string(Schema()) {
		t.Error("configs/team.schema.json is out of date: run go test ./pkg/team -update")
	}
}

func validate(t *testing.T, text string) error {
	t.Helper()
	var schema jsonschema.Schema
	wantEqual(t, json.Unmarshal(Schema(), &schema), nil)
	resolved, err := schema.Resolve(nil)
	wantEqual(t, err, nil)
	root, err := parseYAML([]byte(text))
	wantEqual(t, err, nil)
	var document any
	wantEqual(t, json.Unmarshal([]byte(root.json()), &document), nil)
	return resolved.Validate(document)
}

func TestSchemaAgreesWithParse(t *testing.T) {
	for text, valid := range map[string]bool{
		read(t, "testdata/full.yaml"): true,
		minimal + "providers: {default: {type: '${T:-echo}', context_window: '${W:-8000}'}}": true,
		minimal + "limits: {run_timeout: 0, turn_timeout: 1h30m}":                            true,
		minimal + "limits: {run_timeout: 30}":                                                false,
		minimal + "    tols: []":                                                             false,
		minimal + "    requires: [luck]":                                                     false,
		minimal + "  - name: idle":                                                           false,
		minimal + "workspace: mine":                                                          false,
		minimal + "triggers: {time: 2}":                                                      false,
		minimal + "mcp_servers: {files: {}}":                                                 false,
		minimal + "conflict_zones: [{path: a, rule: exclusive, words: b}]":                   false,
	} {
		_, parseErr := Parse([]byte(text))
		if err := validate(t, text); (err == nil) != valid || (parseErr == nil) != valid {
			t.Errorf("%s\nschema: %v\nParse: %v", text, err, parseErr)
		}
	}
}

func TestEveryKeyIsDescribedAndDocumented(t *testing.T) {
	page := read(t, manual)
	for _, value := range []any{Team{}, Agent{}, Provider{}, Price{}, MCPServer{}, Zone{}, Triggers{}, Limits{}, Receiver{}, Source{}} {
		owner := reflect.TypeOf(value)
		fields := fieldsOf(owner)
		wantEqual(t, len(descriptions[owner.Name()]), len(fields))
		for _, f := range fields {
			if descriptions[owner.Name()][f.key] == "" || !strings.Contains(page, "`"+f.key+"`") {
				t.Errorf("%s.%s is missing from the schema's descriptions or from %s", owner.Name(), f.key, manual)
			}
		}
	}
}

func TestTeamFilesInTheManualAreValid(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n((?:#[^\n]*\n)?team:.*?)```").FindAllStringSubmatch(read(t, manual), -1)
	if len(examples) == 0 {
		t.Fatal("the manual shows no team file")
	}
	for _, example := range examples {
		parse(t, example[1])
		wantEqual(t, validate(t, example[1]), nil)
	}
}
