package store

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

func TestTheDaysBudgetHoldsForAllCallers(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		now := time.Now()
		take := func(run string, at time.Time) ci.TicketDelay {
			delay, err := s.TakeTicket(ctx, "a/b", ci.TakeTicket{Run: run, Job: "unit", Budget: 3}, at)
			if err != nil {
				t.Error(err)
			}
			return delay
		}
		same(t, ci.TicketDelay(""), take("first", now))
		var granted atomic.Int64
		var callers sync.WaitGroup
		for i := range 8 {
			callers.Go(func() {
				if take(fmt.Sprint(i), now) == "" {
					granted.Add(1)
				}
			})
		}
		callers.Wait()
		same(t, int64(2), granted.Load())
		same(t, ci.TicketDelay(""), take("first", now))
		same(t, ci.BudgetSpent, take("last", now))
		same(t, ci.TicketDelay(""), take("last", now.Add(dayLength)))
	})
}

func TestUnaskedBuildsWaitBehindPeoplesAndArePaced(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		take := func(run, job string) ci.TicketDelay {
			return testenv.Must(s.TakeTicket(ctx, "a/b", ci.TakeTicket{Run: run, Job: job, Rerun: true, Budget: 100}, time.Now()))(t)
		}
		queued := &ci.Run{Build: build.Build{ID: "queued", Phase: build.Queued}, Variant: "gpu/static"}
		blocked := &ci.Run{Build: build.Build{ID: "blocked", Phase: build.Waiting}, Variant: "unit", Admission: ci.Admission{BlockedBy: ci.Blocker{Approval: true}}}
		save(t, s, ci.State{Subject: ci.PR("a/b", 1), Runs: []*ci.Run{queued, blocked}})
		same(t, ci.OthersWait, take("gpu", "gpu"))
		for _, ticket := range []ci.TakeTicket{{Run: "nightly", Scheduled: true}, {Run: "after the nightly", Budget: 1}} {
			same(t, ci.TicketDelay(""), testenv.Must(s.TakeTicket(ctx, "a/b", ticket, time.Now()))(t))
		}
		for i := range 5 {
			same(t, ci.TicketDelay(""), take(fmt.Sprint(i), "unit"))
		}
		same(t, ci.EnoughReruns, take("sixth", "unit"))
		save(t, s, ci.State{Subject: ci.PR("a/b", 2), Runs: []*ci.Run{{Build: build.Build{ID: "0", Phase: build.Ended, Outcome: build.Passed}, Variant: "unit"}}})
		same(t, ci.TicketDelay(""), take("sixth", "unit"))

		// A rerun that waits for a person may wait for ever.
		same(t, ci.EnoughReruns, take("seventh", "unit"))
		stuck := *blocked
		stuck.ID = "1"
		save(t, s, ci.State{Subject: ci.PR("a/b", 3), Runs: []*ci.Run{&stuck}})
		same(t, ci.TicketDelay(""), take("seventh", "unit"))
	})
}

func TestAnUnaskedRunGetsASlotAfterAPersonsThatCameLater(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		for i, id := range []string{"unasked", "asked"} {
			r := &ci.Run{Build: build.Build{ID: id, Phase: build.Waiting}, Origin: ci.Origin{Unasked: i == 0}}
			r.Slot = ci.Slot{Job: "gpu", Limit: 1, Since: time.Now().Add(time.Duration(i) * time.Hour)}
			save(t, s, ci.State{Subject: ci.PR("a/b", i+1), Runs: []*ci.Run{r}})
		}
		same(t, []Admission{{ci.PR("a/b", 2), "asked"}}, testenv.Must(s.Admissions(ctx))(t))
	})
}

func TestOneHeadFollowsABreakageAndItsCulpritIsToldOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		head, a, b := ci.Branch("a/b", "master", "red"), ci.FailureKey{Signature: "a"}, ci.FailureKey{Signature: "b"}
		claim := func(id string, failures ...ci.FailureKey) ci.Breakage {
			return testenv.Must(s.ClaimBreakage(ctx, head, ci.Breakage{ID: id, State: ci.Confirming, Branch: "master", Failures: failures}))(t)
		}
		first, second := claim("first", a), claim("second", a, b)
		same(t, []ci.FailureKey{b}, second.Failures)
		same(t, first.Failures, claim("first", a).Failures)
		same(t, 0, len(claim("third", a, b).Failures))

		for _, found := range []ci.Breakage{first, first, second} {
			found.State, found.Pull, found.Revision = ci.CulpritFound, 7, 2
			testenv.OK(t, s.RecordBreakage(ctx, head, found))
		}
		first.Revision = 1 // from a worker that had stalled
		testenv.OK(t, s.RecordBreakage(ctx, head, first))
		same(t, 1, len(testenv.Must(s.Thread(ctx, ci.PR("a/b", 7)))(t).Answered))
		_, standing, err := s.ListBreakages(ctx, "a/b", Page{Size: 9})
		testenv.OK(t, err)
		same(t, 2, standing)
	})
}
