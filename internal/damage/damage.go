// Package damage checks a stopped NATS server's streams on disk.
//
// The server cuts a block file off at its first bad byte, and goes on without all
// that followed. So Baton looks first, and can take out just the records that are bad.
package damage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Stream is what a check found in one stream's folder.
type Stream struct {
	Name string
	// Losses says in words what is gone or spoilt. A torn last write is no loss.
	Losses []string

	dir    string
	blocks map[string]*block // those with flaws, by path
	// compressedEnd is the file with the last sound record, if that is compressed. A crash has then taken
	// the file after it, and the server would spoil this one by appending.
	compressedEnd string
	torn          bool
	pruned        bool
	found         Extent
}

// Extent is how far a log goes.
type Extent struct {
	Last     uint64 `json:"last"`
	Messages uint64 `json:"messages"`
	// Final says that the server stopped right after, so that no message was removed since.
	Final bool `json:"final"`
}

// FinalExtent returns the extent of the stream in dir from the summary that its server has just written on stopping.
func FinalExtent(dir string) (x Extent, ok bool) {
	const magic = 11
	summary, err := os.ReadFile(filepath.Join(dir, "msgs", "index.db"))
	if err != nil || len(summary) < 2 || summary[0] != magic || Encrypted(dir) {
		return x, false
	}
	var fields [5]uint64 // messages, bytes, the first sequence, its time, the last sequence
	in := bytes.NewReader(summary[2:])
	for i := range fields {
		if fields[i], err = binary.ReadUvarint(in); err != nil {
			return x, false
		}
	}
	return Extent{Last: fields[4], Messages: fields[0], Final: true}, true
}

// Flawed reports whether the stream needs [Stream.Salvage] before a server may open it.
func (s *Stream) Flawed() bool { return s.torn || s.compressedEnd != "" || len(s.Losses) > 0 }

// Check reads every record of the stream in dir, which may be missing. It changes nothing.
func Check(dir string) (*Stream, error) {
	s := &Stream{Name: filepath.Base(dir), dir: dir, blocks: map[string]*block{}}
	return s, eachBlock(dir, s.add)
}

// eachBlock reads the block files of the stream in dir, the oldest first.
func eachBlock(dir string, visit func(path string, b *block, newest bool)) error {
	entries, err := os.ReadDir(filepath.Join(dir, "msgs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var numbers []int
	for _, e := range entries {
		if name, ok := strings.CutSuffix(e.Name(), ".blk"); ok {
			if n, err := strconv.Atoi(name); err == nil {
				numbers = append(numbers, n)
			}
		}
	}
	slices.Sort(numbers)
	var r reader
	for i, n := range numbers {
		path := filepath.Join(dir, "msgs", fmt.Sprint(n, ".blk"))
		b, err := r.read(path, filepath.Base(dir), n)
		if err != nil {
			return err
		}
		visit(path, b, i == len(numbers)-1)
	}
	return nil
}

// Encrypted reports whether the stream in dir is encrypted, and so cannot be checked.
func Encrypted(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "meta.key"))
	return err == nil
}

func (s *Stream) add(path string, b *block, newest bool) {
	for _, f := range b.flaws {
		s.blocks[path] = b
		if newest && b.torn(f) {
			s.torn = true
			continue
		}
		s.Losses = append(s.Losses, fmt.Sprintf("%s: %d bytes of %s are spoilt, after message %d%s",
			s.Name, f.to-f.from, filepath.Base(path), max(f.after, s.found.Last), runsIn(b.data[f.from:f.to])))
	}
	if b.unreadable && len(b.flaws) == 0 {
		s.blocks[path] = b
		s.Losses = append(s.Losses, fmt.Sprintf("%s: the compression of %s is spoilt", s.Name, filepath.Base(path)))
	}
	if b.compressed {
		s.compressedEnd = path
	} else if b.last > 0 {
		s.compressedEnd = ""
	}
	s.found.Last, s.found.Messages = max(s.found.Last, b.last), s.found.Messages+uint64(b.messages)
	s.pruned = s.pruned || bytes.Contains(b.data, []byte("baton.run.pruned"))
}

// Expect adds a loss if the stream has less than it was known to have. That shows a
// missing file, or one that was cut, which would else pass for a torn write.
func (s *Stream) Expect(known Extent) {
	var torn uint64
	if s.torn {
		torn = 1
	}
	switch {
	case s.found.Last+torn < known.Last:
		s.Losses = append(s.Losses, fmt.Sprintf("%s: it ends at message %d, and went to %d at least", s.Name, s.found.Last, known.Last))
	case len(s.Losses) == 0 && s.found.Messages+torn < known.Messages && (!s.pruned || known.Final && s.found.Last == known.Last):
		s.Losses = append(s.Losses, fmt.Sprintf("%s: it has %d messages, and had %d: a block file is missing or was cut", s.Name, s.found.Messages, known.Messages))
	}
}

// Salvage leaves only sound records in the stream's files. A file with flaws loses its
// compression, and is first copied into the folder keep, if one is given.
func (s *Stream) Salvage(keep string) error {
	// The server would trust its summary of the files.
	if err := os.Remove(filepath.Join(s.dir, "msgs", "index.db")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for path, b := range s.blocks {
		if keep != "" {
			if err := replace(filepath.Join(keep, s.Name, filepath.Base(path)), b.file); err != nil {
				return err
			}
		}
		var err error
		if !b.compressed && b.flaws[0].to == len(b.data) { // this needs no room, so it works on a full disk
			err = os.Truncate(path, int64(b.flaws[0].from))
		} else {
			err = replace(path, b.salvaged())
		}
		if err != nil {
			return err
		}
	}
	if s.compressedEnd != "" && s.blocks[s.compressedEnd] == nil {
		return decompressFile(s.compressedEnd)
	}
	return nil
}

// replace writes a file whole or not at all, and syncs it.
func replace(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), path)
}
