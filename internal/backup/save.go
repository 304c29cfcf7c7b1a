package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/usage"
	"example.com/baton/pkg/events"
)

// Save writes a backup that only its owner can read. The file appears whole, or not at all.
func Save(ctx context.Context, b *bus.Bus, path, version string) (m Manifest, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // the rename would replace a device too
		return m, fmt.Errorf("%s is not a file: name the file to write", path)
	}
	if err := b.Retry(ctx, b.CreateMissing); err != nil {
		return m, err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return m, fmt.Errorf("write %s: %w", path, cmp.Or(errors.Unwrap(err), err)) // without the temporary name
	}
	m = Manifest{Format: events.Format, Version: version, Created: time.Now().UTC()}
	if err = errors.Join(write(ctx, b, f, &m), f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return m, fmt.Errorf("write %s: %w", path, err)
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // not every system can
		_ = dir.Close()
	}
	return m, nil
}

func write(ctx context.Context, b *bus.Bus, w io.Writer, m *Manifest) error {
	archive := zip.NewWriter(w)
	create := func(name string) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Store, Modified: m.Created} // snapshots come compressed
		header.SetMode(0o600)
		return archive.CreateHeader(header)
	}
	if err := writeUsage(ctx, b, create); err != nil {
		return fmt.Errorf("copy the usage: %w", err)
	}
	for _, name := range streams {
		entry, err := create(Stream{Name: name}.entry())
		if err != nil {
			return err
		}
		sum := sha256.New()
		s, err := download(ctx, b, name, io.MultiWriter(entry, sum))
		if err != nil {
			return fmt.Errorf("copy %s: %w", name, err)
		}
		s.SHA256 = hex.EncodeToString(sum.Sum(nil))
		m.Streams = append(m.Streams, s)
	}
	entry, err := create(manifestName)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(entry).Encode(m), archive.Close())
}

func writeUsage(ctx context.Context, b *bus.Bus, create func(name string) (io.Writer, error)) error {
	pages, err := usage.New(b, journal.New(b)).Export(ctx)
	if err != nil || len(pages) == 0 {
		return err
	}
	entry, err := create(usageName)
	if err != nil {
		return err
	}
	return json.NewEncoder(entry).Encode(pages)
}
