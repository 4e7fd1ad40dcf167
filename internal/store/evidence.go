package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

const (
	// A subject's failed runs share maxLookups lookups of a failure's history, but each has at least minLookups.
	maxLookups = 400
	minLookups = 10
	// maxSightings limits the rows that one lookup reads, and maxNamed the subjects that it returns.
	maxSightings = 100
	maxNamed     = 8
)

// Evidence reads what other runs say about one run's failures. The run's report need not be on record yet.
func (s *Store) Evidence(ctx context.Context, subject ci.Subject, r *ci.Run) (ci.Evidence, error) {
	all, err := readValue(ctx, s, func(t *tx) (map[string]ci.Evidence, error) { return t.evidence(subject, []*ci.Run{r}) })
	return all[r.ID], err
}

// evidenceInTurn gathers the evidence on a subject's runs. Subjects with failures take turns, since one piece of news
// can wake dozens of them, and their lookups would leave no connection for a command.
func (s *Store) evidenceInTurn(ctx context.Context, subject ci.Subject, runs []*ci.Run) (map[string]ci.Evidence, error) {
	if slices.ContainsFunc(runs, isComparable) {
		if err := s.comparing.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer s.comparing.Release(1)
	}
	return readValue(ctx, s, func(t *tx) (map[string]ci.Evidence, error) { return t.evidence(subject, runs) })
}

// isComparable reports whether a run has failures to look up.
func isComparable(r *ci.Run) bool { return r.Report != nil && len(r.Report.ComparableFailures()) > 0 }

// evidence gathers what other runs say about the failures of each of a subject's runs, by run id.
func (t *tx) evidence(subject ci.Subject, runs []*ci.Run) (map[string]ci.Evidence, error) {
	endings, err := t.endings(subject)
	if err != nil {
		return nil, err
	}
	all, failed := map[string]ci.Evidence{}, []*ci.Run(nil)
	for _, r := range runs {
		reversed, err := t.reversed(r, endings)
		if err != nil {
			return nil, err
		}
		if all[r.ID] = (ci.Evidence{Reversed: reversed}); isComparable(r) {
			failed = append(failed, r)
		}
	}
	if failed == nil {
		return all, nil
	}
	c := comparison{tx: t, subject: subject, lookups: max(maxLookups/len(failed), minLookups), bases: map[string][]baseResult{}, broken: map[string][]*ci.Breakage{}}
	if c.author, err = t.authorOf(subject); err != nil {
		return nil, err
	}
	if c.provenHere, err = t.provenOn(subject); err != nil {
		return nil, err
	}
	for _, r := range failed {
		e := all[r.ID]
		if err := c.compare(r, &e); err != nil {
			return nil, err
		}
		all[r.ID] = e
	}
	return all, nil
}

type ending struct {
	variant, attempt string
	result           build.Outcome
}

// endings gives the ids of a subject's runs by how they ended.
func (t *tx) endings(subject ci.Subject) (map[ending][]string, error) {
	type stored struct {
		ending
		id string
	}
	rows, err := list(t, func(r *stored) []any { return []any{&r.variant, &r.attempt, &r.result, &r.id} },
		`SELECT variant, attempt, result, id FROM runs WHERE subject = $1 AND result <> ''`, subject.String())
	ids := map[ending][]string{}
	for _, r := range rows {
		ids[r.ending] = append(ids[r.ending], r.id)
	}
	return ids, err
}

// reversed reports whether r's variant has both passed and failed on the same commit and base. A failure of an
// artifact rule does not count, since the rule may have been relaxed.
func (t *tx) reversed(r *ci.Run, endings map[ending][]string) (bool, error) {
	if !r.IsEvidence() || r.BrokeRule() || endings[ending{r.Variant, r.Attempt(), build.Passed}] == nil {
		return false, nil
	}
	for _, id := range endings[ending{r.Variant, r.Attempt(), build.Failed}] {
		failed, err := t.run(id)
		if err != nil || !failed.BrokeRule() {
			return err == nil, err
		}
	}
	return false, nil
}

// variantFailure identifies a failure.
type variantFailure struct {
	variant string
	ci.FailureKey
}

