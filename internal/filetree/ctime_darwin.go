package filetree

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime is when the file last changed. No program can set it back.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
