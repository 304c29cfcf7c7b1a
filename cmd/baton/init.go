package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/templates"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/agent"
	"example.com/baton/internal/providertype"
	"example.com/baton/pkg/team"
)

const schemaFile = "team.schema.json"

func initCommand() *cobra.Command {
	var config, kind, model string
	var force, asJSON bool
	cmd := &cobra.Command{
		Use:   "init [TEMPLATE]",
		Short: "Write a commented team file from a template",
		Long:  "Write a commented team file, and beside it the JSON Schema that editors check it with.\n\nTemplates:",
		Example: `  baton init
  baton init review --provider ollama --model qwen3
  baton init --provider echo    # to try Baton and its daemons with no model`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			template, err := templates.Find(append(args, templates.All[0].Name)[0])
			if err != nil {
				return err
			}
			if kind = strings.ToLower(kind); kind == "" && model != "" {
				kind = agent.LikelyType()
			}
			if kind != "" && !slices.Contains(providertype.FlagNames(), kind) {
				return fmt.Errorf("unknown provider %.80q: use %s", kind, providertype.OneOf(providertype.FlagNames()))
			}
			body := template.Text(kind, model)
			if template == templates.Assistants {
				if body, err = installedAssistants(cmd, kind); err != nil {
					return err
				}
			}
			text := []byte("# yaml-language-server: $schema=" + schemaFile + "\n" + body)
			declared, err := team.Parse(text)
			if err != nil {
				return err
			}
			if err := create(config, text, force); err != nil {
				return err
			}
			schema := filepath.Join(filepath.Dir(config), schemaFile)
			if old, _ := os.ReadFile(schema); !bytes.Equal(old, team.Schema()) {
				if err := create(schema, team.Schema(), force); err != nil {
					term.Printf(cmd.ErrOrStderr(), "Editors may lack the schema: %v\n", err)
				}
			}
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), map[string]string{"team": declared.Name, "config": config, "schema": schema})
			}
			term.Printf(cmd.OutOrStdout(), "Wrote %s, for the team %s: %s.\n", config, declared.Name, template.Purpose)
			term.Printf(cmd.ErrOrStderr(), "\n%s", firstSteps(declared, config))
			return nil
		},
	}
	for _, t := range templates.Offered() {
		cmd.Long += fmt.Sprintf("\n  %-12s%s", t.Name, t.Purpose)
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(t.Name, t.Purpose))
	}
	f := cmd.Flags()
	f.StringVar(&config, "config", "baton.yaml", "the `FILE` to write")
	f.StringVar(&kind, "provider", "", "name a provider of this `TYPE` in the file: "+providertype.OneOf(providertype.FlagNames()))
	f.StringVar(&model, "model", "", "the provider's model `NAME`")
	f.BoolVar(&force, "force", false, "overwrite what is there")
	f.BoolVar(&asJSON, "json", false, "print the team's name and the files as JSON")
	cli.Choices(cmd, "provider", providertype.FlagNames()...)
	return cmd
}

// create writes a file that is not there yet, or with force any file.
func create(path string, data []byte, force bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	mode := os.O_EXCL
	if force {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: --force overwrites it", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// firstSteps says how to try a new team with the model that it has, or with none.
func firstSteps(t team.Team, config string) string {
	flag := ""
	if config != "baton.yaml" {
		flag = " --config " + shellWord(config)
	}
	if len(providersOf(t)) == 0 {
		return fmt.Sprintf("Check the programs, then give the team a task:\n  baton doctor%[1]s\n  baton run%[1]s \"Add CSV export\"\n", flag)
	}
	p, err := agent.ProviderOf(t, team.DefaultProvider)
	text, task := "Check the model, then give the team a task:\n  baton doctor"+flag+"\n", `"Add CSV export"`
	if err != nil || p.Type == providertype.Echo {
		text, task = "There is no model yet, so Echo stands in. To see a call wait for your approval:\n", `"run command echo hello"`
	}
	text += fmt.Sprintf("  baton run%[1]s %[2]s\nOr give it that task in the browser:\n  baton ui --serve%[1]s\n\n", flag, task)
	if err != nil {
		return text + fmt.Sprintf("For real work, set %s, or name a provider in the file.\n"+
			"The daemons do not fall back to Echo. To try them with no model:\n  baton init %s%s --force --provider echo\n",
			providertype.OneOf(providertype.KeyEnvs()), t.Name, flag)
	}
	return text + fmt.Sprintf("Or with the daemons:\n  coordinatord --config %[1]s &\n  agentd --config %[1]s &\n"+
		"  baton submit --team %s --id first %s\n  baton status first\n  baton approve first    # once it is waiting\n  baton wait first\n", shellWord(config), t.Name, task)
}
