package main

import (
	"fmt"
	"strings"
	"time"

	"ci-bot/internal/build"
)

// page is the slowest visit to one kind of page.
type page struct {
	name string
	took time.Duration
}

// timePages visits each page for ten projects, none of which has been looked at before.
func (w *world) timePages(pulls []pull) ([]page, error) {
	var pages []page
	for visit, p := range pulls[:installations] {
		home := "/projects/" + p.Repository
		for i, kind := range []struct{ name, path, shows string }{
			{"overview", "/", home},
			{"project", home, home + "/pulls/"},
			{"pull request", fmt.Sprint(home, "/pulls/", p.number), build.Short(p.github.PR(p.number).SHA)},
			{"admin", home + "/admin?days=90", p.Variants[0].Name},
			{"metrics", "/metrics", "# TYPE"},
		} {
			began := time.Now()
			body, err := get(w.ctx, w.bots[0].web+kind.path)
			took := time.Since(began)
			if err != nil {
				return nil, err
			} else if !strings.Contains(body, kind.shows) {
				return nil, fmt.Errorf("%s does not show %q", kind.path, kind.shows)
			}
			if visit == 0 {
				pages = append(pages, page{name: kind.name})
			}
			pages[i].took = max(pages[i].took, took)
		}
	}
	return pages, nil
}

func describePages(pages []page) (text string, slowest time.Duration) {
	var parts []string
	for _, p := range pages {
		parts, slowest = append(parts, p.name+" "+ms(p.took)), max(slowest, p.took)
	}
	return strings.Join(parts, ", "), slowest
}
