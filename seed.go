package baton

import (
	"context"
	"slices"

	"example.com/baton/internal/filetree"
	"example.com/baton/internal/gitrepo"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// seed stores a folder as what a run's files start from.
func (c *Client) seed(ctx context.Context, id, dir string, roster run.Roster) (*events.Files, error) {
	dir, err := realFolder(dir)
	if err != nil {
		return nil, err
	}
	pack, err := c.mayPack(ctx, roster)
	if err != nil {
		return nil, err
	}
	blobs := c.control.Journal.Blobs(id)
	folder := filetree.NewFolder(dir, blobs, c.dataDirs(dir)...)
	files := &events.Files{Base: gitrepo.BaseOf(ctx, dir)}
	if pack {
		files.Seed, err = folder.SnapshotInto(ctx, blobs.Pack)
	} else {
		files.Seed, err = folder.Snapshot(ctx)
	}
	if err != nil {
		return nil, err
	}
	if links := folder.Stranded(); len(links) > 0 {
		c.log.Warn().Str("run", id).Int("count", len(links)).Strs("links", links[:min(len(links), 10)]).
			Msg("links that could lead out of the task's folder do not travel with it")
	}
	files.Tree = files.Seed
	files.Packed, err = blobs.HasPacks(ctx)
	return files, err
}

// mayPack reports whether packs would shut out none of a team's workers, such as one of an older release.
func (c *Client) mayPack(ctx context.Context, roster run.Roster) (bool, error) {
	if !roster.ReadsPacks {
		return false, nil
	}
	present, err := c.Agents(ctx)
	return !slices.ContainsFunc(present, func(p kvstate.Presence) bool { return p.Team == roster.Team && !p.ReadsPacks }), err
}
