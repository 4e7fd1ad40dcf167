package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// idle is the baseline for any load: the smallest size, with no history and no builds but the commands' own.
var idle = size{repositories: installations, open: 10}

// newDatabase runs use on an empty database, and then removes it.
type newDatabase func(use func(database string) error) error

func (b *bench) loadOnSQLite(ctx context.Context) ([]row, error) {
	return b.load(ctx, "SQLite", func(use func(string) error) error { return use("") })
}

func (b *bench) loadOnPostgres(ctx context.Context) ([]row, error) {
	if b.postgres == "" {
		return []row{{what: "Load on PostgreSQL", measured: "needs -postgres", verdict: "skipped"}}, nil
	}
	return b.load(ctx, "PostgreSQL", func(use func(string) error) error {
		return b.onPostgres(ctx, "template0", func(_, url string) error { return use(url) })
	})
}

// load measures one ci-bot when it is idle, and then at each size.
func (b *bench) load(ctx context.Context, name string, open newDatabase) (rows []row, err error) {
	inWorld := func(s size, measure func(*world) error) error {
		return open(func(database string) error { return b.withWorld(ctx, s, database, measure) })
	}
	var empty figures
	if err := inWorld(idle, func(w *world) (err error) {
		empty, err = w.session(1, b.samples)
		return err
	}); err != nil {
		return nil, err
	}
	for _, scale := range b.scales {
		err = errors.Join(err, inWorld(scaled(scale), func(w *world) error {
			if err := b.writeHistory(ctx, w.size, w.database); err != nil {
				return err
			}
			f, err := w.session(1, b.samples)
			if err != nil {
				return err
			}
			rows = slices.Concat(rows, []row{heading(name, scale, f, "an idle service of 10 repositories, on an empty database")}, f.rows(empty))
			pruned, err := w.prune()
			if err == nil {
				rows = append(rows, pruned.row(empty))
			}
			return err
		}))
	}
	return rows, err
}

func heading(database string, scale float64, f figures, baseline string) row {
	s := scaled(scale)
	comma := func(n int) string { return humanize.Comma(int64(n)) }
	return row{what: fmt.Sprintf("**%s at scale %g**", database, scale), baseline: baseline,
		measured: fmt.Sprintf("%d repositories in %d installations, %s open PRs, %s builds a day, %s running, %s runs and %s failed tests on record",
			s.repositories, installations, comma(s.repositories*s.open), comma(s.buildsADay()), comma(f.running), comma(f.runs), comma(f.failedTests))}
}

func (f figures) rows(base figures) []row {
	pages, slowest := describePages(f.pages)
	basePages, _ := describePages(base.pages)
	return []row{
		f.commandRow("Comment to all 20 builds queued", base),
		{what: "CPU time for one command, with its builds followed to green", measured: ms(f.cpu), baseline: ms(base.cpu)},
		{what: "CPU between commands", measured: fmt.Sprintf("%.1f%% of a core", 100*f.background), baseline: fmt.Sprintf("%.1f%%", 100*base.background)},
		{"Build's end to its status", f.ends.String(), base.ends.String(), "under 2 s", verdict(slices.Max(f.ends) < 2*time.Second)},
		f.memoryRow("Peak resident memory", base),
		{"Ready after a restart", ms(f.ready), ms(base.ready), "1 s", verdict(f.ready <= time.Second)},
		{"Dashboard pages, the slowest of 10 projects", pages, basePages, "each under 200 ms", verdict(slowest < 200*time.Millisecond)},
	}
}

func (f figures) commandRow(what string, base figures) row {
	return row{what, f.commands.String(), base.commands.String(), "p99 under 100 ms", verdict(f.commands.percentile(99) < 100*time.Millisecond)}
}

func (f figures) memoryRow(what string, base figures) row {
	list := func(peaks []int) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(peaks), "[]"), " ", ", ") + " MB"
	}
	return row{what, list(f.peakMB), list(base.peakMB), "under 150 MB", verdict(slices.Max(f.peakMB) < 150)}
}
