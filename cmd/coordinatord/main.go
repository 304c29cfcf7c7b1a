// Command coordinatord serves the bus, admits tasks and joins parallel branches.
package main

import (
	"os"

	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/daemon"
)

func main() { os.Exit(cli.Main(daemon.Coordinator())) }
