//go:build !linux

package proc

import (
	"errors"
	"os/exec"
)

// Unprivileged needs Linux.
func Unprivileged(*exec.Cmd) error { return errors.ErrUnsupported }

// Evict needs Linux.
func Evict(string) error { return errors.ErrUnsupported }
