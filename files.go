package baton

import (
	"context"
	"fmt"
	"io"

	"example.com/baton/internal/filetree"
	"example.com/baton/pkg/events"
)

// ExportFiles writes the files that travel with a run into a folder, as they are now. It replaces
// files of the same name and deletes nothing. If any would land in a data directory, it writes none.
func (c *Client) ExportFiles(ctx context.Context, id, dir string) error {
	files, err := c.files(ctx, id)
	if err != nil {
		return err
	}
	return filetree.Export(ctx, c.control.Journal.Blobs(id), files.Tree, dir, c.dataDirs(dir)...)
}

// Diff writes what a run has changed in its travelling files, as a patch that git apply accepts.
func (c *Client) Diff(ctx context.Context, id string, w io.Writer) error {
	files, err := c.files(ctx, id)
	if err != nil {
		return err
	}
	return filetree.Diff(ctx, c.control.Journal.Blobs(id), files.Seed, files.Tree, w)
}

func (c *Client) files(ctx context.Context, id string) (*events.Files, error) {
	s, err := c.Status(ctx, id)
	if err == nil && s.Files == nil {
		err = fmt.Errorf("%w: run %s works in a shared workspace, so no files travel with it", ErrRefused, id)
	}
	return s.Files, err
}
