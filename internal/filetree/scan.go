package filetree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"example.com/baton/internal/gitrepo"
)

// clockTick is the coarsest that a file system keeps time. A file younger than
// this could change again without its times showing it.
const clockTick = 2 * time.Second

// A sighting is a file's hash, which holds for as long as the file looks the same.
type sighting struct {
	info fs.FileInfo
	hash string
}

func (s sighting) holds(now fs.FileInfo) bool {
	return s.info != nil && os.SameFile(s.info, now) && s.info.Size() == now.Size() &&
		s.info.ModTime().Equal(now.ModTime()) && changeTime(s.info).Equal(changeTime(now))
}

// A scanner lists what would travel from a folder.
type scanner struct {
	*Folder
	place
	tracked   listing
	found     listing
	outward   []string // links that could lead outside
	sightings map[string]sighting
}

func (f *Folder) scan(ctx context.Context, p place, tracked listing) (listing, error) {
	filter := gitrepo.FilterAbove(p.root.Name())
	for name := range tracked { // what has travelled goes on travelling, even if ignored
		filter.Track(name)
	}
	s := scanner{Folder: f, place: p, tracked: tracked, found: listing{}, sightings: map[string]sighting{}}
	if err := s.walk(ctx, p.root, "", filter); err != nil {
		return nil, err
	}
	f.seen, f.stranded = s.sightings, s.outward
	return s.found, nil
}

// walk lists the open directory here, whose path is dir. The filter is that of the directory above.
func (s *scanner) walk(ctx context.Context, here *os.Root, dir string, filter gitrepo.Filter) error {
	children, err := fs.ReadDir(here.FS(), ".")
	if err != nil {
		return err
	}
	var ignoreFile []byte
	if slices.ContainsFunc(children, func(c fs.DirEntry) bool { return c.Name() == gitrepo.IgnoreFile && c.Type().IsRegular() }) {
		ignoreFile, err = here.ReadFile(gitrepo.IgnoreFile)
		if err != nil { // without its rules, secrets could travel
			return pathError("read", path.Join(dir, gitrepo.IgnoreFile), err)
		}
	}
	filter = filter.Enter(path.Clean(dir), ignoreFile)
	before := len(s.found)
	for _, child := range children {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := path.Join(dir, child.Name())
		if isGit(child.Name()) || s.hides(name) || filter.Ignores(name, child.IsDir()) {
			continue
		}
		var err error
		switch {
		case len(name) >= maxPath:
			err = pathError("read", name, errors.New("the path is too long to travel"))
		case child.IsDir():
			err = s.descend(ctx, here, name, filter)
		case child.Type().IsRegular():
			err = pathError("read", name, s.file(here, name))
		case child.Type() == fs.ModeSymlink:
			err = pathError("read", name, s.link(here, name))
		}
		// A program that is still running may remove what was just listed.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if dir != "" && len(s.found) == before && (len(children) == 0 || s.tracked[dir] == emptyDir) {
		s.found[dir] = emptyDir
	}
	return nil
}

func (s *scanner) descend(ctx context.Context, here *os.Root, name string, filter gitrepo.Filter) error {
	below, err := here.OpenRoot(path.Base(name))
	if err != nil {
		return pathError("read", name, err)
	}
	defer below.Close()
	return s.walk(ctx, below, name, filter)
}

func (s *scanner) link(here *os.Root, name string) error {
	target, err := here.Readlink(path.Base(name))
	if err != nil {
		return err
	}
	if target = filepath.ToSlash(target); staysInside(name, target) {
		s.found[name] = entry{Kind: kindLink, Target: escaped(target)}
	} else {
		s.outward = append(s.outward, name)
	}
	return nil
}

func (s *scanner) file(here *os.Root, name string) error {
	info, err := here.Lstat(path.Base(name))
	if err != nil {
		return err
	}
	e := entry{Kind: kindFile, Mode: info.Mode().Perm(), Size: info.Size(), Hash: s.seen[name].hash}
	settled := s.now().Sub(changeTime(info)) > clockTick
	if !s.seen[name].holds(info) {
		file, err := here.Open(path.Base(name))
		if err != nil {
			return err
		}
		defer file.Close()
		if e.Hash, e.Size, err = digest(file); err != nil {
			return err
		}
	}
	if settled {
		s.sightings[name] = sighting{info, e.Hash}
	}
	if runtime.GOOS == "windows" { // it has no modes, and must not erase those of others
		if e.Mode = 0o644; s.tracked[name].Kind == kindFile {
			e.Mode = s.tracked[name].Mode
		}
	}
	s.found[name] = e
	return nil
}