// provenOn finds the failures that have come and gone on any of a subject's heads.
func (t *tx) provenOn(subject ci.Subject) (map[variantFailure]bool, error) {
	rows, err := listValues(t, func(f *variantFailure) []any { return []any{&f.variant, &f.Test, &f.Signature} },
		`SELECT variant, test, signature FROM failures WHERE subject = $1 AND proof <> ''`, subject.String())
	proven := map[variantFailure]bool{}
	for _, f := range rows {
		proven[f] = true
	}
	return proven, err
}

// comparison compares one subject's failed runs with other runs.
type comparison struct {
	*tx
	subject    ci.Subject
	author     string
	lookups    int // for each run
	provenHere map[variantFailure]bool
	bases      map[string][]baseResult   // by branch
	broken     map[string][]*ci.Breakage // by branch
}

// baseResult is a pass or a failure on a base branch.
type baseResult struct {
	*ci.Run
	failures map[ci.FailureKey]bool
}

func baseResultOf(r *subjectRun) baseResult {
	result := baseResult{&r.Run, map[ci.FailureKey]bool{}}
	if r.Outcome == build.Failed && r.Report != nil {
		for _, key := range r.Report.ComparableFailures() {
			result.failures[key] = true
		}
	}
	return result
}

// conclusive reports whether the result says anything about the code.
func (b baseResult) conclusive() bool {
	return b.Outcome == build.Passed || b.Report != nil && b.Report.Unread == "" && b.Report.OnlyInfrastructure() == ""
}

// baseResults reads each variant's latest result on a run's base branch, however old. A branch's own run is compared
// with its variant's result on an earlier head instead.
func (c comparison) baseResults(r *ci.Run) ([]baseResult, error) {
	if c.subject.Branch == r.Base {
		previous, err := c.firstRun(`WHERE scope = $1 AND variant = $2 AND result <> '' AND result <> $3 AND asked_at < $4 AND subject <> $5 ORDER BY asked_at DESC`,
			scope(c.subject.Repository, r.Base), r.Variant, string(build.Errored), r.AskedAt.UnixMilli(), c.subject.String())
		if previous == nil {
			return nil, err
		}
		return []baseResult{baseResultOf(previous)}, nil
	}
	if _, known := c.bases[r.Base]; !known {
		latest, err := c.latestResults(c.subject.Repository, r.Base, build.Errored)
		if err != nil {
			return nil, err
		}
		c.bases[r.Base] = nil
		for _, result := range latest {
			c.bases[r.Base] = append(c.bases[r.Base], baseResultOf(result))
		}
	}
	return c.bases[r.Base], nil
}

func (c comparison) compare(r *ci.Run, e *ci.Evidence) error {
	base, err := c.baseResults(r)
	if err != nil {
		return err
	}
	var own *baseResult
	if i := slices.IndexFunc(base, func(b baseResult) bool { return b.Variant == r.Variant }); i >= 0 {
		own = &base[i]
		e.Compared, e.BasePassed = own.conclusive(), own.Outcome == build.Passed
	}
	if !e.Compared && c.subject.Branch != r.Base {
		if err := c.row(`SELECT TRUE FROM runs WHERE scope = $1 AND variant = $2 AND result <> '' AND asked_at > $3 AND subject <> $4 LIMIT 1`,
			scope(c.subject.Repository, ""), r.Variant, evidenceSince(r), c.subject.String()).ScanOptional(&e.Compared); err != nil {
			return err
		}
	}
	e.Failures = map[ci.FailureKey]ci.FailureHistory{}
	for i, key := range r.Report.ComparableFailures() {
		h := ci.FailureHistory{OnBase: failsOnBase(key, own, base), Skipped: i >= c.lookups}
		if !h.Skipped {
			if h.OnBase == "" && own != nil && (e.BasePassed || !own.conclusive()) {
				if err := c.findEarlierOnBase(r, key, &h); err != nil {
					return err
				}
			}
			if h.OnPRs, err = c.onOtherPRs(r, key); err != nil {
				return err
			}
			if h.Proven, err = c.provenElsewhere(r, key); err != nil {
				return err
			}
		}
		if c.provenHere[variantFailure{r.Variant, key}] && c.subject.Branch != r.Base {
			h.Proven = append(h.Proven, ci.Sighting{Subject: c.subject, Author: c.author, Proof: ci.CameAndWent})
		}
		e.Failures[key] = h
	}
	return c.nameBreakages(r, e)
}

