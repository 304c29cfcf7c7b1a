package filetree

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A repository is what git has to say about a folder, read without git.
type repository struct {
	prefix    string   // the folder's path in it: empty, or ending in a slash
	rules     rules    // those from outside the folder
	committed []string // the paths in the folder that git tracks
}

// repositoryAround finds the repository that dir is part of. A folder that the
// repository ignores, such as one in the data directory, is no part of it.
func repositoryAround(dir string) repository {
	var descent []string
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			break
		}
		if filepath.Dir(dir) == dir {
			return repository{}
		}
		descent, dir = append(descent, filepath.Base(dir)), filepath.Dir(dir)
	}
	// In a linked worktree, .git points to a directory that points to the shared one.
	gitDir := filepath.Join(dir, ".git")
	if target, ok := bytes.CutPrefix(readIfRegular(gitDir), []byte("gitdir:")); ok {
		gitDir = follow(dir, target)
	}
	common := follow(gitDir, readIfRegular(filepath.Join(gitDir, "commondir")))

	r := repository{rules: rules{}.with("", readIfRegular(filepath.Join(common, "info", "exclude")))}
	for _, name := range slices.Backward(descent) {
		r.rules = r.rules.with(r.prefix, readIfRegular(filepath.Join(dir, ignoreFile)))
		if r.rules.ignores(r.prefix+name, true) {
			return repository{}
		}
		r.prefix, dir = r.prefix+name+"/", filepath.Join(dir, name)
	}
	idSize := sha1.Size
	if usesSHA256.Match(readIfRegular(filepath.Join(common, "config"))) {
		idSize = sha256.Size
	}
	for _, name := range indexPaths(readIfRegular(filepath.Join(gitDir, "index")), idSize) {
		if name, ok := strings.CutPrefix(name, r.prefix); ok {
			r.committed = append(r.committed, name)
		}
	}
	return r
}

var usesSHA256 = regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*sha256`)

// indexPaths lists the paths in git's index, versions 2 to 4, as far as it makes sense.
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
		if version == 4 { // a name says how much to drop from the end of the one before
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
		if at += length + 1; version != 4 {
			at = (at + 7) &^ 7 // padding
		}
		rest = rest[min(at, len(rest)):]
	}
	return paths
}

// follow resolves a path that was read from one of git's files.
func follow(dir string, target []byte) string {
	name := string(bytes.TrimSpace(target))
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

func readIfRegular(name string) []byte {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(name) // git, too, goes on without a file that it cannot read
	return data
}
