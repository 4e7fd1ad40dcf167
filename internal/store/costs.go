package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// This file keeps the daily sums of what flaky tests cost, and of the builds that failed on each agent.

// maxTalliedFailures is the most failures that a run may have for its tests to count as flaky ones in the sums. When
// more come and go together, the tests are not to blame. The limit also keeps the transaction short.
const maxTalliedFailures = 20

// tallyFlakyTests adds a flaky run's failed tests to the sums or, with a sign of -1, takes them out again. It must be
// called before the run's proof is stored. The run's machine time is shared evenly among its failures.
func (t *tx) tallyFlakyTests(r *subjectRun, sign int64) error {
	failures := r.Report.Failures()
	if len(failures) > maxTalliedFailures {
		return nil
	}
	share, seen := r.Tally().UsedMS/int64(len(failures)), map[string]bool{}
	for _, f := range failures {
		if f.Test == "" || f.Infrastructure != "" {
			continue
		}
		var builds, pulls int64
		if !seen[f.Test] { // several children may have run it
			builds, seen[f.Test] = sign, true
		}
		if builds != 0 && r.subject.IsPR() {
			var counted bool
			if err := t.row(`SELECT TRUE FROM failures WHERE subject = $1 AND test = $2 AND proof <> '' AND run <> $3 LIMIT 1`,
				r.subject.String(), f.Test, r.ID).ScanOptional(&counted); err != nil {
				return err
			} else if !counted {
				pulls = sign
			}
		}
		if err := t.exec(`INSERT INTO flaky_tests (repository, day, test, variant, failures, pulls, lost_ms, cause) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (repository, day, test, variant) DO UPDATE SET
				failures = flaky_tests.failures + $5, pulls = flaky_tests.pulls + $6, lost_ms = flaky_tests.lost_ms + $7, cause = $8`,
			r.subject.Repository, dayOf(r.EndedAt), f.Test, r.Variant, builds, pulls, sign*share, f.Cause); err != nil {
			return err
		}
	}
	return nil
}

// FlakyTests reads a repository's flaky tests from a day on, the costliest first.
func (s *Store) FlakyTests(ctx context.Context, repository string, from time.Time) (tests []*ci.FlakyTest, err error) {
	type stored struct {
		ci.FlakyTest
		day     int64
		variant string
	}
	rows, err := readValue(ctx, s, func(t *tx) ([]*stored, error) {
		return list(t, func(r *stored) []any {
			return []any{&r.day, &r.Name, &r.variant, &r.Failures, &r.Pulls, &r.LostMS, &r.Cause}
		},
			`SELECT day, test, variant, failures, pulls, lost_ms, cause FROM flaky_tests
			WHERE repository = $1 AND day >= $2 AND failures > 0 ORDER BY day DESC, test DESC, variant DESC`, repository, dayOf(from))
	})
	known := map[string]*ci.FlakyTest{}
	for _, r := range rows {
		test := known[r.Name]
		if test == nil {
			test = &ci.FlakyTest{Name: r.Name, Day: startOf(r.day), Cause: r.Cause}
			known[r.Name], tests = test, append(tests, test)
		}
		test.Failures, test.Pulls, test.LostMS = test.Failures+r.Failures, test.Pulls+r.Pulls, test.LostMS+r.LostMS
		if !slices.Contains(test.Variants, r.variant) {
			test.Variants = append(test.Variants, r.variant)
		}
	}
	slices.SortFunc(tests, func(a, b *ci.FlakyTest) int {
		return cmp.Or(cmp.Compare(b.LostMS, a.LostMS), cmp.Compare(b.Pulls, a.Pulls), cmp.Compare(a.Name, b.Name))
	})
	return tests, err
}

// tallyAgents counts a settled run's build and its children, if they failed, against the agents that they ran on.
func (t *tx) tallyAgents(r *subjectRun) error {
	if r.Report == nil || r.Outcome != build.Failed && r.Outcome != build.Errored {
		return nil
	}
	var reports []*ci.Report
	if r.Report.Failures()[0].Child == nil { // a build that only passes a child's failure on is not its agent's
		reports = append(reports, r.Report)
	}
	for _, child := range r.Report.Children {
		reports = append(reports, child.Report)
	}
	for _, report := range reports {
		if report == nil || report.Agent == "" {
			continue
		}
		if err := t.exec(`INSERT INTO agent_failures (repository, day, agent, failures, infrastructure, cause) VALUES ($1, $2, $3, 1, $4, $5)
			ON CONFLICT (repository, day, agent) DO UPDATE SET failures = agent_failures.failures + 1,
				infrastructure = agent_failures.infrastructure + $4, cause = coalesce(nullif($5, ''), agent_failures.cause)`,
			r.subject.Repository, dayOf(r.EndedAt), report.Agent, min(len(report.Infrastructure), 1), report.Infrastructure); err != nil {
			return err
		}
	}
	return nil
}

// AgentFailures reads the failures on each of a repository's agents from a day on. Those with the most failures of
// the infrastructure come first.
func (s *Store) AgentFailures(ctx context.Context, repository string, from time.Time) (agents []*ci.AgentFailures, err error) {
	type stored struct {
		ci.AgentFailures
		day int64
	}
	rows, err := readValue(ctx, s, func(t *tx) ([]*stored, error) {
		return list(t, func(r *stored) []any { return []any{&r.day, &r.Agent, &r.Failures, &r.Infrastructure, &r.Cause} },
			`SELECT day, agent, failures, infrastructure, cause FROM agent_failures WHERE repository = $1 AND day >= $2 ORDER BY day DESC`, repository, dayOf(from))
	})
	known := map[string]*ci.AgentFailures{}
	for _, r := range rows {
		agent := known[r.Agent]
		if agent == nil {
			agent = &ci.AgentFailures{Agent: r.Agent, Day: startOf(r.day)}
			known[r.Agent], agents = agent, append(agents, agent)
		}
		agent.Failures, agent.Infrastructure, agent.Cause = agent.Failures+r.Failures, agent.Infrastructure+r.Infrastructure, cmp.Or(agent.Cause, r.Cause)
	}
	slices.SortFunc(agents, func(a, b *ci.AgentFailures) int {
		return cmp.Or(cmp.Compare(b.Infrastructure, a.Infrastructure), cmp.Compare(b.Failures, a.Failures), cmp.Compare(a.Agent, b.Agent))
	})
	return agents, err
}
