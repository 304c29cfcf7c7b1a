// Command agentd serves the agents of a team.
package main

import (
	"os"

	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/daemon"
)

func main() { os.Exit(cli.Main(daemon.Agent())) }
