package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	mostListings = 1024
	// listingLife bounds the trust in a folder's date, which tar and cp -a set back.
	listingLife = time.Second
)

// A folderListing is the names in a folder that a file of rules may have.
type folderListing struct {
	folder     fs.FileInfo
	candidates []string
	made       time.Time
}

// listings spares a large folder from being listed again after every call, while it has not changed.
var listings = struct {
	sync.Mutex
	byPath map[string]folderListing
}{byPath: map[string]folderListing{}}

// candidatesIn returns the entries of dir that are named as a file of rules, in any letter case, sorted.
func (f folder) candidatesIn(dir string) []string {
	info, err := f.stat(dir)
	if err != nil || !info.IsDir() {
		return nil
	}
	key := filepath.Join(f.dir, dir)
	listings.Lock()
	known, ok := listings.byPath[key]
	listings.Unlock()
	if ok && time.Since(known.made) < listingLife && os.SameFile(known.folder, info) && known.folder.ModTime().Equal(info.ModTime()) {
		return known.candidates
	}

	settled := isSettled(info.ModTime(), time.Now())
	candidates, err := f.listCandidates(dir)
	if err != nil || !settled { // a folder that cannot be read has no rules to give
		return candidates
	}
	listings.Lock()
	defer listings.Unlock()
	if len(listings.byPath) >= mostListings {
		clear(listings.byPath)
	}
	listings.byPath[key] = folderListing{info, candidates, time.Now()}
	return candidates
}

// isSettled reports whether the next change of a folder will show in its date. Some file systems
// keep dates to two seconds. Those that keep fractions tick about a hundred times a second or more.
func isSettled(changed, now time.Time) bool {
	if changed.Nanosecond() == 0 {
		return now.Sub(changed) > 2*time.Second
	}
	return now.Sub(changed) > 50*time.Millisecond
}

func (f folder) listCandidates(dir string) (candidates []string, err error) {
	opened, err := f.root.Open(dir)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	names, err := opened.Readdirnames(0) // in a root, ReadDir would also look at each file
	for _, name := range names {
		if slices.ContainsFunc(instructionNames, func(wanted string) bool { return strings.EqualFold(name, wanted) }) {
			candidates = append(candidates, name)
		}
	}
	slices.Sort(candidates)
	return candidates, err
}
