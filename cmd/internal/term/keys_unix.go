//go:build linux || darwin

package term

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// glance is how long a keyboard waits for a key before it sees whether it should go on.
const glance = 50 * time.Millisecond

// ByKey reports whether [Keyboard] gives each key as it is pressed, and leaves showing it to the reader.
// Otherwise the terminal edits and shows a line, and its keys come once it is entered.
func ByKey(screen io.Writer) bool { return CanRedraw(screen) }

// Keyboard returns what is typed on a terminal until ctx ends. Close leaves the terminal as it was.
func Keyboard(ctx context.Context, terminal io.Reader, screen io.Writer) io.ReadCloser {
	file := fileOf(terminal)
	return &keyboard{ctx: ctx, file: file, fd: int(file.Fd()), byKey: ByKey(screen)}
}

type keyboard struct {
	ctx   context.Context
	file  *os.File
	fd    int
	byKey bool
	found *unix.Termios // the terminal's settings, once they are changed
}

func (k *keyboard) Read(p []byte) (int, error) {
	for k.ctx.Err() == nil {
		if !k.inForeground() {
			time.Sleep(glance)
			continue
		}
		k.takeOver() // each time, since a shell undoes it at Ctrl-Z
		var readable unix.FdSet
		readable.Set(k.fd)
		ready, _ := unix.Select(k.fd+1, &readable, nil, nil, new(unix.NsecToTimeval(int64(glance))))
		if ready > 0 && k.inForeground() {
			return k.file.Read(p)
		}
	}
	return 0, k.ctx.Err()
}

// inForeground reports whether the process may touch the terminal. A job in the background is stopped if it does.
func (k *keyboard) inForeground() bool {
	group, err := unix.IoctlGetInt(k.fd, unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp()
}

// takeOver turns the terminal's editing and echo off. Ctrl-C and Ctrl-Z work as ever.
func (k *keyboard) takeOver() {
	now, err := unix.IoctlGetTermios(k.fd, getTermios)
	if err != nil || !k.byKey || now.Lflag&unix.ICANON == 0 {
		return
	}
	k.found = new(*now)
	now.Lflag &^= unix.ICANON | unix.ECHO
	now.Cc[unix.VMIN], now.Cc[unix.VTIME] = 1, 0
	_ = unix.IoctlSetTermios(k.fd, setTermios, now)
}

func (k *keyboard) Close() error {
	if k.found == nil || !k.inForeground() {
		return nil
	}
	return unix.IoctlSetTermios(k.fd, setTermios, k.found)
}
