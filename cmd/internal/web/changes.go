package web

import (
	"context"
	"net/http"

	"example.com/baton"
)

func (a api) changes(r *http.Request) (baton.Changes, error) {
	return a.Changes(r.Context(), r.PathValue("id"))
}

// landing has no check and no folder: a caller may not name what runs on this machine.
type landing struct {
	Into string `json:"into"`
}

func (a api) land(ctx context.Context, id string, in landing) (baton.Landed, error) {
	return a.Land(ctx, id, baton.Landing{Into: in.Into, Guarded: true})
}
