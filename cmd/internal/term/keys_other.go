//go:build !linux && !darwin

package term

import (
	"context"
	"io"
)

// ByKey is false here: the terminal edits and shows a line, and its keys come once it is entered.
func ByKey(io.Writer) bool { return false }

// Keyboard returns what is typed on a terminal until ctx ends.
func Keyboard(ctx context.Context, terminal io.Reader, _ io.Writer) io.ReadCloser {
	typed, keys := io.Pipe()
	go func() {
		_, err := io.Copy(keys, terminal)
		_ = keys.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() { _ = keys.CloseWithError(ctx.Err()) })
	return typed
}
