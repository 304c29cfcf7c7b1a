package control

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/filetree"
	"example.com/baton/internal/journal"
	. "example.com/baton/internal/testkit"
)

// project makes a folder that takes several parts, one of them a large file's own.
func project(t *testing.T) string {
	dir := t.TempDir()
	for i := range 60 {
		WriteFile(t, dir, fmt.Sprint("d", i%5, "/f", i), random(20_000))
	}
	WriteFile(t, dir, "large", random(1_200_000))
	WriteFile(t, dir, "empty", "")
	return dir
}

func random(size int) string {
	data := make([]byte, size)
	rand.Read(data)
	return string(data)
}

func (s store) seed(id, dir string) (tree string, err error) {
	blobs := s.Journal.Blobs(id)
	return filetree.NewFolder(dir, blobs).SnapshotInto(s.ctx, blobs.Pack)
}

// hasAllOf checks each of a tree's files against its hash.
func (s store) hasAllOf(id, tree string) {
	s.t.Helper()
	NoError(s.t, filetree.Export(s.ctx, s.Journal.Blobs(id), tree, s.t.TempDir()))
}

func (s store) objectBytes() uint64 {
	return Must(s.Bus.StreamInfo(s.ctx, "OBJ_"+bus.ObjectsBucket))(s.t).State.Bytes
}

func (s store) pruneNow() Pruned { return Must(s.Prune(s.ctx, Pruning{Now: time.Now()}))(s.t) }

func TestASecondRunStoresWhatDiffersAndOutlivesTheFirst(t *testing.T) {
	s, dir := newStore(t), project(t)
	Must(s.seed("first", dir))(t)
	s.beginAndCancel("first")
	before := s.objectBytes()

	clone := filepath.Join(t.TempDir(), "clone")
	NoError(t, os.CopyFS(clone, os.DirFS(dir)))
	WriteFile(t, clone, "d1/f1", random(20_000))
	tree := Must(s.seed("second", clone))(t)
	s.begin("second")
	if grown := s.objectBytes() - before; grown > 30_000 {
		t.Errorf("one changed file of 20,000 bytes took %d", grown)
	}

	Equal(t, "pruned", fmt.Sprint(s.pruneNow().Runs), "[first]")
	s.hasAllOf("second", tree)

	s.ok(s.Cancel(s.ctx, "second", ""))
	planned := Must(s.Prune(s.ctx, Pruning{Now: time.Now(), DryRun: true}))(t)
	s.hasAllOf("second", tree)
	Equal(t, "objects removed, beside a dry run's", s.pruneNow().Objects, planned.Objects)
	Equal(t, "bytes left", s.objectBytes(), 0)
}

func TestAPackThatARunJoinsDuringAPruneStays(t *testing.T) {
	s, dir := newStore(t), project(t)
	Must(s.seed("first", dir))(t)
	listed := slices.DeleteFunc(Must(s.listObjects(s.ctx))(t), func(o *jetstream.ObjectInfo) bool { return ownerOf(o) == "first" })
	Equal(t, "packs that look unheld", len(journal.UnheldPacks(listed)), 1)

	tree := Must(s.seed("second", dir))(t)
	Equal(t, "objects removed", Must(s.prunePacks(s.ctx, Pruning{}, listed))(t), 0)
	s.hasAllOf("second", tree)
}

func TestAPruneThatStopsHalfwayThroughAPackHarmsNoRunAndIsFinished(t *testing.T) {
	s, dir := newStore(t), project(t)
	Must(s.seed("first", dir))(t)
	s.beginAndCancel("first")
	listed := slices.DeleteFunc(Must(s.listObjects(s.ctx))(t), func(o *jetstream.ObjectInfo) bool { return ownerOf(o) == "first" })
	for id, objects := range journal.UnheldPacks(listed) {
		Equal(t, "retired", Must(s.Journal.RetirePack(s.ctx, id, objects))(t), true)
		NoError(t, s.removeObjects(s.ctx, objects[:1]))
	}
	tree := Must(s.seed("second", dir))(t)
	s.beginAndCancel("second")
	s.hasAllOf("second", tree)
	s.pruneNow()
	Equal(t, "bytes left", s.objectBytes(), 0)
}

func TestRunsAreSeededWhileOthersArePruned(t *testing.T) {
	s, dir := newStore(t), project(t)
	for i := range 6 {
		var pruning sync.WaitGroup
		pruning.Go(func() {
			if _, err := s.Prune(s.ctx, Pruning{Now: time.Now()}); err != nil {
				t.Error(err)
			}
		})
		id := fmt.Sprint("r", i)
		tree, err := s.seed(id, dir)
		pruning.Wait()
		NoError(t, err)
		s.hasAllOf(id, tree)
		s.beginAndCancel(id)
	}
}

func TestAWorkerFetchesNothingTwice(t *testing.T) {
	s := newStore(t)
	tree := Must(s.seed("r", project(t)))(t)
	blobs, before := s.Journal.BlobsKeptIn("r", t.TempDir()), s.Bus.Conn.Stats().InBytes
	var branches sync.WaitGroup
	for range 3 {
		branches.Go(func() {
			if err := filetree.NewFolder(t.TempDir(), blobs).Checkout(s.ctx, tree); err != nil {
				t.Error(err)
			}
		})
	}
	branches.Wait()
	if fetched, once := s.Bus.Conn.Stats().InBytes-before, s.objectBytes()*4/3; fetched > once*11/10 { // it comes in base64
		t.Errorf("three branches fetched %d bytes of a tree of %d", fetched, once)
	}
}
