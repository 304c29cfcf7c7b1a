package baton

import (
	"context"
	"fmt"

	"example.com/baton/internal/filetree"
)

// ExportFiles writes the files that travel with a run into a folder, as they are now. It replaces
// files of the same name and deletes nothing. If any would land in a data directory, it writes none.
func (c *Client) ExportFiles(ctx context.Context, id, dir string) error {
	s, err := c.Status(ctx, id)
	if err != nil {
		return err
	}
	if s.Files == nil {
		return fmt.Errorf("%w: run %s works in a shared workspace, so no files travel with it", ErrRefused, id)
	}
	return filetree.Export(ctx, c.control.Journal.Blobs(id), s.Files.Tree, dir, c.dataDirs(dir)...)
}
