package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/testenv"
)

// ozoneRun is one CI run of Apache Ozone's main branch.
type ozoneRun struct {
	SHA      string
	Time     int64
	Jobs     map[string]string
	Failures []struct{ Job, Class, Name, Type, Message, Frame string }
}

// ozoneRuns gives the runs of each job that ever had a failed test, oldest first.
func ozoneRuns(t *testing.T) map[string][]*ci.Run {
	path := testenv.Shared(t, "ozone.jsonl.xz")
	testenv.Programs(t, "xz")
	byJob, hasTests := map[string][]*ci.Run{}, map[string]bool{}
	lines := json.NewDecoder(bytes.NewReader(testenv.Must(exec.CommandContext(t.Context(), "xz", "-dc", path).Output())(t)))
	for serial := 0; lines.More(); serial++ {
		var line ozoneRun
		testenv.OK(t, lines.Decode(&line))
		at := time.Unix(line.Time, 0)
		for job, result := range line.Jobs {
			r := &ci.Run{Build: build.Build{ID: fmt.Sprint(serial, job), SHA: line.SHA, AskedAt: at, Phase: build.Ended, Outcome: build.Passed,
				Progress: build.Progress{EndedAt: at}}, Serial: serial, Variant: job, Base: "master"}
			if result != "success" {
				r.Outcome, r.Report = build.Failed, &ci.Report{Run: r.ID}
			}
			for _, f := range line.Failures {
				if f.Job == job && r.Report != nil {
					test := diagnose.Test(f.Class+"."+f.Name, f.Message, f.Type+": "+f.Message+"\n\tat "+f.Frame)
					r.Report.TestFailures, hasTests[job] = append(r.Report.TestFailures, ci.TestFailure(test)), true
				}
			}
			byJob[job] = append(byJob[job], r)
		}
	}
	maps.DeleteFunc(byJob, func(job string, _ []*ci.Run) bool { return !hasTests[job] })
	return byJob
}

// A flake is a test's failure whose job passed on a later run of the same commit. It is known if its verdict is
// "flaky" before anything later is stored, by a proof from another commit.
func TestOzonesFlakesAreKnownWhenTheyStrike(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "ci-bot.db"))
	var flakes, known int
	strike := func(t *tx, r *subjectRun) error {
		evidence, err := t.evidence(r.subject, []*ci.Run{&r.Run})
		for _, f := range r.Report.Failures() {
			v := (&ci.State{Subject: r.subject}).Verdict(&r.Run, f, evidence[r.ID])
			if flakes++; v.Kind == ci.Flaky && slices.ContainsFunc(v.Proven, func(s ci.Sighting) bool { return s.SHA != r.SHA }) {
				known++
			}
		}
		return err
	}
	for _, runs := range ozoneRuns(t) {
		failedOn := map[string]bool{}
		for _, r := range runs {
			failedOn[r.SHA] = failedOn[r.SHA] || r.Report != nil
		}
		testenv.OK(t, s.writeExclusive(t.Context(), func(t *tx) (err error) {
			for i := 0; err == nil && i < len(runs); i++ {
				// A pass far from any failure bears on no verdict, and leaving it out keeps the test quick.
				if !slices.ContainsFunc(runs[max(i-1, 0):min(i+2, len(runs))], func(r *ci.Run) bool { return r.Report != nil }) && !failedOn[runs[i].SHA] {
					continue
				}
				r := &subjectRun{ci.Branch("apache/ozone", "master", runs[i].SHA), *runs[i]}
				passesAgain := func(later *ci.Run) bool { return later.SHA == r.SHA && later.Outcome == build.Passed }
				if err = t.saveRun(r.subject, &r.Run); err == nil && r.Report != nil && r.Report.TestFailures != nil && slices.ContainsFunc(runs[i:], passesAgain) {
					err = strike(t, r)
				}
				if err == nil {
					_, err = t.weigh(r)
				}
			}
			return err
		}))
	}
	t.Logf("%d of %d flakes were known: %.1f%%", known, flakes, 100*float64(known)/float64(flakes))
	if flakes < 400 || known*100 < flakes*45 {
		t.Error("that is under 45%, or too few to tell")
	}
}
