package tools_test

import (
	"fmt"
	"os"
	"testing"
)

// roles are the other processes that tests need; the test binary plays them.
var roles = map[string]func() error{}

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	// Under -race, each of those would otherwise wait a second before it exits.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	m.Run()
}

// role registers a role and returns the argv that plays it.
func role(name string, play func() error) []string {
	roles[name] = play
	return []string{must(os.Executable()), name}
}
