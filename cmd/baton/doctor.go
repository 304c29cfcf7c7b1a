package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/agent"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
	"example.com/baton/pkg/tools"
)

// finding is the result of one of the doctor's checks. A warning is OK.
type finding struct {
	Name    string `json:"name"`
	OK      bool   `json:"ok"`
	Warning bool   `json:"warning,omitempty"`
	Detail  string `json:"detail"`
}

// found returns a finding that has failed with err, or else passed with detail.
func found(name string, err error, detail string) finding {
	if err != nil {
		detail = err.Error()
	}
	return finding{Name: name, OK: err == nil, Detail: detail}
}

func warned(name, detail string) finding {
	return finding{Name: name, OK: true, Warning: true, Detail: detail}
}

func doctorCommand(bus *cli.Bus) *cobra.Command {
	var config, dir string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the bus, the team file, its tools and models, and the sandbox",
		Long: `Check the bus, the team file, its tools and programs, each provider and the sandbox.
It starts the team's MCP servers and coding assistants, and asks each model for two short replies.
Exit status 1 means that a check failed. A warning does not count.`,
		Example: "  baton doctor\n  baton doctor --config review.yaml --nats nats://bus:4222",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var findings []finding
			failed := 0
			note := func(more ...finding) {
				for _, f := range more {
					findings = append(findings, f)
					if !f.OK {
						failed++
					}
					if !asJSON {
						printFinding(cmd, f)
					}
				}
			}
			note(checkBus(cmd, bus))
			t, err := teamOrDefault(cmd, config)
			if t.Dir == "" {
				config = "there is no " + config + ", so this is the built-in team"
			}
			if note(found("team", err, fmt.Sprintf("%s: %s, with %s", config, t.Name, progress.Count(len(t.Agents), "agent")))); err == nil {
				note(checkTools(cmd.Context(), t, dir)...)
				note(checkAssistants(cmd.Context(), t, dir)...)
				for _, name := range providersOf(t) {
					note(checkProvider(cmd.Context(), t, name)...)
				}
			}
			note(checkSandbox(tools.SandboxMode(t.Sandbox)))
			if asJSON {
				if err := cli.PrintJSON(cmd.OutOrStdout(), map[string]any{"ok": failed == 0, "checks": findings}); err != nil {
					return err
				}
			}
			if failed > 0 {
				return cli.Failed(fmt.Errorf("%d of %d checks failed", failed, len(findings)))
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVar(&config, "config", "baton.yaml", "the team `FILE`")
	f.StringVar(&dir, "workspace", ".", "the `DIR` that agents would work in")
	f.BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}

func printFinding(cmd *cobra.Command, f finding) {
	ink, mark := term.Green, "ok  "
	if !f.OK {
		ink, mark = term.Red, "FAIL"
	} else if f.Warning {
		ink, mark = term.Yellow, "warn"
	}
	out := cmd.OutOrStdout()
	fmt.Fprint(out, term.StyleOf(out).Paint(ink, mark))
	term.Printf(out, "  %s: %s\n", f.Name, strings.ReplaceAll(f.Detail, "\n", "\n      "))
}

func checkBus(cmd *cobra.Command, bus *cli.Bus) finding {
	if bus.Absent() {
		return found("bus", nil, "none yet; the first run will create "+dataDirOf(bus))
	}
	defer cmd.SetContext(cmd.Context())
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), 20*time.Second, errors.New("the bus did not answer in time"))
	defer cancel()
	cmd.SetContext(ctx)
	c, err := bus.Connect(cmd)
	if err != nil {
		return found("bus", err, "")
	}
	defer c.Close()
	if err := cmp.Or(c.Ping(ctx), c.Room(ctx)); err != nil {
		return found("bus", err, "")
	}
	agents, err := c.Agents(ctx)
	return found("bus", err, fmt.Sprintf("%s answers; agents up: %d", c.Address(), len(agents)))
}

// checkTools makes the agents ready as a worker would, but leaves models and the sandbox to their own checks.
func checkTools(ctx context.Context, t team.Team, dir string) []finding {
	if err := checkWorkspace(dir); err != nil {
		return []finding{found("tools", err, "")}
	}
	t.Sandbox, t.Limits.MaxCost, t.Limits.MaxCostPerDay = string(tools.SandboxOff), 0, 0
	setup := agent.Setup{Team: t, Workspace: dir, Providers: map[string]provider.Provider{}}
	for _, name := range providersOf(t) {
		setup.Providers[name] = provider.Echo{}
	}
	agents, err := agent.Prepare(ctx, setup)
	if err == nil {
		agents.Close()
	}
	findings := []finding{found("tools", err, "every agent has the tools that it names")}
	for _, a := range t.Agents {
		command := run.KindOf(a).Program
		if len(command) == 0 || run.KindOf(a).Converses {
			continue
		}
		program := command[0]
		if filepath.Base(program) != program && !filepath.IsAbs(program) {
			program, _ = filepath.Abs(filepath.Join(dir, program))
		}
		path, err := exec.LookPath(program)
		findings = append(findings, found("program of "+a.Name, err, path))
	}
	return findings
}

// providersOf returns the names of the providers that a team declares or uses.
func providersOf(t team.Team) []string {
	names := slices.Collect(maps.Keys(t.Providers))
	for _, a := range t.Agents {
		if run.KindOf(a).UsesModel {
			names = append(names, a.Provider)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func checkProvider(ctx context.Context, t team.Team, name string) (findings []finding) {
	p, err := agent.ProviderOf(t, name)
	name = "provider " + name
	if errors.Is(err, agent.ErrNoModel) {
		return []finding{warned(name, err.Error()+"; baton run will use Echo, and agentd will not start")}
	} else if err != nil {
		return []finding{found(name, err, "")}
	}
	for _, c := range provider.Diagnose(ctx, agent.ProviderConfig(p)) {
		findings = append(findings, finding{Name: name + ", " + c.Name, OK: c.OK, Detail: c.Detail})
	}
	return findings
}

func checkSandbox(mode tools.SandboxMode) finding {
	const unconfined = "only file tools are held to the workspace"
	if mode == tools.SandboxOff {
		return warned("sandbox", "the team file switches it off, so "+unconfined)
	}
	err := tools.SandboxAvailable()
	if err != nil && mode != tools.SandboxRequired {
		return warned("sandbox", err.Error()+"; "+unconfined)
	}
	return found("sandbox", err, "bubblewrap works")
}
