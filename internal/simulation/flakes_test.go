package simulation

import (
	"hash/crc32"
	"slices"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// Every job has one test that history calls flaky. That is the worst case for retries, since some commits break that
// very test for good, and each of its failures looks like the known flake.

const flakyTest = "test_flaky"

// regressed reports whether the flaky test always fails on a commit.
func regressed(sha string) bool { return crc32.ChecksumIEEE([]byte(sha))%8 == 0 }

// withFlakyTest gives a build's result once the test has had its say. Only a retry ever leaves the test out: nothing
// can protect the gate from a first build that does.
func (j *jenkins) withFlakyTest(b *fakeBuild, result string) string {
	if result != "SUCCESS" {
		return result
	}
	var retries, others int
	for _, r := range j.db.runs {
		switch mine := slices.Contains(b.runs, r.ID); {
		case mine && r.ForFlakes != nil && r.HasOwnID():
			retries++
		case mine:
			others++
		}
	}
	if b.skipsFlakyTest = retries > 0 && others == 0 && j.chance(0.5); regressed(b.sha) && !b.skipsFlakyTest {
		return "FAILURE"
	}
	return result
}

// reportOnFlakyTest adds to a report what the examiner would find out about the test.
func (w *world) reportOnFlakyTest(r *storedRun, b *fakeBuild) {
	switch {
	case r.Examining == ci.OfArtifacts && !b.skipsFlakyTest:
		r.report.Retested = r.MustRetest()
	case r.Examining == ci.OfLog && r.report.Infrastructure == "" && (regressed(b.sha) || w.chance(0.5)):
		r.report.TestFailures, r.report.FailedTests, r.report.KnownFlakes = []ci.TestFailure{{Name: flakyTest, Signature: flakyTest}}, 1, true
	}
}

// checkFlakeRetry holds that no regression that always fails ever passes, and that retries for flakes keep their limits.
func (w *world) checkFlakeRetry(subject ci.Subject, was, r *ci.Run) {
	if was.Outcome == "" && r.Outcome == build.Passed {
		if regressed(r.SHA) {
			violate("run %s of %s passed on a commit whose test always fails", r.ID, r.Variant)
		} else if r.ForFlakes != nil {
			w.note("retry for flakes passed")
		}
	}
	if was.Outcome == "" && r.MissedRetest() && regressed(r.SHA) {
		w.note("regression skipped by a retry")
	}
	if was.ID != "" || r.ForFlakes == nil || r.RetriedFor != "" {
		return
	}
	w.note("retry for flakes")
	earlier, headSeenAt := 0, w.db.state(subject).HeadSeenAt
	for _, other := range w.db.runs {
		if other.subject == subject && other.ForFlakes != nil && other.RetriedFor == "" && other.SHA == r.SHA && other.Base == r.Base && other.AskedAt.After(headSeenAt) {
			if earlier++; other.Variant == r.Variant || earlier == 3 {
				violate("run %s of %s is one retry for flakes too many", r.ID, r.Variant)
			}
		}
	}
}
