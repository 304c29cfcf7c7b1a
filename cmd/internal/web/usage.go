package web

import (
	"net/http"
	"time"

	"example.com/baton"
)

func (a api) usage(r *http.Request) (_ []baton.Usage, err error) {
	var since time.Time
	if day := r.URL.Query().Get("since"); day != "" {
		if since, err = time.Parse(time.DateOnly, day); err != nil {
			return nil, badRequest("since must be a date such as 2026-03-01, not %.80q", day)
		}
	}
	return array(a.Usage(r.Context(), since))
}

func (a api) budgets(r *http.Request) ([]baton.Budget, error) { return a.Budgets(r.Context()) }
