// Package sandbox wraps a command in bubblewrap.
//
// The command sees the host's files read-only, an empty private /tmp, and only
// its own processes. The workspace and the caches are mounted writable over
// that, then protected paths read-only, and hidden folders as empty ones. The
// network is shared.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/baton/pkg/tools/internal/jail"
)

// A Box says what one command may see and write.
type Box struct {
	Workspace string // real and absolute
	Dir       string // where the command starts
	Hidden    []string
	Caches    []string
	Reads     []string // shown even if they are in /tmp
	Nests     bool     // the command starts a sandbox of its own
	// ReadOnly and Except are patterns relative to the workspace.
	ReadOnly, Except []string
}

type access int

const (
	readOnly access = iota
	writable
	hidden
)

// mounts maps real, absolute paths to what the command may do there.
type mounts map[string]access

var bwrap = sync.OnceValues(func() (string, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("bubblewrap (bwrap) is not on PATH")
	}
	if out, err := exec.Command(program, append(isolation(), "/bin/sh", "-c", ":")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("bubblewrap does not work here: %s (%w)", bytes.TrimSpace(out), err)
	}
	return program, nil
})

// Available returns nil if bubblewrap works here.
func Available() error {
	_, err := bwrap()
	return err
}

func isolation() []string {
	args := strings.Fields(`--die-with-parent --unshare-pid --unshare-ipc --cap-drop ALL
		--ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --setenv TMPDIR /tmp`)
	if os.Geteuid() == 0 {
		// Root may write a workspace that another user owns, but may not remount.
		args = append(args, "--cap-add", "CAP_DAC_OVERRIDE")
	}
	return args
}

// Wrap returns the argv that runs argv in the box. Call release once it has ended.
func (b Box) Wrap(ctx context.Context, argv []string) (wrapped []string, release func(), err error) {
	program, err := bwrap()
	if err != nil {
		return nil, nil, err
	}
	standIns, err := openLedger(ctx, b.Workspace)
	if err != nil {
		return nil, nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	m, err := b.mounts(argv, standIns)
	if err != nil {
		standIns.close()
		return nil, nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	return slices.Concat([]string{program}, isolation(), b.user(), m.args(), []string{"--chdir", b.Dir, "--"}, argv), standIns.close, nil
}

// user makes root look like another user to a command that nests. Root without its capabilities may not map itself into a namespace.
func (b Box) user() []string {
	if b.Nests && os.Geteuid() == 0 {
		return strings.Fields("--unshare-user --uid 1000 --gid 1000 --cap-drop ALL")
	}
	return nil
}

func (b Box) mounts(argv []string, standIns *ledger) (mounts, error) {
	m := mounts{}
	for _, p := range slices.Concat([]string{b.Workspace}, b.Reads, argv, filepath.SplitList(os.Getenv("PATH"))) {
		m.uncover(p)
	}
	for _, dir := range goCaches() {
		if os.MkdirAll(dir, 0o777) == nil { // a host that cannot have them can still run commands
			m[jail.Real(dir)] = writable
		}
	}
	for _, dir := range b.Caches {
		dir, err := b.makeCache(dir)
		if err != nil {
			return nil, err
		}
		m[dir] = writable
	}
	for _, dir := range b.Hidden {
		if _, err := os.Stat(dir); err == nil {
			m[jail.Real(dir)] = hidden
		}
	}
	m[b.Workspace] = writable
	if err := b.protect(m, standIns); err != nil {
		return nil, err
	}
	m.admitGit(b.Workspace)
	m.pin(b.Workspace)
	return m, nil
}

// uncover shows, read-only, the entry of the host's /tmp that holds p.
func (m mounts) uncover(p string) {
	if rel, ok := jail.Within("/tmp", p); ok && rel != "." {
		top, _, _ := strings.Cut(rel, "/")
		if _, err := os.Stat("/tmp/" + top); err == nil {
			m["/tmp/"+top] = readOnly
		}
	}
}

// at returns the access that p has by its nearest mount.
func (m mounts) at(p string) access {
	for ; p != filepath.Dir(p); p = filepath.Dir(p) {
		if a, ok := m[p]; ok {
			return a
		}
	}
	return m[p]
}

// pin makes a mount point of each folder above a mount. Otherwise a command
// could rename the folder, and put its own in that place.
func (m mounts) pin(workspace string) {
	for _, p := range slices.Collect(maps.Keys(m)) {
		for p = filepath.Dir(p); strings.HasPrefix(p, workspace+"/"); p = filepath.Dir(p) {
			if m.at(p) == writable {
				m[p] = writable
			}
		}
	}
}

func (m mounts) args() []string {
	var args, last []string
	for _, p := range slices.Sorted(maps.Keys(m)) { // a folder sorts before its content
		switch m[p] {
		case readOnly:
			args = append(args, "--ro-bind-try", p, p)
		case writable:
			args = append(args, "--bind-try", p, p)
		case hidden:
			args = append(args, "--tmpfs", p)
			last = append(last, "--remount-ro", p) // after a workspace below it is mounted
		}
	}
	return append(args, last...)
}
