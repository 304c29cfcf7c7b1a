package filetree

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
)

// concatenate stores ours followed by what theirs has after the first shared
// bytes. It streams, once for the hash and once for the store.
func concatenate(ctx context.Context, blobs Blobs, ours, theirs entry, shared int64) (entry, error) {
	sum := sha256.New()
	size, err := writeAppended(ctx, sum, blobs, ours, theirs, shared)
	if err != nil {
		return absent, err
	}
	joined := entry{Kind: kindFile, Mode: ours.Mode, Size: size, Hash: hex.EncodeToString(sum.Sum(nil))}
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, err := writeAppended(ctx, w, blobs, ours, theirs, shared)
		w.CloseWithError(err)
	}()
	err = blobs.Put(ctx, joined.Hash, r)
	r.Close()
	<-done
	return joined, err
}

func writeAppended(ctx context.Context, w io.Writer, blobs Blobs, ours, theirs entry, shared int64) (int64, error) {
	out := &tally{w: w}
	if err := copyContent(ctx, out, blobs, ours); err != nil {
		return 0, err
	}
	r := fetch(ctx, blobs, theirs)
	defer r.Close()
	if _, err := io.CopyN(io.Discard, r, shared); err != nil {
		return 0, err
	}
	tail := bufio.NewReader(r)
	next, err := tail.Peek(1)
	if errors.Is(err, io.EOF) {
		return out.size, nil
	}
	if err != nil {
		return 0, err
	}
	// Two branches' entries must not run together on one line.
	if out.size > 0 && !out.binary && out.last != '\n' && next[0] != '\n' && next[0] != '\r' {
		if _, err := io.WriteString(out, "\n"); err != nil {
			return 0, err
		}
	}
	_, err = io.Copy(out, tail)
	return out.size, err
}

// A tally notes what kind of content has passed through it.
type tally struct {
	w      io.Writer
	size   int64
	last   byte
	binary bool
}

func (t *tally) Write(p []byte) (int, error) {
	if len(p) > 0 {
		t.size, t.last = t.size+int64(len(p)), p[len(p)-1]
		t.binary = t.binary || bytes.IndexByte(p, 0) >= 0
	}
	return t.w.Write(p)
}
