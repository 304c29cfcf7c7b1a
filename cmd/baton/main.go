// Command baton starts, follows and steers the runs of agent teams.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/otlp"
	"example.com/baton/cmd/internal/term"
)

func main() {
	flush := otlp.Start("baton", func(err error) { term.Printf(os.Stderr, "baton: tracing: %v\n", err) })
	status := cli.Main(rootCommand())
	flush()
	os.Exit(status)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "baton",
		Short: "Run teams of AI agents that hand work on without losing it",
		Example: `  baton demo
  baton init && baton run "Add CSV export"
  baton status`,
	}
	bus := &cli.Bus{}
	bus.Bind(root)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, c := range commands {
			c.GroupID = title
			root.AddCommand(c)
		}
	}
	group("Start", demoCommand(bus), initCommand(), runCommand(bus), submitCommand(bus))
	group("Follow", statusCommand(bus), watchCommand(bus), waitCommand(bus), showCommand(bus), reportCommand(bus), eventsCommand(bus), diffCommand(bus), filesCommand(bus))
	group("Steer", answerCommand(bus), sayCommand(bus), continueCommand(bus), approveCommand(bus), denyCommand(bus), handoffCommand(bus), cancelCommand(bus), landCommand(bus))
	group("Recover", retryCommand(bus), forkCommand(bus), recoverCommand(bus), replayCommand(bus), backupCommand(bus), restoreCommand(bus), repairCommand(bus), pruneCommand(bus))
	group("Inspect and connect", uiCommand(bus), agentsCommand(bus), usageCommand(bus), sourcesCommand(), locksCommand(bus), stateCommand(bus), docCommand(), toolsCommand(bus), doctorCommand(bus))
	group("Coding assistants", setupCommand(), pickupCommand(bus), mcpCommand(bus), hookCommand(bus))
	completeRuns(root, bus)
	return root
}
