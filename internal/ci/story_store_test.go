package ci_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
)

// fakeStore is what the store knows of other subjects. A story may set its fields.
type fakeStore struct {
	passes    map[string][]ci.BranchBuild // on the branch, by variant
	evidence  ci.Evidence
	breakages []*ci.Breakage
	load      ci.Load
	tickets   []string
	told      []string // the comments for culprits
}

// askStore returns nil for a request that is not about breakages.
func (s *story) askStore(request call.Request) any {
	db := &s.store
	find := func(id string) int {
		return slices.IndexFunc(db.breakages, func(b *ci.Breakage) bool { return b.ID == id })
	}
	switch r := request.(type) {
	case ci.ReadPasses:
		return db.passes[r.Variant]
	case ci.ReadEvidence:
		return db.evidence
	case ci.ReadBreakages:
		return slices.Clone(db.breakages)
	case ci.ClaimBreakage:
		b := r.Breakage
		if i := find(b.ID); i >= 0 {
			return *db.breakages[i]
		}
		if b.Failures = b.Unclaimed(db.breakages); len(b.Failures) > 0 {
			db.breakages = append(db.breakages, new(b))
		}
		return b
	case ci.RecordBreakage:
		i := find(r.Breakage.ID)
		if c := r.Breakage.CulpritNotice(s.now); c != nil && db.breakages[i].State != ci.CulpritFound {
			db.told = append(db.told, fmt.Sprintf("#%d: %s", r.Breakage.Pull, s.writer().Reply(c, ci.State{})))
		}
		db.breakages[i] = &r.Breakage
		return struct{}{}
	case ci.TakeTicket:
		if slices.Contains(db.tickets, r.Run) {
			return ci.TicketDelay("")
		}
		delay := r.Delay(db.load)
		if delay == "" && !r.Scheduled {
			db.tickets, db.load.Today = append(db.tickets, r.Run), db.load.Today+1
		}
		return delay
	}
	return nil
}

// commit is the nth commit of master after its last pass, which is commit 0. It came from pull request 100+n.
func commit(n int) string { return fmt.Sprintf("%07d%033d", n, 0) }

// newRedStory is master, whose head is this many commits after the last pass of every variant. Its builds are running.
func newRedStory(t *testing.T, commits int, spec string) *story {
	s := newBranchStory(t, "master", spec)
	s.state.Subject = ci.Branch("a/b", "master", commit(commits))
	s.github.pr = ci.Facts{SHA: commit(commits), Tip: commit(commits), Base: "master", BaseSHA: commit(commits)}
	s.github.graph.Add(commit(0), nil)
	for n := 1; n <= commits; n++ {
		s.github.graph.Add(commit(n), []string{commit(n - 1)})
		s.github.mergedPRs[commit(n)] = ci.MergedPR{Number: 100 + n, Author: "author"}
	}
	s.store.passes = map[string][]ci.BranchBuild{}
	for _, v := range s.project.Variants {
		s.passedOnMaster(v.Name, commit(0), beginning.Add(-time.Hour), time.Hour)
	}
	return s.open()
}

// passedOnMaster records a pass of another head, which was pushed at that time.
func (s *story) passedOnMaster(variant, sha string, at time.Time, took time.Duration) {
	s.store.passes[variant] = append(s.store.passes[variant], ci.BranchBuild{SHA: sha, HeadSeenAt: at, AskedAt: at, EndedAt: at, Duration: took})
}

// behaviour says how a variant's build of the nth commit fails, or returns nil for a pass.
type behaviour func(variant string, n int) *finding

// brokenFrom fails every build of this commit and of later ones.
func brokenFrom(culprit int, found finding) behaviour {
	return func(_ string, n int) *finding {
		if n >= culprit {
			return &found
		}
		return nil
	}
}

// endNext ends the oldest running build, and reports whether there was one.
func (s *story) endNext(behave behaviour) bool {
	s.t.Helper()
	s.wait(2 * time.Second)
	i := slices.IndexFunc(s.jenkins.builds, func(b *fakeBuild) bool { return b.state() == running })
	if i < 0 {
		return false
	}
	b := s.jenkins.builds[i]
	r := s.runs[slices.IndexFunc(s.runs, func(r *ci.Run) bool { return r.Number == b.shown.Number })]
	var n int
	if _, err := fmt.Sscanf(r.SHA, "%7d", &n); err != nil {
		s.t.Fatal(err)
	}
	if found := behave(b.variant, n); found == nil {
		b.end("SUCCESS")
	} else {
		b.end("FAILURE")
		s.examine(b.variant, *found)
	}
	return true
}

// endAll ends builds until no more start.
func (s *story) endAll(behave behaviour) *story {
	s.t.Helper()
	for s.endNext(behave) {
	}
	return s
}

// wantFindings checks what the store has been told of each breakage that stands.
func (s *story) wantFindings(parts ...string) {
	s.t.Helper()
	standing := slices.DeleteFunc(slices.Clone(s.store.breakages), func(b *ci.Breakage) bool { return !b.Stands() })
	if len(standing) != len(parts) {
		s.t.Fatalf("there are %d breakages, want %d", len(standing), len(parts))
	}
	for i, b := range standing {
		s.wantText("the finding", s.writer().Finding(b), parts[i:i+1])
	}
}
