package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func TestThePagesFirstConfigsPrintWhatThePagesShow(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"setup.md", "config.md"} {
		folder := filepath.Dir(writeFile(t, "jobs.yaml", testenv.Documented(t, page, "repository: owner/name")))
		for _, step := range strings.Split(testenv.Documented(t, page, "$ ci-bot validate"), "$ ci-bot ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			out, errs, _ := invocation{dir: folder}.run(t, strings.Fields(command)...)
			equal(t, page+": "+command, out+errs, shown)
		}
	}
}

func TestTheSetUpPagesConfigAndJobLeadToAGreenGate(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.config = writeFile(t, "jobs.yaml", strings.Replace(testenv.Documented(t, "setup.md", "repository: owner/name"), "owner/name", repository, 1))
	w.jenkins.SetJob("example/unit", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA", "CI_BOT_RUN")})
	w.start()
	w.awaitFirstRound()

	pr := w.openPR()
	equal(t, "the commit that is built", w.awaitBuilds(1)[0].Parameters["HEAD_SHA"], pr.sha())
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
}
