package gitrepo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"path/filepath"
	"regexp"
)

// maxPath bounds the memory that a damaged index can claim, since in version 4 each name builds on the one before.
const maxPath = 4096

var usesSHA256 = regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*sha256`)

// tracked lists the paths in git's index, from the top of the work tree.
func (r Repository) tracked() []string {
	idSize := sha1.Size
	if usesSHA256.Match(readWhole(filepath.Join(r.commonDir, "config"))) {
		idSize = sha256.Size
	}
	return indexPaths(readWhole(filepath.Join(r.gitDir, "index")), idSize)
}

// indexPaths reads an index of version 2, 3 or 4, up to the first entry that is damaged.
func indexPaths(index []byte, idSize int) (paths []string) {
	const headerSize, statSize, flagsSize, extendedFlag = 12, 40, 2, 0x40
	if len(index) < headerSize || string(index[:4]) != "DIRC" {
		return nil
	}
	version, count := binary.BigEndian.Uint32(index[4:]), binary.BigEndian.Uint32(index[8:])
	rest, name := index[headerSize:], ""
	for range count {
		at := statSize + idSize + flagsSize
		if len(rest) <= at+flagsSize {
			break
		}
		if rest[at-flagsSize]&extendedFlag != 0 {
			at += flagsSize
		}
		drop := len(name)
		if version == 4 { // a name starts with how much to drop from the end of the one before, as a varint
			drop = -1
			for more := true; more && at < len(rest) && drop <= len(name); at++ {
				drop, more = (drop+1)<<7|int(rest[at]&0x7f), rest[at]&0x80 != 0
			}
		}
		length := bytes.IndexByte(rest[at:], 0)
		if length < 0 || drop > len(name) || len(name)-drop+length > maxPath {
			break
		}
		name = name[:len(name)-drop] + string(rest[at:at+length])
		paths = append(paths, name)
		at += length + 1
		if version != 4 {
			at = (at + 7) &^ 7 // entries are padded to eight bytes
		}
		rest = rest[min(at, len(rest)):]
	}
	return paths
}
