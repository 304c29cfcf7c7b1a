package damage

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"os"

	"github.com/klauspost/compress/s2"
	"github.com/minio/highwayhash"
)

// The server keeps a stream in numbered block files. Each is a row of records:
// length (4 bytes), sequence (8), time (8), subject's length (2), subject,
// the headers' length (4) if there are any, headers, payload, checksum (8).
const (
	headSize, sumSize = 22, 8
	hasHeaders        = 1 << 31       // a bit of the length
	removed           = 1<<63 | 1<<62 // bits of the sequence: erased, or a tombstone
)

// A block is the content of one block file, sorted into sound records and the rest.
type block struct {
	file       []byte
	data       []byte // the file, decompressed if need be
	compressed bool
	unreadable bool // the server could not decompress it
	sum        hash.Hash64

	messages int
	last     uint64 // the highest sequence
	flaws    []flaw
}

// A flaw is a stretch of bytes between sound records.
type flaw struct {
	from, to int
	after    uint64 // the sequence before it, if the block has one
}

// A reader reads one block after another into the same memory, since getting new memory costs more than the check.
type reader struct {
	file, records bytes.Buffer
	frames        *s2.Reader
}

// read returns a block. Unless it is flawed, its bytes last only until the next read.
func (r *reader) read(path, stream string, number int) (*block, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r.file.Reset()
	if info, err := f.Stat(); err == nil {
		r.file.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := r.file.ReadFrom(f); err != nil {
		return nil, err
	}
	file := r.file.Bytes()
	key := sha256.Sum256(fmt.Appendf(nil, "%s-%d", stream, number))
	sum, _ := highwayhash.New64(key[:]) // the key has the right size
	b := &block{file: file, data: file, compressed: isCompressed(file), sum: sum}
	if b.compressed {
		records, readable := r.decompress(file)
		b.data, b.unreadable = records, !readable
	}
	b.findFlaws()
	if b.unreadable || len(b.flaws) > 0 {
		b.file, b.data = bytes.Clone(b.file), bytes.Clone(b.data)
	}
	return b, nil
}

// findFlaws counts the sound records, and notes the flaws between them.
func (b *block) findFlaws() {
	data := b.data
	for at := 0; at < len(data); {
		if size := b.soundAt(at); size > 0 {
			seq := binary.LittleEndian.Uint64(data[at+4:])
			b.last = max(b.last, seq&^removed)
			if seq&removed == 0 {
				b.messages++
			}
			at += size
			continue
		}
		f := flaw{from: at, to: at + 1, after: b.last}
		for f.to < len(data) && b.soundAt(f.to) == 0 {
			f.to++
		}
		b.flaws, at = append(b.flaws, f), f.to
	}
}

// soundAt returns the size of the record that starts there, or 0 if no sound one does.
func (b *block) soundAt(at int) int {
	size := declaredSize(b.data[at:])
	if size > len(b.data)-at || !b.sound(b.data[at:at+size]) {
		return 0
	}
	return size
}

func declaredSize(record []byte) int {
	if len(record) < headSize {
		return headSize
	}
	return int(binary.LittleEndian.Uint32(record) &^ hasHeaders)
}

func (b *block) sound(record []byte) bool {
	if len(record) < headSize+sumSize {
		return false
	}
	subjectEnd := headSize + int(binary.LittleEndian.Uint16(record[20:]))
	body, end := subjectEnd, len(record)-sumSize
	if binary.LittleEndian.Uint32(record)&hasHeaders != 0 {
		body += 4
	}
	if body > end {
		return false
	}
	b.sum.Reset()
	for _, part := range [][]byte{record[4:20], record[headSize:subjectEnd], record[body:end]} {
		_, _ = b.sum.Write(part) // a hash takes everything
	}
	return bytes.Equal(b.sum.Sum(nil), record[end:])
}

// torn reports whether a flaw is what a crash leaves of a write: its start, or a file that grew before its bytes came.
func (b *block) torn(f flaw) bool {
	if b.compressed { // such a file appears whole or not at all
		return false
	}
	rest := b.data[f.from:]
	if f.to < len(b.data) || b.sound(rest) { // the checksum does not cover the length, so that may be all that is wrong
		return false
	}
	return declaredSize(rest) > len(rest) || bytes.HasSuffix(rest, make([]byte, sumSize))
}

// salvaged returns the sound records.
func (b *block) salvaged() (data []byte) {
	from := 0
	for _, f := range b.flaws {
		data, from = append(data, b.data[from:f.from]...), f.to
	}
	return append(data, b.data[from:]...)
}

// subjects returns those of the sound records.
func (b *block) subjects() (subjects []string) {
	for data := b.salvaged(); len(data) > 0; data = data[declaredSize(data):] {
		subjects = append(subjects, string(data[headSize:headSize+int(binary.LittleEndian.Uint16(data[20:]))]))
	}
	return subjects
}
