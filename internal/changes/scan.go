package changes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/filetree"
	"example.com/baton/internal/gitrepo"
)

const (
	maxWatched  = 200_000 // files in the workspace
	maxFileSize = 8 << 20
)

var (
	errTooManyFiles = fmt.Errorf("the workspace has more than %d files that git does not ignore", maxWatched)
	errTooLarge     = fmt.Errorf("larger than %d MiB", maxFileSize>>20)
)

// A sighting is a path at one moment. The zero sighting is of nothing.
type sighting struct {
	info fs.FileInfo
	at   time.Time
	// The content is in data, or git has it. With neither, it was not kept.
	data []byte
	blob *gitrepo.Blob
}

// settled reports whether a later change must show in the file's times, which move in steps.
func (s sighting) settled() bool {
	step := 50 * time.Millisecond
	changed := filetree.ChangeTime(s.info)
	if changed.Nanosecond()%int(time.Millisecond) == 0 {
		step = 2 * time.Second
	}
	return s.at.Sub(changed).Abs() > step
}

// still reports whether the file is certain to be as it was.
func (s sighting) still(now sighting) bool {
	return s.info != nil && now.info != nil && s.settled() && os.SameFile(s.info, now.info) && s.info.Size() == now.info.Size() &&
		s.info.ModTime().Equal(now.info.ModTime()) && filetree.ChangeTime(s.info).Equal(filetree.ChangeTime(now.info))
}

// A view is the files and links of a folder that git does not ignore, by slash-separated path.
type view struct {
	at      time.Time
	files   map[string]sighting
	skipped map[string]bool // the files and folders that were ignored, or could not be read
}

// get also says when a path was seen not to exist.
func (v view) get(name string) sighting {
	if s, ok := v.files[name]; ok {
		return s
	}
	return sighting{at: v.at}
}

type scanner struct {
	view
	dir     string
	hidden  []fs.FileInfo
	earlier view
}

func newScanner(dir string, hidden []string, earlier view) *scanner {
	s := &scanner{dir: dir, earlier: earlier, view: view{time.Now(), make(map[string]sighting, len(earlier.files)), map[string]bool{}}}
	for _, name := range hidden {
		if info, err := os.Stat(name); err == nil {
			s.hidden = append(s.hidden, info)
		}
	}
	return s
}

// all looks at the whole folder, and reads no content. What the earlier view had or skipped, it has
// or skips too: otherwise a new ignore rule would seem to delete files, and a dropped one to create them.
func (s *scanner) all(ctx context.Context) (view, error) {
	filter := gitrepo.FilterAbove(s.dir)
	for name := range s.earlier.files {
		filter.Track(name)
	}
	err := s.walk(ctx, ".", filter)
	return s.view, err
}

func (s *scanner) walk(ctx context.Context, dir string, filter gitrepo.Filter) error {
	children, err := os.ReadDir(filepath.Join(s.dir, dir))
	if err != nil {
		s.skipped[dir] = !errors.Is(err, fs.ErrNotExist)
		return nil
	}
	filter = filter.Enter(dir, gitrepo.ReadIgnoreFile(filepath.Join(s.dir, dir)))
	for _, child := range children {
		name := path.Join(dir, child.Name())
		if s.enters(name, child.IsDir(), filter) {
			if err := s.walk(ctx, name, filter); err != nil {
				return err
			}
		}
	}
	if len(s.files) > maxWatched {
		return errTooManyFiles
	}
	return ctx.Err()
}

// one looks at a single path.
func (s *scanner) one(name string) view {
	filter, dir := gitrepo.FilterAbove(s.dir), "."
	for part := range strings.SplitSeq(name, "/") {
		filter = filter.Enter(dir, gitrepo.ReadIgnoreFile(filepath.Join(s.dir, dir)))
		dir = path.Join(dir, part)
		s.enters(dir, dir != name, filter)
		if s.skipped[dir] {
			break
		}
	}
	return s.view
}

// enters notes what is at a path, and reports whether that is a folder to look into.
func (s *scanner) enters(name string, isDir bool, filter gitrepo.Filter) bool {
	if path.Base(name) == ".git" || s.earlier.skipped[name] || filter.Ignores(name, isDir) {
		s.skipped[name] = true
		return false
	}
	at := time.Now()
	info, err := os.Lstat(filepath.Join(s.dir, name))
	switch {
	case err != nil:
		s.skipped[name] = errors.Is(err, fs.ErrPermission)
	case slices.ContainsFunc(s.hidden, func(h fs.FileInfo) bool { return os.SameFile(h, info) }):
		s.skipped[name] = true
	case info.Mode().IsRegular(), info.Mode().Type() == fs.ModeSymlink:
		s.files[name] = sighting{info: info, at: at}
	}
	return err == nil && info.IsDir() && !s.skipped[name]
}

// passedOver reports whether the view cannot tell if a path exists.
func (v view) passedOver(name string) bool {
	return v.skipped[name] || name != "." && v.passedOver(path.Dir(name))
}

// read returns a file's content, or a link's target.
func read(root *os.Root, name string, info fs.FileInfo) ([]byte, error) {
	if !info.Mode().IsRegular() {
		target, err := root.Readlink(name)
		return []byte(filepath.ToSlash(target)), err
	}
	if info.Size() > maxFileSize {
		return nil, errTooLarge
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, errors.New("not readable")
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, errTooLarge
	}
	return data, err
}
