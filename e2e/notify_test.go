package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func TestTheAuthorIsToldOfEachResultOnceAcrossACrash(t *testing.T) {
	w := running(t, "  notify: [failure, success]\n"+oneJob)
	pr := w.openPR()
	pr.fails("unit", missingHeader("cuda.h", "a.cc:1:1"))
	contains(t, pr.awaitReply("notice/1"), "@author ", "has failed", "cuda.h")

	w.bot.Load().end(syscall.SIGKILL)
	w.start()
	pr.say("author", "@bot run ci")
	w.end(pr.sha(), "unit", "SUCCESS", jenkins.Output{})
	contains(t, pr.awaitReply("notice/2"), "@author ", "has passed")
	pr.settle()
	equal(t, "notices", len(pr.marked("notice/1"))+len(pr.marked("notice/2"))+len(pr.marked("notice/3")), 2)
}

func TestAPasswordInALogIsNeitherShownNorStored(t *testing.T) {
	w := running(t, "  notify: [failure]\n"+oneJob)
	const password = "hunter2hunter2"
	const line = "fatal: repository 'https://deploy:" + password + "@git.example.org/data.git/' not found"
	pr := w.openPR()
	w.end(pr.sha(), "unit", "FAILURE", jenkins.Output{Log: line, Cases: []jenkins.TestCase{{Name: "test_clone", Status: "FAILED", ErrorDetails: line}}})
	pr.awaitReply("notice/1")
	pr.awaitSummary("https://deploy:****@git.example.org")
	for _, c := range w.github.Comments(pr.number) {
		equal(t, "a comment shows it", strings.Contains(c.Body, password), false)
	}
	var stored []byte
	for _, file := range testenv.Must(filepath.Glob(w.database + "*"))(t) {
		stored = append(stored, testenv.Must(os.ReadFile(file))(t)...)
	}
	equal(t, "the database holds the line", bytes.Contains(stored, []byte("git.example.org")), true)
	equal(t, "the database holds the password", bytes.Contains(stored, []byte(password)), false)
}

func TestANoticeQuotesTheRealFailureAndNotTheFlakeBesideIt(t *testing.T) {
	w := running(t, "  notify: [failure]\n"+oneJob)
	w.proveFlaky(func(pr pull) { w.end(pr.sha(), "unit", "FAILURE", withTests(map[string]string{"test_net": "FAILED"})) })
	pr := w.openPR()
	w.end(pr.sha(), "unit", "FAILURE", withTests(map[string]string{"test_net": "FAILED", "test_sum": "FAILED"}))
	contains(t, pr.awaitReply("notice/1"), "- `unit`: `tests.test_sum")
}
