package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"ci-bot/internal/report"
	"ci-bot/internal/standin/github"
	"ci-bot/internal/store"
)

// key makes ids that are spread as evenly as real ones, but ascend in the order of writing.
func key(index, count int) string { return fmt.Sprintf("%08x", index*(math.MaxUint32/count)) }

// writeHistory makes a database of the subjects that were closed in the days before this one.
func (b *bench) writeHistory(ctx context.Context, s size, database string) error {
	log.Printf("generating %d days of %d builds", s.days, s.buildsADay())
	projects, err := s.projects()
	if err != nil {
		return err
	}
	empty, err := store.Open(ctx, database)
	if err == nil {
		err = empty.Close()
	}
	if err != nil {
		return err
	}
	t, err := newTemplate(ctx, b.scratch, "http://jenkins.invalid", 0, func(t *template) { t.oneDay(s.heads) })
	if err != nil {
		return err
	}
	var copies []copySpec
	for day := range s.days {
		for _, p := range projects {
			// The numbers are above those of the open pull requests.
			copies = append(copies, copySpec{s.days - day, []string{p.owner, p.name, key(len(copies), s.days*len(projects)), strconv.Itoa(100 + day)}})
		}
	}
	return t.clone(database, []string{ownerMark, nameMark, keyMark, strconv.Itoa(numberMark)}, copies)
}

// writeOpenPulls puts the same open pull requests into the stand-ins and the
// database. Each has been built within the last week, and every other one failed.
func (w *world) writeOpenPulls() error {
	var templates [2]*template
	var heads [2]string
	var statuses [2][]report.Status
	for kind := range templates {
		var err error
		if templates[kind], err = newTemplate(w.ctx, w.folder, w.toJenkins.URL, uint64(1+kind), func(t *template) {
			t.builds = kind * failEvery / 2
			s := t.pull(numberMark, 1)
			heads[kind], statuses[kind] = s.Facts.SHA, t.save(s)
		}); err != nil {
			return err
		}
	}
	count := w.open * w.repositories
	kindOf := func(index int) int { return index / w.repositories % 2 }
	sha := func(index int) string { return strings.Replace(heads[kindOf(index)], keyMark, key(index, count), 1) }
	w.openPulls(sha)

	w.fakeGitHub.clockBehind.Store(int64(time.Hour))
	defer w.fakeGitHub.clockBehind.Store(0)
	var copies [2][]copySpec
	for i, p := range w.pulls {
		for _, s := range statuses[kindOf(i)] {
			p.github.SetStatus(sha(i), github.Status{Context: s.Name, State: string(s.State), Description: s.Description,
				URL: strings.Replace(s.URL, nameMark, p.name, 1), Creator: botLogin})
		}
		summary := p.github.Comment(p.number, botLogin, "### CI\n\n"+report.Marker(report.SummaryName))
		texts := append(definitions(p.project), p.owner, p.name, strconv.Itoa(p.number), fmt.Sprint(summary), key(i, count))
		copies[kindOf(i)] = append(copies[kindOf(i)], copySpec{1 + p.number%7, texts})
	}
	for kind, t := range templates {
		marks := append(definitions(t.project), ownerMark, nameMark, strconv.Itoa(numberMark), strconv.Itoa(postMark), keyMark)
		if err := t.clone(w.database, marks, copies[kind]); err != nil {
			return err
		}
	}
	return flushDatabase(w.ctx, w.database)
}

// definitions differ between projects, as each has its own jobs. Only an open pull request's are ever compared.
func definitions(p *project) (all []string) {
	for _, v := range p.Variants {
		all = append(all, v.Definition)
	}
	return all
}

// flushDatabase finishes the bulk writes now, so that syncing or vacuuming does not disturb a measurement.
func flushDatabase(ctx context.Context, database string) error {
	if isPostgres(database) {
		return errors.Join(execute(ctx, database, `VACUUM ANALYZE`), execute(ctx, database, `CHECKPOINT`))
	}
	file, err := os.OpenFile(database, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
