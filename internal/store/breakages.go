package store

import (
	"context"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

const (
	// maxBreakages is how many of a branch's breakages are compared with a failure: the open ones, and then the latest.
	maxBreakages = 100
	// maxPasses is how many passes are read on each side of a failure. More than one is needed, since a retry of an old
	// head can be asked for after the build of a newer one.
	maxPasses = 5
)

// Passes reads a variant's passes on a head's branch that were asked for shortly before and after a time.
func (s *Store) Passes(ctx context.Context, head ci.Subject, variant string, around time.Time) (passes []ci.BranchBuild, err error) {
	type pass struct {
		state ci.State
		run   ci.Run
	}
	err = s.read(ctx, func(t *tx) error {
		for _, side := range []string{`asked_at <= $4 ORDER BY asked_at DESC`, `asked_at > $4 ORDER BY asked_at`} {
			found, err := list(t, func(p *pass) []any { return []any{document{&p.state}, document{&p.run}} },
				`SELECT (SELECT data FROM subjects WHERE subject = runs.subject), data FROM runs
				WHERE scope = $1 AND variant = $2 AND result <> '' AND result = $3 AND `+side+` LIMIT $5`,
				scope(head.Repository, head.Branch), variant, string(build.Passed), around.UnixMilli(), maxPasses)
			if err != nil {
				return err
			}
			for _, p := range found {
				passes = append(passes, p.state.BranchBuild(&p.run))
			}
		}
		return nil
	})
	return passes, err
}

// Breakages reads a branch's open breakages, and its latest others.
func (s *Store) Breakages(ctx context.Context, repository, branch string) ([]*ci.Breakage, error) {
	return readValue(ctx, s, func(t *tx) ([]*ci.Breakage, error) { return t.breakages(repository, branch) })
}

func (t *tx) breakages(repository, branch string) ([]*ci.Breakage, error) {
	return list(t, jsonColumn[ci.Breakage], `SELECT data FROM breakages WHERE repository = $1 AND branch = $2 AND (stands OR is_open)
		ORDER BY is_open DESC, began_at DESC LIMIT $3`, repository, branch, maxBreakages)
}

// ClaimBreakage carries out a ci.ClaimBreakage. A lock serialises the heads of a branch on all replicas.
func (s *Store) ClaimBreakage(ctx context.Context, head ci.Subject, b ci.Breakage) (claimed ci.Breakage, err error) {
	err = s.write(ctx, func(t *tx) error {
		claimed = ci.Breakage{}
		if err := t.lock("breakages " + head.Repository); err != nil {
			return err
		}
		if err := t.row(`SELECT data FROM breakages WHERE id = $1`, b.ID).ScanOptional(document{&claimed}); err != nil || claimed.ID != "" {
			return err
		}
		others, err := t.breakages(head.Repository, head.Branch)
		claimed = b
		if claimed.Failures = b.Unclaimed(others); err != nil || len(claimed.Failures) == 0 {
			return err
		}
		_, err = t.saveBreakage(head, &claimed)
		return err
	})
	return claimed, err
}

// saveBreakage reports false if this revision, or a later one, is on record.
func (t *tx) saveBreakage(head ci.Subject, b *ci.Breakage) (saved bool, err error) {
	return t.execChanged(`INSERT INTO breakages (id, subject, repository, branch, began_at, stands, is_open, revision, data) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (id) DO UPDATE SET stands = excluded.stands, is_open = excluded.is_open, revision = excluded.revision, data = excluded.data
		WHERE breakages.revision < excluded.revision`,
		b.ID, head.String(), head.Repository, b.Branch, b.Red.EndedAt.UnixMilli(), b.Stands(), b.Open(), b.Revision, document{b})
}

// RecordBreakage carries out a ci.RecordBreakage. The breakage, the comment for its culprit and the hints for its victims
// are stored in one transaction.
func (s *Store) RecordBreakage(ctx context.Context, head ci.Subject, b ci.Breakage) error {
	return s.write(ctx, func(t *tx) error {
		if saved, err := t.saveBreakage(head, &b); err != nil || !saved {
			return err
		}
		victims, err := t.victims(head.Repository, &b)
		if err != nil {
			return err
		}
		var posts []string
		for _, victim := range victims {
			posts = append(posts, victim.String())
		}
		slices.Sort(posts) // work rows are locked in the order of their names
		for i := 0; b.Mended() && i < len(posts); i++ {
			if err := t.addHints(Drive, posts[i], ci.HintMended); err != nil {
				return err
			}
		}
		if c := b.CulpritNotice(time.Now().UTC()); c != nil {
			culprit := ci.PR(head.Repository, b.Pull)
			if err := t.addOwnComment(culprit, c); err != nil {
				return err
			}
			posts = append(posts, culprit.String())
		}
		return t.wakeAll(Posts, posts)
	})
}

// victims lists the open pull requests that a breakage holds up, by number.
func (t *tx) victims(repository string, b *ci.Breakage) (victims []ci.Subject, err error) {
	seen := map[string]bool{}
	for _, key := range b.Failures[:min(len(b.Failures), maxWakingFailures)] {
		ids, err := listValues(t, oneColumn[string], `SELECT run FROM failures JOIN runs ON runs.id = failures.run JOIN subjects ON subjects.subject = failures.subject
			WHERE failures.scope = $1 AND signature = $2 AND test = $3 AND ended_at > $4 AND NOT archived AND closed_at IS NULL`,
			scope(repository, ""), key.Signature, key.Test, b.LastPass.AskedAt.UnixMilli())
		if err != nil {
			return nil, err
		}
		for _, id := range slices.DeleteFunc(ids, func(id string) bool { return seen[id] }) {
			r, err := t.subjectRun(id)
			if err != nil {
				return nil, err
			}
			if seen[id] = true; r != nil && b.HoldsUp(&r.Run) {
				victims = append(victims, r.subject)
			}
		}
	}
	slices.SortFunc(victims, func(a, b ci.Subject) int { return a.Number - b.Number })
	return slices.Compact(victims), nil
}

// ListedBreakage is a breakage with the open pull requests that it holds up.
type ListedBreakage struct {
	ci.Breakage
	Victims []ci.Subject
}

// ListBreakages reads a page of a repository's breakages: the open ones first, and the latest first.
func (s *Store) ListBreakages(ctx context.Context, repository string, page Page) (listed []*ListedBreakage, total int, err error) {
	const from = ` FROM breakages WHERE repository = $1 AND stands`
	err = s.read(ctx, func(t *tx) error {
		if err := t.row(`SELECT count(*)`+from, repository).Scan(&total); err != nil {
			return err
		}
		listed, err = list(t, func(l *ListedBreakage) []any { return []any{document{&l.Breakage}} },
			`SELECT data`+from+` ORDER BY is_open DESC, began_at DESC, id LIMIT $2 OFFSET $3`, repository, page.Size, page.Skip)
		for i := 0; err == nil && i < len(listed); i++ {
			listed[i].Victims, err = t.victims(repository, &listed[i].Breakage)
		}
		return err
	})
	return listed, total, err
}

// nameBreakages adds to a pull request's evidence the breakages of its base that explain its failures.
func (c comparison) nameBreakages(r *ci.Run, e *ci.Evidence) (err error) {
	if !c.subject.IsPR() {
		return nil
	}
	if _, known := c.broken[r.Base]; !known {
		if c.broken[r.Base], err = c.breakages(c.subject.Repository, r.Base); err != nil {
			return err
		}
	}
	for key, h := range e.Failures {
		// Another failure may hide an open breakage in the branch's latest build.
		if h.Breakage = ci.BreakageOf(c.broken[r.Base], r, key); h.Breakage != nil && h.Breakage.Open() && h.OnBase == "" {
			h.OnBase = h.Breakage.Red.SHA
		}
		e.Failures[key] = h
	}
	return nil
}
