package guard

// The commands in this file are only ever classified. This package cannot run one.

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
)

var blocked = map[string][]string{
	deletesTree: {
		`rm --rec out`, `rm -vR -- out`, `"r""m" -r out`, `$'\x72m' -r out`, `{rm,-r,out}`, `rm -{f,r} out`, `RM.EXE -r out`, `rm -$FLAGS out`,
		`"$BIN/rm" -r out`, `A=1 command -p rm -r out`, `sudo -Eu root -- nice -n 5 nohup rm -r out`, `sudo -uroot A=1 rm -r out`,
		`env -i -u A B=2 rm -r out`, `env - rm -r out`, `env -S 'rm -r' out`, `timeout -s KILL 5s busybox rm -r out`, `time -p rm -r out`,
		`flock lock -c 'rm -r out'`, `su app -c 'rm -r out'`, `watch -n 1 'rm -r out'`, `ssh -p 22 box rm -r out`, `parallel rm -r ::: a b`,
		`xargs -I{} sh -c 'rm -r {}'`, `xargs -0 -P4 rm -r`, `find . -exec echo {} \; -execdir rm -r {} \;`, `find . -exec sh -c 'rm -r "$1"' _ {} +`,
		`bash -euo pipefail -c 'rm -r out'`, `bash +e -lc "sh -c 'rm -r out'"`, "sh <<EOF\nrm -r out\nEOF", "bash -s <<'EOF'\nrm -r $1\nEOF", `sh <<< 'rm -r out'`,
		`eval rm -r out`, `trap 'rm -r out' EXIT`, `alias x='rm -r'`, `f() { rm -r out; }`, `for d in a b; do rm -r "$d"; done`, `(cd x && ! rm -r out) &`,
		`case a in a) rm -r out;; esac`, `cat <(rm -r out)`, `A=$(rm -r out)`, `export A=${B:-$(rm -r out)}`, "cat <<EOF\n$(rm -r out)\nEOF", "rm \\\n -r out",
		`git -C x clean -fdx`, `git rm -rf out`, `rsync -a --delete empty/ out/`, `npx -y rimraf out`, `uv run rm -r out`, `npm exec -- rimraf out`,
		`rd /S/Q out`, `cmd /c "echo a & rmdir /s out"`, `pwsh -Command "Remove-Item out -Rec"`,
		`python3 -c 'import shutil; shutil.rmtree("out")'`, `node -e 'fs.rmSync("out", {recursive: true})'`, "python - <<EOF\nshutil.rmtree('out')\nEOF",
	},
	overwritesDisk: {
		`mkfs -t xfs /dev/sdX`, `/sbin/mkswap /dev/sdX2`, `wipefs -a /dev/sdX`, `fdisk /dev/sdX`, `parted -s /dev/sdX mklabel gpt print`, `format.com Q:`,
		`dd of=/dev//nvme9n9 if=x`, `dd if=x of="/dev/$DISK"`, `echo x | sudo tee /dev/vdX`, `cp x.img /dev/mmcblk9`, `shred /dev/disk/by-id/x`,
		`{ cat x; } >> /dev/xvdX`, `cat x &> /dev/../dev/sdX`, `diskutil eraseDisk APFS x disk9`, `cryptsetup luksFormat /dev/sdX`,
	},
	stopsHost:      {`/sbin/halt -p`, `init 0`, `systemctl --no-wall reboot`, `systemctl isolate poweroff.target`, `exec shutdown -r +1`, `powershell Restart-Computer`},
	unknownProgram: {`"$@"`, "`which x` y", `r${M} -r out`, `/bin/r? -r out`, `sudo $CMD`, `xargs -I % % out`, `xargs env`, `find . -exec {} \;`, `$CMD/x$Y`},
	unknownScript: {
		`eval "$X"`, `sh -c "$(cat x)"`, `bash -c "echo $X"`, `cat x | sudo bash -`, `cat x | bash -s -- -y`, `bash <(cat x)`, `. <(cat x)`, `sh < <(cat x)`,
		`cat x | sh /dev/stdin`, `cat x | { sh; }`, `sh "$SCRIPT"`, `xargs sh -c`, `cat x | python3`, `python -c "$(cat x)"`, `cat x | sudo -s`, `pwsh -enc AAAA`,
		`cat x | ssh box`, `cat x | pwsh`,
	},
	"cannot be parsed": {`echo 'a`, `sh -c 'if'`},
	tooInvolved:        {strings.Repeat("env ", 99) + "ls", strings.Repeat("$(", 30000), `eval echo '{1..60}{'{1..60}',x}'` + strings.Repeat("a", 500)},
}

