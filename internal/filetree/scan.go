package filetree

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/gitrepo"
)

// A sighting is how a file looked when it was hashed. The hash holds for as long as it looks the same.
type sighting struct{ info fs.FileInfo }

// sight returns no sighting of a file that is so young that it could change again without its times showing it.
func sight(info fs.FileInfo, now time.Time) sighting {
	changed, tick := changeTime(info), 50*time.Millisecond
	if changed.Nanosecond() == 0 { // the file system keeps whole seconds, or even pairs of them
		tick = 2 * time.Second
	}
	if now.Sub(changed) <= tick {
		return sighting{}
	}
	return sighting{info}
}

func (s sighting) holds(now fs.FileInfo) bool {
	return s.info != nil && os.SameFile(s.info, now) && s.info.Size() == now.Size() && s.info.Mode() == now.Mode() &&
		s.info.ModTime().Equal(now.ModTime()) && changeTime(s.info).Equal(changeTime(now))
}

// A scanner finds what would travel from a folder.
type scanner struct {
	place
	now func() time.Time
	// only, if set, has the paths to look at, by directory. All else is taken to be as it was.
	only map[string]map[string]bool
	// rehash distrusts the sightings.
	rehash  bool
	outward []string // links that could lead outside
}

// lookOnlyAt limits the scan to some paths, unless one of them can change what is ignored.
func (s *scanner) lookOnlyAt(paths []string) {
	only := map[string]map[string]bool{}
	for _, name := range paths {
		if !fs.ValidPath(name) || name == "." || strings.EqualFold(path.Base(name), gitrepo.IgnoreFile) {
			return
		}
		dir := ""
		for part := range strings.SplitSeq(name, "/") {
			if only[dir] == nil {
				only[dir] = map[string]bool{}
			}
			only[dir][part] = true
			dir = join(dir, part)
		}
	}
	s.only = only
}

// scan returns the folder's tree. What the last tree or tracked has goes on travelling, even if it is ignored.
func (s *scanner) scan(ctx context.Context, last *node, tracked listing) (*node, error) {
	filter := gitrepo.FilterAbove(s.root.Name())
	for name := range tracked {
		filter.Track(name)
	}
	s.outward = nil
	return s.walk(ctx, s.root, "", last, filter)
}

// walk scans the open directory here, whose path is dir. The filter is that of the directory above.
// It returns nil for a directory that holds only what stays behind.
func (s *scanner) walk(ctx context.Context, here *os.Root, dir string, last *node, filter gitrepo.Filter) (*node, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	now := s.now()
	infos, children, err := s.list(here, dir, last)
	if err != nil {
		return nil, err
	}
	ignoreFile, err := readIgnoreFile(here)
	if err != nil { // without its rules, secrets could travel
		return nil, pathError("read", join(dir, gitrepo.IgnoreFile), err)
	}
	filter = filter.Enter(path.Clean(dir), ignoreFile)
	for _, info := range infos {
		child := last.child(info.Name())
		if child != nil && !s.rehash && child.seen.holds(info) {
			children = append(children, child)
			continue
		}
		name := join(dir, info.Name())
		if isGit(info.Name()) || s.hides(name) || child == nil && filter.Ignores(name, info.IsDir()) {
			continue
		}
		switch {
		case len(name) >= maxPath:
			err = pathError("read", name, errors.New("the path is too long to travel"))
		case info.IsDir():
			child, err = s.descend(ctx, here, name, child, filter)
		case info.Mode().IsRegular():
			child, err = hashFile(ctx, here, info, child, now)
			err = pathError("read", name, err)
		case info.Mode().Type() == fs.ModeSymlink:
			child, err = s.link(here, name)
		default:
			continue
		}
		// A program that is still running may remove what was just listed.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if child != nil {
			children = append(children, child)
		}
	}
	if dir != "" && len(children) == 0 && len(infos) > 0 && (last == nil || last.entry != emptyDir) {
		return nil, nil
	}
	slices.SortFunc(children, byName)
	return last.withChildren(dir, children)
}

// list returns what is to be looked at in a directory, and the children of last that are not.
func (s *scanner) list(here *os.Root, dir string, last *node) (infos []fs.FileInfo, kept []*node, err error) {
	only := s.only[dir]
	// Where names ignore case, only the directory can tell how a new one is spelled.
	if only == nil || slices.ContainsFunc(slices.Collect(maps.Keys(only)), func(name string) bool { return last.child(name) == nil }) {
		open, err := here.Open(".")
		if err != nil {
			return nil, nil, err
		}
		defer open.Close()
		infos, err = open.Readdir(-1)
		if only == nil || err != nil {
			return infos, make([]*node, 0, len(infos)), err
		}
		infos = slices.DeleteFunc(infos, func(info fs.FileInfo) bool {
			child := last.child(info.Name())
			untouched := child != nil && info.IsDir() && !hasFolded(only, info.Name())
			if untouched {
				kept = append(kept, child)
			}
			return untouched
		})
		return infos, kept, nil
	}
	for _, child := range last.children {
		if !only[child.name] {
			kept = append(kept, child)
		} else if info, err := here.Lstat(child.name); err == nil {
			infos = append(infos, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	return infos, kept, nil
}

func hasFolded(names map[string]bool, wanted string) bool {
	for name := range names {
		if strings.EqualFold(name, wanted) {
			return true
		}
	}
	return false
}

// readIgnoreFile follows no link, like git.
func readIgnoreFile(here *os.Root) ([]byte, error) {
	if info, err := here.Lstat(gitrepo.IgnoreFile); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	return here.ReadFile(gitrepo.IgnoreFile)
}

func (s *scanner) descend(ctx context.Context, here *os.Root, name string, last *node, filter gitrepo.Filter) (*node, error) {
	below, err := here.OpenRoot(path.Base(name))
	if err != nil {
		return nil, pathError("read", name, err)
	}
	defer below.Close()
	return s.walk(ctx, below, name, last, filter)
}

func (s *scanner) link(here *os.Root, name string) (*node, error) {
	target, err := here.Readlink(path.Base(name))
	if err != nil {
		return nil, pathError("read", name, err)
	}
	if target = filepath.ToSlash(target); !staysInside(name, target) {
		s.outward = append(s.outward, name)
		return nil, nil
	}
	return &node{name: path.Base(name), entry: entry{Kind: kindLink, Target: escaped(target)}}, nil
}

// hashFile reads a file that was listed as info at the time now.
func hashFile(ctx context.Context, here *os.Root, info fs.FileInfo, last *node, now time.Time) (*node, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	file, err := here.OpenFile(info.Name(), readOnly, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	n := &node{name: info.Name(), entry: entry{Kind: kindFile, Mode: info.Mode().Perm()}, seen: sight(info, now)}
	if n.Hash, n.Size, err = digest(file); err != nil {
		return nil, err
	}
	if runtime.GOOS == "windows" { // it has no modes, and must not erase those of others
		if n.Mode = 0o644; last != nil && last.Kind == kindFile {
			n.Mode = last.Mode
		}
	}
	return n, nil
}
