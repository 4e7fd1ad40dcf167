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

func (b *bench) load(ctx context.Context) (rows []row, err error) {
	var empty figures
	if err := b.withWorld(ctx, idle, "", func(w *world) (err error) {
		empty, err = w.session(1, b.samples)
		return err
	}); err != nil {
		return nil, err
	}
	for _, scale := range b.scales {
		err = errors.Join(err, b.withWorld(ctx, scaled(scale), "", func(w *world) error {
			if err := b.writeHistory(ctx, w.size, w.database); err != nil {
				return err
			}
			f, err := w.session(1, b.samples)
			if err != nil {
				return err
			}
			rows = slices.Concat(rows, []row{heading("SQLite", scale, f, "an idle service of 10 repositories, on an empty database")}, f.rows(empty))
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
		measured: fmt.Sprintf("%d repositories in %d installations, %s open PRs, %s builds a day, %s running, %s runs on record",
			s.repositories, installations, comma(s.repositories*s.open), comma(s.buildsADay()), comma(f.running), comma(f.runs))}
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
		{"Dashboard pages, the slowest of 10 projects", pages, basePages, "each under 100 ms", verdict(slowest < 100*time.Millisecond)},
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