var allowed = []string{
	``, `# reboot`, `make format`, `./gradlew test`, `./format`, `scripts/format.sh -w .`, `bash scripts/test.sh -c x`, `sh ./configure`, `sh < build.sh`,
	`bash -n x.sh`, `bash --version`, `. .venv/bin/activate && pytest`, `source "$HOME/.cargo/env"`, `$HOME/go/bin/lint run`, `"$(go env GOPATH)/bin/x"`, `~/bin/x`,
	`[ -f a ] && [[ -d b ]]`, `rm -f "$tmp" *.o`, `rm -f ./-r`, `rm --force a`, `rm --preserve-root a`, `rm --help`, `rmdir -p a/b`, `rmdir /srv/s`, `cp -r a b`, `chmod -R u+w .`,
	`command -v reboot`, `which mkfs`, `type shutdown`, `sudo -u reboot ls`, `env`, `env -u reboot ls`, `timeout "$T" go test`, `xargs`, `xargs rm -f`, `xargs -I{} cp {} out`,
	`xargs -I{} sh -c 'echo {}'`, `find . -name -delete`, `find . -name '*.o' -exec rm {} +`, `find . -exec grep -r x {} \;`, `find . -exec echo -delete \;`,
	`sh -c 'echo "$1" $HOME' _ "$X"`, "sh <<'EOF'\necho $HOME\nEOF", "cat > x.sh <<'EOF'\nrm -r out\n$(reboot)\nEOF", "cat <<EOF\n\\$(reboot)\nEOF", `echo "\$(reboot)"`,
	`eval 'echo a'`, `trap 'rm -f a' EXIT`, `trap - EXIT`, `echo {1..999999999}`, `mkdir -p a/{b,c}`, `for f in *.go; do gofmt -l "$f"; done`,
	`git clean -nd`, `git clean -f`, `git rm -r old`, `git commit -m 'clean -d'`, `rsync -a a/ b/`, `npx prettier .`, `uv run pytest`, `npm run reboot`,
	`dd if=/dev/sdX of=copy.img`, `cp /dev/sdX copy.img`, `wc -c < /dev/sdX`, `echo a > /dev/stderr`, `echo a | tee /dev/tty /dev/shm/a`, `fdisk -l`, `parted /dev/sdX print`,
	`systemctl status reboot.target`, `systemctl restart app`, `terraform init`, `cmd /c dir /s`, `del a.txt`, `pwsh -File build.ps1`,
	`python3 --version`, `cat x | python3 -m json.tool`, `python3 -c "print('$A')"`, "python3 - <<EOF\nprint(1)\nEOF", `cat x | node run.js`,
}

func TestCheck(t *testing.T) {
	for reason, lines := range blocked {
		for _, line := range lines {
			if err := Check(line, nil); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%.80s: got %v, want %q", line, err, reason)
			}
		}
	}
	for _, line := range allowed {
		if err := Check(line, nil); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}

// A verdict must not depend on how the command is reached.
func TestVerdictsSurviveNesting(t *testing.T) {
	for _, nest := range []func(string) string{
		func(s string) string { return "ls && {\n" + s + "\n:\n}" },
		func(s string) string { return "echo \"$(\n" + s + "\n)\"" },
		func(s string) string { return "sudo -u app timeout 5 bash <<'END'\n" + s + "\nEND" },
	} {
		for _, reason := range []string{deletesTree, overwritesDisk, stopsHost, unknownProgram, unknownScript} {
			for _, line := range blocked[reason] {
				if err := Check(nest(line), nil); err == nil || !strings.Contains(err.Error(), reason) {
					t.Errorf("%s: got %v, want %q", nest(line), err, reason)
				}
			}
		}
		for _, line := range allowed {
			if err := Check(nest(line), nil); err != nil {
				t.Errorf("%s: %v", nest(line), err)
			}
		}
	}
}

func TestAllowList(t *testing.T) {
	allow := []string{"rm -rf build", "rm -rf out/*", "cat setup.sh | sh", `$CC -c a.c`}
	for line, want := range map[string]bool{
		`rm -rf build`: true, `make && rm  -rf "./build/"`: true, `sh -c 'rm -rf build'`: true, `rm -rf out/a`: true, `rm -rf out/*`: true,
		`cat setup.sh | sh`: true, `$CC -c a.c`: true,
		`rm -rf build src`: false, `rm -rf build; reboot`: false, `rm -rf builds`: false, `rm -rf out/..`: false, `rm -rf out/$X`: false, `rm -rf out/`: false,
		`rm -rf link/../build`: false, `xargs rm -rf build`: false, `cat other.sh | sh`: false, `$X -c a.c`: false, `rm -rf build > /dev/sdX`: false,
	} {
		if err := Check(line, allow); (err == nil) != want {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestHandoffKitCases(t *testing.T) {
	data, err := os.ReadFile(Vector(t, "handoffkit/shell.json"))
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Cases []struct {
			Command string
			Block   bool `json:"should_block"`
		}
	}
	if err := json.Unmarshal(data, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("%d cases, %v", len(file.Cases), err)
	}
	for _, c := range file.Cases {
		if err := Check(c.Command, nil); (err != nil) != c.Block {
			t.Errorf("%s: got %v", c.Command, err)
		}
	}
	t.Logf("%d cases", len(file.Cases))
}

func FuzzCheck(f *testing.F) {
	for _, line := range append(blocked[deletesTree], allowed...) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if Check("reboot\n"+line, nil) == nil {
			t.Errorf("%q hides the line before it", line)
		}
		_ = Check(line, []string{"rm -rf build"}) // must not panic
	})
}
