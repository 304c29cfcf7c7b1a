//go:build !linux && !darwin

package filetree

import (
	"io/fs"
	"time"
)

// changeTime is when the file last changed, as far as this system tells.
func changeTime(info fs.FileInfo) time.Time { return info.ModTime() }
