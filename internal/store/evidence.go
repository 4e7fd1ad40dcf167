package store

import (
	"strings"

	"ci-bot/internal/ci"
)

// evidence gathers what other runs say of each of these, which are one subject's.
func (t *tx) evidence(subject ci.Subject, runs []*ci.Run) (map[string]ci.Evidence, error) {
	type ending struct{ variant, attempt, result string }
	endings, err := list(t, func(e *ending) []any { return []any{&e.variant, &e.attempt, &e.result} },
		`SELECT variant, attempt, result FROM runs WHERE subject = $1 AND result <> ''`, subject.String())
	if err != nil {
		return nil, err
	}
	came := map[ending]bool{}
	for _, e := range endings {
		came[*e] = true
	}
	all, bases := map[string]ci.Evidence{}, map[string][]*subjectRun{}
	for _, r := range runs {
		e := ci.Evidence{Reversed: came[ending{r.Variant, attempt(r), string(ci.Passed)}] && came[ending{r.Variant, attempt(r), string(ci.Failed)}]}
		if r.Report != nil && r.Report.Signature != "" {
			if _, known := bases[r.Base]; !known {
				if bases[r.Base], err = t.latestResults(subject.Repository, r.Base, ci.Errored); err != nil {
					return nil, err
				}
			}
			compareWithBase(r, bases[r.Base], &e)
			if err := t.compareWithPRs(subject, r, &e); err != nil {
				return nil, err
			}
		}
		all[r.ID] = e
	}
	return all, nil
}

// compareWithBase uses the base branch's latest results, however old.
func compareWithBase(r *ci.Run, latest []*subjectRun, e *ci.Evidence) {
	for _, base := range latest {
		// A build that the machine failed says nothing of the code.
		excused := base.Report != nil && base.Report.Infrastructure != ""
		e.Compared = e.Compared || base.Variant == r.Variant && !excused
		if base.Report != nil && base.Report.Signature == r.Report.Signature {
			e.Elsewhere = append(e.Elsewhere, ci.Sighting{Subject: base.subject, SHA: base.SHA})
		}
	}
}

func (t *tx) compareWithPRs(subject ci.Subject, r *ci.Run, e *ci.Evidence) error {
	prs, since := scope(subject.Repository, ""), r.EndedAt.Add(-ci.EvidenceFor).UnixMilli()
	if err := t.row(`SELECT TRUE FROM runs WHERE scope = $1 AND variant = $2 AND result <> '' AND asked_at > $3 AND subject <> $4 LIMIT 1`,
		prs, r.Variant, since, subject.String()).scanOptional(&e.Compared); err != nil {
		return err
	}
	type sighting struct {
		ci.Sighting
		attempt string
	}
	sightings, err := list(t, func(s *sighting) []any { return []any{subjectKey{&s.Subject}, &s.attempt, &s.Reversed} },
		`SELECT r.subject, r.attempt,
			EXISTS (SELECT 1 FROM runs p WHERE p.subject = r.subject AND p.variant = r.variant AND p.attempt = r.attempt AND p.result = $6)
		FROM (SELECT run, made_at FROM reports WHERE repository = $1 AND signature = $2 AND signature <> '' AND made_at > $3
			AND subject <> $4 AND subject NOT LIKE '%@%' ORDER BY made_at LIMIT $5) alike
		JOIN runs r ON r.id = alike.run ORDER BY made_at`,
		subject.Repository, r.Report.Signature, since, subject.String(), maxSightings, string(ci.Passed))
	for _, s := range sightings {
		s.SHA, _, _ = strings.Cut(s.attempt, " ")
		e.Elsewhere = append(e.Elsewhere, s.Sighting)
	}
	return err
}
