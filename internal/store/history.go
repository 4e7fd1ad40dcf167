package store

import (
	"context"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// subjectRun is a run with its subject and its report, which an archived run's own record may lack.
type subjectRun struct {
	subject ci.Subject
	ci.Run
}

const subjectRuns = `SELECT runs.subject, runs.data, (SELECT data FROM reports WHERE run = runs.id) FROM runs `

func subjectRunColumns(r *subjectRun) []any {
	return []any{subjectKey{&r.subject}, document{&r.Run}, document{&r.Report}}
}

func (t *tx) run(id string) (*ci.Run, error) {
	var r subjectRun
	return &r.Run, t.row(subjectRuns+`WHERE id = $1`, id).Scan(subjectRunColumns(&r)...)
}

// subjectRun reads a run with its subject, or returns nil if it is not on record.
func (t *tx) subjectRun(id string) (*subjectRun, error) { return t.firstRun(`WHERE id = $1`, id) }

// firstRun reads the first run that a query's closing clauses give, or returns nil.
func (t *tx) firstRun(clauses string, args ...any) (*subjectRun, error) {
	found, err := list(t, subjectRunColumns, subjectRuns+clauses+` LIMIT 1`, args...)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// LatestResults reads each variant's latest pass, failure or error on a branch.
func (s *Store) LatestResults(ctx context.Context, repository, branch string) (runs []*ci.Run, err error) {
	err = s.read(ctx, func(t *tx) error {
		latest, err := t.latestResults(repository, branch, "")
		for _, r := range latest {
			runs = append(runs, &r.Run)
		}
		return err
	})
	return runs, err
}

// latestResults reads each variant's latest result on a branch, but skips runs whose outcome equals except. The query
// steps from one variant to the next with one index lookup each, and so never reads older runs.
func (t *tx) latestResults(repository, branch string, except build.Outcome) ([]*subjectRun, error) {
	const results = `SELECT id FROM runs WHERE scope = $1 AND result <> '' AND result <> $2`
	const last = ` ORDER BY variant DESC, asked_at DESC LIMIT 1`
	return list(t, subjectRunColumns, `WITH RECURSIVE latest (run) AS (SELECT (`+results+last+`)
			UNION ALL SELECT (`+results+` AND variant < previous.variant`+last+`) FROM latest JOIN runs previous ON previous.id = latest.run)
		`+subjectRuns+`WHERE runs.id IN (SELECT run FROM latest) ORDER BY variant DESC`, scope(repository, branch), string(except))
}

// History is the runs on some of the heads that a subject has had.
type History struct {
	Heads    [][]*ci.Run // the latest first, each with its runs in order
	Total    int         // of heads
	Evidence map[string]ci.Evidence
}

// History reads a page of a subject's heads. A commit on another base is another head.
func (s *Store) History(ctx context.Context, subject ci.Subject, page Page) (h History, err error) {
	type entry struct{ id, attempt string }
	err = s.read(ctx, func(t *tx) error {
		entries, err := list(t, func(e *entry) []any { return []any{&e.id, &e.attempt} },
			`SELECT id, attempt FROM runs WHERE subject = $1 ORDER BY serial DESC`, subject.String())
		if err != nil {
			return err
		}
		var heads []string
		ids := map[string][]string{}
		for _, e := range entries {
			head := e.attempt[:strings.LastIndex(e.attempt, " ")]
			if ids[head] == nil {
				heads = append(heads, head)
			}
			ids[head] = append(ids[head], e.id)
		}
		for _, head := range Cut(heads, page) {
			var runs []*ci.Run
			for _, id := range slices.Backward(ids[head]) {
				r, err := t.run(id)
				if err != nil {
					return err
				}
				runs = append(runs, r)
			}
			h.Heads = append(h.Heads, runs)
		}
		h.Total = len(heads)
		h.Evidence, err = t.evidence(subject, slices.Concat(h.Heads...))
		return err
	})
	return h, err
}

// Comments reads a page of a subject's commands and notices, the latest first. It includes commands that are yet to be
// read, and leaves out comments that were ignored.
func (s *Store) Comments(ctx context.Context, subject ci.Subject, page Page) (comments []*ci.Comment, total int, err error) {
	err = s.read(ctx, func(t *tx) error {
		comments, err = t.comments(subject, ci.Received, ci.Done)
		return err
	})
	comments = slices.DeleteFunc(comments, func(c *ci.Comment) bool { return c.Ignored() || c.Errand != nil })
	slices.Reverse(comments)
	return Cut(comments, page), len(comments), err
}
