package store

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// Commit names a commit of a repository.
type Commit struct{ Repository, SHA string }

// String is the name of the commit's Statuses row.
func (c Commit) String() string { return c.Repository + " " + c.SHA }

// ParseCommit reads the name of a Statuses row.
func ParseCommit(name string) Commit {
	repository, sha, _ := strings.Cut(name, " ")
	return Commit{repository, sha}
}

// State reads a subject with its runs. One that was never saved is empty.
func (s *Store) State(ctx context.Context, subject ci.Subject) (ci.State, error) {
	return readValue(ctx, s, func(t *tx) (ci.State, error) { return t.state(subject) })
}

func (t *tx) state(subject ci.Subject) (state ci.State, err error) {
	state.Subject = subject
	if err := t.row(`SELECT data FROM subjects WHERE subject = $1`, subject.String()).ScanOptional(document{&state}); err != nil {
		return state, err
	}
	state.Runs, err = list(t, jsonColumn[ci.Run], `SELECT data FROM runs WHERE subject = $1 AND archived = FALSE ORDER BY serial`, subject.String())
	return state, err
}

// StatesAt reads the subjects whose head is this commit.
func (s *Store) StatesAt(ctx context.Context, commit Commit) ([]ci.State, error) {
	return readValue(ctx, s, func(t *tx) ([]ci.State, error) { return t.statesAt(commit) })
}

func (t *tx) statesAt(commit Commit) ([]ci.State, error) {
	subjects, err := t.subjectsAt(commit)
	if err != nil {
		return nil, err
	}
	states := make([]ci.State, len(subjects))
	for i, subject := range subjects {
		if states[i], err = t.state(*subject); err != nil {
			return nil, err
		}
	}
	return states, nil
}

func (t *tx) subjectsAt(commit Commit) ([]*ci.Subject, error) {
	return list(t, subjectColumn, `SELECT subject FROM subjects WHERE repository = $1 AND sha = $2 ORDER BY subject`, commit.Repository, commit.SHA)
}

// Save writes the differences between two states, deletes the hints that the new state has taken into account, and
// wakes the publishers.
func (s *Store) Save(ctx context.Context, lease Lease, before, after ci.State, used []*Hint) error {
	runs := changed(before.Runs, after.Runs, func(r *ci.Run) string { return r.ID })
	comments := changed(before.Comments, after.Comments, func(c *ci.Comment) string { return c.ID })
	finished, audit, isNews := after.Finished(), after.Audit, ci.IsNews(before, after)
	directives := after.Directives // each comes with a changed comment
	before.Directives, after.Directives = nil, nil
	before.Runs, before.Comments, before.Audit, after.Runs, after.Comments, after.Audit = nil, nil, nil, nil, nil, nil
	same := len(runs)+len(comments)+len(audit) == 0 && reflect.DeepEqual(before, after)
	if same && len(used) == 0 {
		return nil
	}
	key := after.Subject.String()
	return s.writeWithLease(ctx, lease, func(t *tx) error {
		if err := t.dropHints(key, used); err != nil || same {
			return err
		}
		for _, r := range runs {
			if err := t.saveRun(after.Subject, r); err != nil {
				return err
			}
		}
		for _, c := range comments {
			if err := t.exec(`INSERT INTO comments (subject, id, stage, data) VALUES ($1, $2, $3, $4)
				ON CONFLICT (subject, id) DO UPDATE SET stage = excluded.stage, data = excluded.data`, key, c.ID, int(c.Stage), document{c}); err != nil {
				return err
			}
		}
		if err := t.audit(after.Subject, audit); err != nil {
			return err
		}
		if err := t.carryOut(after.Subject.Repository, directives); err != nil {
			return err
		}
		if err := t.saveSubject(after, finished); err != nil || !isNews {
			return err
		}
		return t.wakePublishers(after.Subject, before.Facts.SHA, after.Facts.SHA)
	})
}