func evidenceSince(r *ci.Run) int64 { return r.EndedAt.Add(-ci.EvidenceFor).UnixMilli() }

// failsOnBase returns the base branch's commit whose latest result has the failure, or "". Another variant's result
// counts only while the variant's own, which may be nil, is for an older commit.
func failsOnBase(key ci.FailureKey, own *baseResult, all []baseResult) string {
	if own != nil && own.failures[key] {
		return own.SHA
	}
	for _, other := range all {
		if other.failures[key] && (own == nil || own.SHA != other.SHA && own.AskedAt.Before(other.AskedAt)) {
			return other.SHA
		}
	}
	return ""
}

// findEarlierOnBase looks for a failure in the base branch's recent past, and for the pass that ended it.
func (c comparison) findEarlierOnBase(r *ci.Run, key ci.FailureKey, h *ci.FailureHistory) error {
	var sha string
	var askedAt int64
	branch, until := scope(c.subject.Repository, r.Base), int64(math.MaxInt64)
	if c.subject.Branch == r.Base {
		until = r.AskedAt.UnixMilli()
	}
	err := c.row(`SELECT sha, asked_at FROM failures WHERE scope = $1 AND signature = $2 AND test = $3 AND ended_at > $4
		AND variant = $5 AND asked_at < $6 AND subject <> $7 ORDER BY ended_at DESC LIMIT 1`,
		branch, key.Signature, key.Test, evidenceSince(r), r.Variant, until, c.subject.String()).ScanOptional(&sha, &askedAt)
	if err != nil || sha == "" {
		return err
	}
	pass, err := c.firstRun(`WHERE scope = $1 AND variant = $2 AND result <> '' AND result = $3 AND asked_at > $4 AND asked_at < $5 ORDER BY asked_at`,
		branch, r.Variant, string(build.Passed), askedAt, until)
	switch {
	case pass == nil:
		h.OnBase = sha
	case pass.SHA != sha && c.subject.Branch != r.Base: // on a branch itself, a failure that is back is new
		h.OnBase, h.FixedIn, h.FixedLater = sha, pass.SHA, pass.AskedAt.After(r.BaseAsOf())
	}
	return err
}

func sightingColumns(s *ci.Sighting) []any {
	return []any{subjectKey{&s.Subject}, &s.SHA, &s.Author, &s.Proof}
}

// sightings reads the oldest failures that meet a condition, one for each subject.
func (c comparison) sightings(condition string, args ...any) ([]ci.Sighting, error) {
	return listValues(c.tx, sightingColumns, fmt.Sprintf(`SELECT subject, min(sha), min(author), max(proof)
		FROM (SELECT subject, sha, author, proof, ended_at FROM failures WHERE %s ORDER BY ended_at LIMIT %d) alike
		GROUP BY subject ORDER BY min(ended_at), subject LIMIT %d`, condition, maxSightings, maxNamed), args...)
}

func (c comparison) onOtherPRs(r *ci.Run, key ci.FailureKey) ([]ci.Sighting, error) {
	return c.sightings(`scope = $1 AND signature = $2 AND test = $3 AND ended_at > $4 AND subject <> $5`,
		scope(c.subject.Repository, ""), key.Signature, key.Test, evidenceSince(r), c.subject.String())
}

// provenElsewhere leaves out the author's own pull requests, so that they cannot crowd out the proofs that count.
func (c comparison) provenElsewhere(r *ci.Run, key ci.FailureKey) ([]ci.Sighting, error) {
	return c.sightings(`repository = $1 AND signature = $2 AND test = $3 AND variant = $4 AND proof <> '' AND ended_at > $5 AND (author = '' OR author <> $6)`,
		c.subject.Repository, key.Signature, key.Test, r.Variant, r.EndedAt.Add(-ci.FlakyFor).UnixMilli(), c.author)
}

// authorOf returns a pull request's author in lower case, or "" for a branch.
func (t *tx) authorOf(subject ci.Subject) (author string, err error) {
	var state ci.State
	if subject.IsPR() {
		err = t.row(`SELECT data FROM subjects WHERE subject = $1`, subject.String()).ScanOptional(document{&state})
	}
	return strings.ToLower(state.Facts.Author), err
}
