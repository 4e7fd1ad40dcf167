package jenkins_test

import (
	"testing"
	"time"

	"ci-bot/internal/standin/jenkins"
)

const revisions = "api/json?tree=actions[revision[hash,pullHash]]"

func TestBranchJobLifeCycle(t *testing.T) {
	f := newFixture(t)
	f.SetMultibranch("p", jenkins.Multibranch{SuppressTriggers: true, Parameters: jenkins.Strings("A")})
	f.heads["PR-7"] = "old"
	f.do("POST job/p/job/PR-7/build", 404)
	f.do("POST job/p/build", 302)
	f.do("POST job/p/job/PR-7/buildWithParameters", 400)
	f.do("POST job/p/job/PR-7/build", 201)

	f.heads["PR-7"] = "new"
	f.pass(5 * time.Second)
	f.shows("job/p/job/PR-7/1/"+revisions, `"pullHash":"new"`, `!"hash"`)
	f.shows("job/p/job/PR-7/1/api/json", `SCMRevisionAction"}`)
	f.do("POST job/p/job/PR-7/build", 400)

	f.heads["PR-7"] = "newer"
	f.Replay("p/PR-7", 1)
	f.shows("job/p/job/PR-7/2/api/json", "ReplayCause", `"userId":"bot"`)
	equal(t, f.Builds()[1].Revision, "new")

	delete(f.heads, "PR-7")
	f.do("POST job/p/build", 302)
	f.do("POST job/p/job/PR-7/buildWithParameters", 409)
}

func TestBranchNamesAreEncodedTwice(t *testing.T) {
	f := newFixture(t)
	f.SetMultibranch("p", jenkins.Multibranch{})
	f.heads["feature/x"] = "sha"
	f.do("POST job/p/build", 302)
	f.pass(5 * time.Second)
	f.shows("job/p/api/json", `"name":"feature%2Fx","url":"https://outside.test/ci/job/p/job/feature%252Fx/"`)
	f.shows("job/p/job/feature%252Fx/1/"+revisions, `"hash":"sha"`)
	f.do("GET job/p/job/feature%2Fx/api/json", 404)
}

func TestScanRebuildsWhatItDidNotSchedule(t *testing.T) {
	f := newFixture(t)
	f.SetMultibranch("p", jenkins.Multibranch{})
	f.heads["PR-1"] = "sha"
	f.Trigger("p/PR-1", "alice", nil)
	for range 2 {
		f.do("POST job/p/build", 302)
		f.pass(5 * time.Second)
		equal(t, len(f.Builds()), 2)
	}
	equal(t, f.Builds()[1].Cause, "indexing")
}

func TestScanProgress(t *testing.T) {
	f := newFixture(t)
	f.SetMultibranch("p", jenkins.Multibranch{})
	f.heads["PR-1"] = "sha"
	log := func(more string, empty bool) {
		t.Helper()
		header := f.do("GET job/p/indexing/logText/progressiveText", 200)
		equal(t, header.Get("X-More-Data"), more)
		equal(t, header.Get("X-Text-Size") == "0", empty)
	}
	log("true", true)

	f.HoldScans(true)
	for range 3 {
		f.do("POST job/p/build?delay=0sec", 302)
	}
	log("true", false)
	f.shows("queue/api/json", "$BlockedItem", `"url":"https://outside.test/ci/job/p/"`, `"id":2`, `!"id":3`)
	f.shows("computer/api/json?tree=computer[oneOffExecutors[currentExecutable[url]]]", `$BranchIndexing"}`)
	f.do("GET job/p/job/PR-1/api/json", 404)
	asked, overlapping := f.Scans("p")
	equal(t, []int{asked, overlapping}, []int{3, 2})

	f.HoldScans(false)
	log("", false)
	equal(t, len(f.Queue()), 1)
}

func TestRevisionIsAbsentAtFirst(t *testing.T) {
	f := newFixture(t)
	f.SetMultibranch("p", jenkins.Multibranch{})
	f.heads["PR-1"] = "sha"
	f.HoldCheckouts(true)
	f.Trigger("p/PR-1", "alice", nil)
	f.shows("job/p/job/PR-1/1/api/json", `"building":true`, `"inProgress":false`, "!SCMRevisionAction")
	f.HoldCheckouts(false)
	equal(t, f.Builds()[0].Revision, "sha")

	f.SetMultibranch("p", jenkins.Multibranch{NoRevision: true})
	f.Trigger("p/PR-1", "alice", nil)
	f.shows("job/p/job/PR-1/2/api/json", "!SCMRevisionAction")
}
