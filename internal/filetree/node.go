package filetree

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// A node is one path of a tree in memory. It never changes, so two trees share
// what they have in common, and a change costs only the directories above it.
type node struct {
	name string
	entry
	seen     sighting // of a file in a folder
	children []*node  // of a directory, in order of name
	paths    int      // how many are below it
	manifest []byte
}

// newDir returns a directory with its manifest.
func newDir(dir string, children []*node) (*node, error) {
	n := &node{name: path.Base(dir), entry: emptyDir, children: children}
	if len(children) == 0 {
		return n, nil
	}
	m := manifest{Version: formatVersion, Entries: make([]namedEntry, len(children))}
	for i, child := range children {
		m.Entries[i] = namedEntry{escaped(child.name), child.entry}
		n.paths += 1 + child.paths
	}
	if n.paths > maxPaths {
		return nil, fmt.Errorf("more than %d paths would travel: name what need not in .gitignore", maxPaths)
	}
	var err error
	if n.manifest, err = json.Marshal(m); err != nil {
		return nil, err
	}
	if len(n.manifest) > maxManifest {
		return nil, fmt.Errorf("%q has too many files to travel: name what need not in .gitignore", dir)
	}
	n.Hash = hashOf(n.manifest)
	return n, nil
}

// withChildren is newDir, but keeps the manifest of n if that still holds. n may be nil.
func (n *node) withChildren(dir string, children []*node) (*node, error) {
	same := func(a, b *node) bool { return a == b || a.name == b.name && a.entry == b.entry }
	if n == nil || n.Kind != kindDir || !slices.EqualFunc(n.children, children, same) {
		return newDir(dir, children)
	}
	kept := *n
	kept.children = children
	return &kept, nil
}

// child returns nil if there is none of that name. n may be nil.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(n.children, name, func(c *node, name string) int { return strings.Compare(c.name, name) })
	if !found {
		return nil
	}
	return n.children[i]
}

func byName(a, b *node) int { return strings.Compare(a.name, b.name) }

// walk visits n, whose path is name, and what is below each node for which visit returns true.
func (n *node) walk(name string, visit func(name string, n *node) bool) {
	if visit(name, n) {
		for _, child := range n.children {
			child.walk(join(name, child.name), visit)
		}
	}
}

// join is path.Join for a clean directory, which is "" at the top, and a plain name.
func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// flat returns the tree as a listing, and what is known of its files.
func (n *node) flat() (listing, map[string]sighting) {
	files, seen := listing{}, map[string]sighting{}
	n.walk("", func(name string, n *node) bool {
		if name != "" && len(n.children) == 0 {
			files[name], seen[name] = n.entry, n.seen
		}
		return true
	})
	return files, seen
}

// nest is the reverse of [node.flat].
func nest(files listing, seen map[string]sighting) (*node, error) {
	children := map[string][]*node{}
	for name, e := range files {
		dir := path.Dir(name)
		children[dir] = append(children[dir], &node{name: path.Base(name), entry: e, seen: seen[name]})
	}
	parents := files.parents()
	closeDir := func(dir string) (*node, error) {
		// A listing may name a directory as empty, and yet have files in it.
		in := slices.DeleteFunc(children[dir], func(n *node) bool { return n.entry == emptyDir && parents[path.Join(dir, n.name)] })
		slices.SortFunc(in, byName)
		return newDir(dir, in)
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(parents))) { // each before the one above it
		n, err := closeDir(dir)
		if err != nil {
			return nil, err
		}
		children[path.Dir(dir)] = append(children[path.Dir(dir)], n)
	}
	return closeDir(".")
}