// changed returns the items of after that are new, or differ from the item with the same id in before.
func changed[T any](before, after []*T, id func(*T) string) []*T {
	old := make(map[string]*T, len(before))
	for _, item := range before {
		old[id(item)] = item
	}
	return slices.DeleteFunc(slices.Clone(after), func(item *T) bool { return reflect.DeepEqual(old[id(item)], item) })
}

func (t *tx) saveSubject(state ci.State, finished bool) error {
	return t.exec(`INSERT INTO subjects (subject, repository, sha, closed_at, data) VALUES ($1, $2, $3, CASE WHEN $4 THEN `+t.now+` END, $5)
		ON CONFLICT (subject) DO UPDATE SET sha = excluded.sha, closed_at = excluded.closed_at, data = excluded.data,
			revision = subjects.revision + 1`,
		state.Subject.String(), state.Subject.Repository, state.Facts.SHA, finished, document{state})
}

func (t *tx) saveRun(subject ci.Subject, r *ci.Run) error {
	var result build.Outcome
	// All evidence, and a branch's health and sizes, go by this column. It is empty for a trial.
	if r.IsEvidence() && (r.Outcome != build.Errored || subject.IsBranch()) {
		result = r.Outcome
	}
	if kind, wanted := examinationKinds[r.Examining]; wanted {
		if err := t.wake(kind, r.ID); err != nil {
			return err
		}
	}
	return t.exec(`INSERT INTO runs (id, subject, serial, archived, asked_at, scope, variant, attempt, result, examining, job, watch_until, data,
			line, line_at, line_most, granted, progress, build) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)
		ON CONFLICT (id) DO UPDATE SET archived = excluded.archived, attempt = excluded.attempt, result = excluded.result,
			examining = excluded.examining, job = excluded.job, watch_until = excluded.watch_until, data = excluded.data,
			line = excluded.line, line_at = excluded.line_at, line_most = excluded.line_most,
			granted = (runs.granted OR excluded.granted) AND excluded.line <> '',
			build = excluded.build, progress = CASE WHEN runs.progress = '' THEN '' ELSE excluded.progress END`,
		r.ID, subject.String(), r.Serial, r.Archived, r.AskedAt.UnixMilli(), scope(subject.Repository, subject.Branch), r.Variant, r.Attempt(),
		string(result), string(r.Examining), r.Job, watchUntil(r), document{r}, lineOf(subject, r), r.PlaceInLine().UnixMilli(), r.Slot.Limit, r.Slot.Granted, progressOf(r), routineBuildNumber(r))
}

// wakePublishers wakes the rows that publish a subject: the statuses of these commits, its own comments, and the
// comments of subjects that share one of the commits. All callers lock the rows in the same order, so they cannot
// deadlock.
func (t *tx) wakePublishers(subject ci.Subject, shas ...string) error {
	posts := []string{subject.String()}
	for _, sha := range slices.Compact(slices.Sorted(slices.Values(shas))) {
		if sha == "" {
			continue
		}
		commit := Commit{subject.Repository, sha}
		if err := t.wake(Statuses, commit.String()); err != nil {
			return err
		}
		peers, err := t.subjectsAt(commit)
		if err != nil {
			return err
		}
		for _, peer := range peers {
			posts = append(posts, peer.String())
		}
	}
	return t.wakeAll(Posts, posts)
}

// Seed records open subjects as they stood before ci-bot's first start, so that a later push can be told apart from a
// mere comment. It does not change subjects that are on record.
func (s *Store) Seed(ctx context.Context, states []ci.State) error {
	return s.write(ctx, func(t *tx) error {
		for _, state := range states {
			if err := t.exec(`INSERT INTO subjects (subject, repository, sha, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
				state.Subject.String(), state.Subject.Repository, state.Facts.SHA, document{state}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Facts reads what is on record of a subject, without its runs.
func (s *Store) Facts(ctx context.Context, subject ci.Subject) (ci.Facts, error) {
	var state ci.State
	err := s.read(ctx, func(t *tx) error {
		return t.row(`SELECT data FROM subjects WHERE subject = $1`, subject.String()).ScanOptional(document{&state})
	})
	return state.Facts, err
}
