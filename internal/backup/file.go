// Package backup copies a bus's durable streams into one file, and back.
//
// The file is a zip archive with a JetStream snapshot of each stream, and a
// manifest that has the format version and each snapshot's SHA-256. Snapshots
// keep sequences, on which the log's fences and links depend.
//
// Streams are copied one after another while work goes on, in the order in
// which things flow: a task moves into the log, and the log refers to payloads
// that were stored before. So each copy has all that the earlier ones need.
// The ledger of usage goes first, as plain JSON: it may lag behind the log, but not be ahead of it.
// The run index and the mirror of shared state follow from the log, and leases
// and presence belong to live workers, so none of these is copied. Nor is what
// sources keep, or the record of the CloudEvents that have come.
package backup

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

const (
	manifestName = "manifest.json"
	usageName    = "usage.json"
)

// ErrDamaged marks a file that is not a whole backup.
var ErrDamaged = errors.New("not a Baton backup, or a damaged one")

var (
	// buckets hold what belongs to no run.
	buckets = []string{bus.SavedBucket, kvstate.MemoryBucket, kvstate.TeamsBucket}
	// streams are copied in this order, and restored in the reverse.
	streams = []string{bus.TaskStream, bus.LogStream, "OBJ_" + bus.ObjectsBucket, "KV_" + buckets[0], "KV_" + buckets[1], "KV_" + buckets[2]}
)

// Manifest says what a backup holds.
type Manifest struct {
	Format  int       `json:"format"`
	Version string    `json:"version"`
	Created time.Time `json:"created"`
	Streams []Stream  `json:"streams"`
}

// Stream is one snapshot of a backup.
type Stream struct {
	Name     string `json:"name"`
	Messages uint64 `json:"messages"`
	SHA256   string `json:"sha256"`
	// Config and State are the server's own, and go back to it as they came.
	Config map[string]json.RawMessage `json:"config"`
	State  json.RawMessage            `json:"state"`
}

func (s Stream) entry() string { return s.Name + ".snapshot" }

// Messages returns how many messages of a stream the backup holds.
func (m Manifest) Messages(stream string) (n uint64) {
	for _, s := range m.Streams {
		if s.Name == stream {
			n += s.Messages
		}
	}
	return n
}

// verify reads a whole archive, and returns its manifest if this release can restore it.
func verify(archive *zip.Reader) (m Manifest, err error) {
	damaged := func(part string, cause error) error { return fmt.Errorf("%w: %s: %w", ErrDamaged, part, cause) }
	text, err := readManifest(archive)
	if err != nil {
		return m, damaged(manifestName, err)
	}
	var header struct{ Format int } // a later format may change all the rest
	if json.Unmarshal(text, &header) == nil && header.Format > events.Format {
		return m, fmt.Errorf("this backup has format %d and was %w", header.Format, events.ErrNewerFormat)
	}
	if err := json.Unmarshal(text, &m); err != nil {
		return m, damaged(manifestName, err)
	}
	if m.Format < 1 || !slices.EqualFunc(m.Streams, streams, func(s Stream, name string) bool { return s.Name == name && s.Config != nil }) {
		return m, damaged(manifestName, errors.New("it does not list Baton's streams"))
	}
	for _, s := range m.Streams {
		if err := s.verify(archive); err != nil {
			return m, damaged(s.entry(), err)
		}
	}
	if _, err := readUsage(archive); err != nil {
		return m, damaged(usageName, err)
	}
	return m, nil
}

// readUsage returns the pages of the ledger. A backup of the first release has none.
func readUsage(archive fs.FS) (pages map[string][]byte, err error) {
	data, err := fs.ReadFile(archive, usageName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &pages)
	return pages, err
}

func readManifest(archive *zip.Reader) ([]byte, error) {
	const most = 1 << 20
	f, err := archive.Open(manifestName)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, most))
}

func (s Stream) verify(archive *zip.Reader) error {
	f, err := archive.Open(s.entry())
	if err != nil {
		return err
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != s.SHA256 {
		return errors.New("its SHA-256 is not the manifest's")
	}
	return nil
}
