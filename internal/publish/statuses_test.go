package publish

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

func TestTheGateClosesFirstAndOpensLast(t *testing.T) {
	variant := report.Status{Name: "v"}
	opens, closes := report.Status{Name: report.GateName, State: report.Success}, report.Status{Name: report.GateName, State: report.Pending}
	type list = []report.Status
	for _, c := range []struct {
		due   list
		last  store.StatusRecord
		spent int
		want  list
	}{
		{due: list{variant, closes}, want: list{closes, variant}},
		{due: list{opens, variant}, want: list{variant}},
		{due: list{opens}, want: list{opens}},
		{due: list{opens, variant}, spent: 120, want: list{opens}},
		{due: list{opens}, spent: 150},
		{due: list{closes}, spent: 150}, // on a new commit
		{due: list{closes, variant}, last: store.StatusRecord{Status: opens}, spent: 179, want: list{closes}},
		{due: list{closes}, last: store.StatusRecord{Status: closes, Unconfirmed: true}, spent: 179, want: list{closes}},
		{due: list{closes}, last: store.StatusRecord{Status: opens}, spent: 180},
	} {
		if got := choose(c.due, c.last, c.spent); !slices.Equal(got, c.want) {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}

func TestReplicasShareTheRateOfStatuses(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, database string) {
		f, random := setUpOn(t, database, 20), rand.New(rand.NewPCG(1, 0))
		var sent []time.Time
		f.refuse = func(string) error { sent = append(sent, f.now); return nil }
		var prs []ci.State
		for number := range 20 {
			prs = append(prs, f.open(1+number, build.Passed))
		}
		for waiting := slices.Clone(prs); len(waiting) > 0; f.now = f.now.Add(time.Duration(random.IntN(5000)) * time.Millisecond) {
			f.Publisher = f.newPublisher(f.Projects, f.Started) // nothing is remembered outside the database
			if i := random.IntN(len(waiting)); testenv.Must(f.publish(waiting[i]))(t).IsZero() {
				waiting = slices.Delete(waiting, i, i+1)
			}
		}
		equal(t, "statuses", len(sent), 20*21)
		for i := range sent[180:] {
			if took := sent[i+180].Sub(sent[i]); took < time.Minute {
				t.Fatalf("181 statuses within %s", took)
			}
		}
	})
}

func TestGatesCloseWhileAllElseWaits(t *testing.T) {
	f := setUp(t, 4)
	var prs []ci.State
	for number := range 70 {
		prs = append(prs, f.open(1+number, build.Passed))
		testenv.Must(f.publish(prs[number]))(t)
	}
	equal(t, "statuses before the holds", f.count("status"), 150)
	var again time.Time
	for i, pr := range prs[:31] {
		pr.Holds = []ci.Act{{By: "someone"}}
		f.save(pr)
		again = testenv.Must(f.publish(pr))(t)
		equal(t, "the gate has closed", f.gate(pr) == report.Pending, i < 30)
	}
	f.now = again
	testenv.Must(f.publish(prs[30]))(t)
	equal(t, "the last gate, at the time that it was given", f.gate(prs[30]), report.Pending)
}

func TestAnOutageLeavesTheRateToWhatWasSent(t *testing.T) {
	f := setUp(t, 20)
	pr := f.open(1, build.Passed)
	f.fail("status", call.Awaited)
	for range 50 {
		if _, err := f.publish(pr); err == nil {
			t.Fatal("a status counts as written")
		}
	}
	f.refuse = nil
	equal(t, "anything is left to write", !testenv.Must(f.publish(pr))(t).IsZero(), false)
	equal(t, "requests", f.count("status"), 50+21)
}

func TestARefusedStatusHoldsUpNoOtherAndIsTriedForADay(t *testing.T) {
	f := setUp(t, 2)
	pr := f.open(1, build.Passed)
	f.fail("status ci/jenkins/job0", call.Refused)
	testenv.Must(f.publish(pr))(t)
	equal(t, "the gate", f.gate(pr), report.Success)
	if took, tries := f.untilQuiet(pr, f.publish), f.count("status ci/jenkins/job0"); took < 23*time.Hour || took > 25*time.Hour || tries > 60 {
		t.Errorf("%d tries in %s", tries, took)
	}
	f.refuse = nil
	testenv.Must(f.publish(f.open(1, build.Failed)))(t)
	equal(t, "its next state", f.statuses[pr.Facts.SHA]["ci/jenkins/job0"].State, report.Failure)
}

func TestARefusedGateDoesNotCountAsWritten(t *testing.T) {
	f := setUp(t, 1)
	pr := f.open(1, build.Passed)
	f.fail("status "+report.GateName, call.Refused)
	f.now = testenv.Must(f.publish(pr))(t)
	stored := testenv.Must(f.db.CommitStatuses(t.Context(), store.Commit{Repository: repository, SHA: pr.Facts.SHA}))(t)
	equal(t, "it is unsure", recordsOf(stored)[report.GateName].Unconfirmed, true)
	f.refuse = nil
	testenv.Must(f.publish(pr))(t)
	equal(t, "the gate", f.gate(pr), report.Success)
}
