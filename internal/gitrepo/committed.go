package gitrepo

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// A Blob is the content of a file, as git has it.
type Blob struct {
	ID   string
	Size int64
}

// Committed returns the files below Dir that are as the head has them, by their paths within Dir.
func (r Repository) Committed(ctx context.Context) (map[string]Blob, error) {
	out, err := r.git(ctx, "ls-tree", "-r", "-l", "-z", "HEAD")
	if err != nil {
		return nil, err
	}
	blobs := map[string]Blob{}
	for line := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 4 && fields[1] == "blob" {
			size, _ := strconv.ParseInt(fields[3], 10, 64)
			blobs[name] = Blob{fields[2], size}
		}
	}
	changed, err := r.Uncommitted(ctx)
	for _, name := range changed {
		delete(blobs, name)
	}
	return blobs, err
}

// Read returns what a blob holds.
func (r Repository) Read(ctx context.Context, b Blob) ([]byte, error) {
	out, err := r.git(ctx, "cat-file", "blob", b.ID)
	return []byte(out), err
}

// Holds reports whether data is the blob's content.
func (b Blob) Holds(data []byte) bool {
	sum := sha1.New()
	if len(b.ID) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(data))
	sum.Write(data)
	return hex.EncodeToString(sum.Sum(nil)) == b.ID
}
