package deploytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
)

// These tests run the commands of the units and of Compose, with this test's folders and ports.
// What systemd and Docker add around them is only checked for its syntax.

func TestCommandsOfTheUnits(t *testing.T) {
	t.Parallel()
	s, address := newShell(t), natstest.Reserve(t)
	local := strings.NewReplacer("/usr/local/bin/", "", "/etc/", s.dir+"/etc/", "/var/", s.dir+"/var/", "%i", "notes",
		"127.0.0.1:4222", address, "#BATON_TOKEN=", "BATON_TOKEN=a-token-for-the-test")
	start := func(unit, settings, flags string) {
		text := local.Replace(shippedText(t, "configs/systemd/"+unit))
		values := func(key string) []string {
			return strings.Fields(regexp.MustCompile(`(?m)^` + key + `=(.*)`).FindStringSubmatch(text)[1])
		}
		for _, dir := range values("StateDirectory") {
			s.in("var/lib/" + dir)
		}
		Equal(t, "settings", filepath.Base(values("EnvironmentFile")[0]), settings)
		env := regexp.MustCompile(`(?m)^\w+=.*`).FindAllString(local.Replace(shippedText(t, "configs/systemd/"+settings)), -1)
		s.with(env...).daemon(strings.Fields(strings.Replace(strings.Join(values("ExecStart"), " "), "$FLAGS", flags, 1))...)
	}
	s.in("etc/baton/teams").write("notes.yaml", shippedText(t, "configs/docker/team.yaml"))
	start("baton-coordinatord.service", "coordinatord.env", "--listen "+address+" --http 127.0.0.1:0")
	start("baton-agentd@.service", "agentd.env", "")
	Contains(t, s.with("BATON_TOKEN=a-token-for-the-test").submit("notes", "Write a haiku", "--nats", address), "haiku")
}

func TestCommandsOfCompose(t *testing.T) {
	t.Parallel()
	s, address := newShell(t), natstest.Reserve(t)
	text := strings.NewReplacer("/data", s.path("data"), "/work", s.in("work").dir, "/etc/baton", shipped(t, "configs/docker"),
		"0.0.0.0:4222", address, "coordinatord:4222", address, "0.0.0.0:4280", "127.0.0.1:0").Replace(shippedText(t, "configs/docker/compose.yaml"))
	var compose struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
		}
	}
	NoError(t, yaml.Unmarshal([]byte(text), &compose))
	for _, name := range []string{"coordinatord", "agentd", "agentd"} {
		container := s
		for key, value := range compose.Services[name].Environment {
			if value != "" {
				container = container.with(key + "=" + os.Expand(value, func(string) string { return "a-token-for-the-test" }))
			}
		}
		container.daemon(compose.Services[name].Command...)
	}
	Contains(t, s.submit("notes", "Write a haiku", "--data", s.path("data")), "haiku")
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	s := releaseShell(t)
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is not on PATH")
	}
	// It wants each program to be installed.
	installed := regexp.MustCompile(`/usr/local/bin/\S+`)
	argv := []string{"systemd-analyze", "verify"}
	for _, path := range Must(filepath.Glob(root + "/configs/systemd/*.service"))(t) {
		name := filepath.Base(path)
		s.write(name, installed.ReplaceAllString(shippedText(t, "configs/systemd/"+name), "/bin/sh"))
		argv = append(argv, s.path(name))
	}
	Equal(t, "units", len(argv)-2, 3)
	// An unknown key is only a warning.
	if said, err := s.command(argv).CombinedOutput(); err != nil || strings.Contains(string(said), "baton-") {
		t.Errorf("%v\n%s", err, said)
	}
}

func TestComposeAcceptsItsFile(t *testing.T) {
	s := releaseShell(t)
	compose := []string{"docker", "compose"}
	if _, err := exec.LookPath("docker-compose"); err == nil {
		compose = []string{"docker-compose"}
	} else if s.command(append(compose, "version")).Run() != nil {
		t.Skip("Docker Compose is not installed")
	}
	config := append(compose, "--file", shipped(t, "configs/docker/compose.yaml"), "config")
	Contains(t, s.with("BATON_TOKEN=a-token").run(config...), "BATON_TOKEN: a-token", "context: "+shipped(t, ".")+"\n")
	said, _ := s.with("BATON_TOKEN=").command(config).CombinedOutput()
	Contains(t, string(said), "put a token in .env")
}
