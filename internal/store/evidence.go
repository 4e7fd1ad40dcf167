package store

import (
	"strings"

	"ci-bot/internal/ci"
)

// evidence gathers what other runs say of each of these, which are one subject's.
func (t *tx) evidence(subject ci.Subject, runs []*ci.Run) (map[string]ci.Evidence, error) {
	endings, err := t.endings(subject)
	if err != nil {
		return nil, err
	}
	all, bases := map[string]ci.Evidence{}, map[string][]*subjectRun{}
	for _, r := range runs {
		var e ci.Evidence
		if e.Reversed, err = t.reversed(r, endings); err != nil {
			return nil, err
		}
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

type ending struct {
	variant, attempt string
	result           ci.Outcome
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

// reversed reports whether r's variant both passed and failed by chance on its commit and base.
func (t *tx) reversed(r *ci.Run, endings map[ending][]string) (bool, error) {
	if r.BrokeRule() || endings[ending{r.Variant, attempt(r), ci.Passed}] == nil {
		return false, nil
	}
	for _, id := range endings[ending{r.Variant, attempt(r), ci.Failed}] {
		failed, err := t.run(id)
		if err != nil || !failed.BrokeRule() {
			return err == nil, err
		}
	}
	return false, nil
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
		s.Reversed = s.Reversed && !r.BrokeRule()
		e.Elsewhere = append(e.Elsewhere, s.Sighting)
	}
	return err
}
