package deploytest

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"runtime"
	"testing"

	. "example.com/baton/internal/testkit"
)

func releaseShell(t *testing.T) shell {
	if os.Getenv("BATON_TEST_RELEASE") == "" {
		t.Skip("set BATON_TEST_RELEASE=1 to test what is shipped")
	}
	t.Parallel()
	s := newShell(t)
	return s.with("TMPDIR=" + s.in("tmp").dir)
}

func TestReleaseArchiveRunsTheDemo(t *testing.T) {
	s := releaseShell(t)
	s.with("OUT=out", "VERSION=v1.2.3").run(shipped(t, "scripts/release"), runtime.GOOS+"/"+runtime.GOARCH)
	name := "baton_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	archive := name + ".tar.gz"
	Equal(t, "SHA256SUMS", s.read("out/SHA256SUMS"), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(s.read("out/"+archive))), archive))
	s.run("tar", "-xzf", "out/"+archive)

	unpacked := s.in(name)
	for _, program := range []string{"baton", "agentd", "coordinatord"} {
		Equal(t, "version", s.run(unpacked.path(program), "--version"), program+" v1.2.3")
		if runtime.GOOS == "linux" {
			binary := Must(elf.Open(unpacked.path(program)))(t)
			Equal(t, program+" needs a loader", binary.Section(".interp") != nil, false)
			NoError(t, binary.Close())
		}
	}
	Contains(t, unpacked.read("THIRD_PARTY_LICENSES"), "nats-server/v2: LICENSE", "Apache License")
	Contains(t, unpacked.read("configs/systemd/baton-agentd@.service"), "ExecStart=")
	Contains(t, s.in("elsewhere").run(unpacked.path("baton"), "demo"), "Result:   passed")
}

func TestReleaseRefusesBadInput(t *testing.T) {
	s := releaseShell(t).with("OUT=out")
	for _, c := range []struct{ version, target, want string }{
		{"v1", "linux", `unknown target "linux"`},
		{"../v1", "linux/amd64", `bad version "../v1"`},
	} {
		cmd := s.with("VERSION=" + c.version).command([]string{shipped(t, "scripts/release"), c.target})
		said, _ := cmd.CombinedOutput()
		Contains(t, string(said), c.want)
		Equal(t, "exit status", cmd.ProcessState.ExitCode(), 2)
	}
}

const importer = `package main

import (
	"context"
	"fmt"
	"log"

	"example.com/baton"
)

func main() {
	team := baton.Team{Name: "outside", Agents: []baton.Agent{{Name: "first", Role: "Begin."}, {Name: "second", Role: "End."}}}
	status, err := baton.Run(context.Background(), baton.Worker{Team: team}, "Say hello")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.Status, status.Agent, status.Hops)
}
`

// A clone has only what is committed, so it shows a file that was left out.
func TestCloneRunsTheDemoAndCanBeImported(t *testing.T) {
	s := releaseShell(t)
	s.run("git", "clone", "--quiet", "--depth=1", "file://"+shipped(t, "."), "baton")
	s.in("baton").with("GOBIN="+s.path("bin")).run("go", "install", "./cmd/...")
	Contains(t, s.in("elsewhere").run(s.path("bin/baton"), "demo"), "Result:   passed")

	app := s.in("app")
	app.write("main.go", importer)
	app.run("go", "mod", "init", "app")
	app.run("go", "mod", "edit", "-replace", "example.com/baton=../baton")
	app.run("go", "mod", "tidy")
	Equal(t, "the program's output", app.run("go", "run", "."), "completed second 2")
}
