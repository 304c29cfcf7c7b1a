package filetree

import (
	"bufio"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
)

// startID starts git's name for a blob. git apply checks it on a binary file, and
// needs it for --3way.
func startID(size int64) hash.Hash {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", size)
	return sum
}

func formatID(e entry, sum hash.Hash) string {
	if e == absent {
		return strings.Repeat("0", 2*sha1.Size)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func textID(e entry, text string) string {
	sum := startID(int64(len(text)))
	sum.Write([]byte(text))
	return formatID(e, sum)
}

// binary streams a change as git's binary patch: the new content, then the old,
// so that it can be reversed.
func (p patch) binary(ctx context.Context, a, b entry, keptMode string) error {
	oldID, newID := startID(a.Size), startID(b.Size)
	if err := errors.Join(copyContent(ctx, oldID, p.blobs, a), copyContent(ctx, newID, p.blobs, b)); err != nil {
		return err
	}
	p.printf("index %s..%s%s\nGIT binary patch\n", formatID(a, oldID), formatID(b, newID), keptMode)
	for _, e := range []entry{b, a} {
		p.printf("literal %d\n", e.Size)
		lines := bufio.NewWriterSize(base85Lines{p.out}, 64*bytesPerLine)
		packed := zlib.NewWriter(lines)
		if err := errors.Join(copyContent(ctx, packed, p.blobs, e), packed.Close(), lines.Flush()); err != nil {
			return err
		}
		p.printf("\n")
	}
	return nil
}

const (
	bytesPerLine = 52
	lineLengths  = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base85Digits = "0123456789" + lineLengths + "!#$%&()*+-;<=>?@^_`{|}~"
)

// base85Lines encodes in git's alphabet. Each line starts with a letter that
// tells how many bytes it holds.
type base85Lines struct{ w io.Writer }

func (b base85Lines) Write(p []byte) (int, error) {
	var out []byte
	for chunk := range slices.Chunk(p, bytesPerLine) {
		out = append(out, lineLengths[len(chunk)-1])
		for group := range slices.Chunk(chunk, 4) {
			var padded [4]byte
			copy(padded[:], group)
			n := binary.BigEndian.Uint32(padded[:])
			for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
				out = append(out, base85Digits[n/unit%85])
			}
		}
		out = append(out, '\n')
	}
	if _, err := b.w.Write(out); err != nil {
		return 0, err
	}
	return len(p), nil
}
