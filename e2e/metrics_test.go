package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"ci-bot/internal/testenv"
)

func TestMetricsShowAnOutage(t *testing.T) {
	w := running(t, manual+oneJob)
	pr := w.openPR()
	pr.awaitSummary("To start CI")
	series := func() int { return strings.Count(w.page("/metrics"), "\nci_bot_") }
	before := series()

	w.post("issue_comment", "{}", "X-Hub-Signature-256", "")
	// The reply's first try gets a 502. A later one is held until the limit begins, so each is counted once.
	var tries atomic.Int64
	limited := make(chan struct{})
	w.toGitHub.breaks("POST", "/comments", always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		if tries.Add(1) == 1 {
			answers(http.StatusBadGateway)(rw, r, service)
		} else if holds(r, limited) {
			http.Error(rw, `{"message": "You have exceeded a secondary rate limit."}`, http.StatusForbidden)
		}
	})
	w.toJenkins.breaks("GET", "/job/", 1, answers(http.StatusUnauthorized))
	id := pr.comment("author", "@bot run ci")
	w.awaitMetric(`ci_bot_deliveries_total{result="unsigned"} 1`)
	w.awaitMetric(`ci_bot_requests_total{result="denied",service="jenkins"} 1`)
	w.awaitMetric(`ci_bot_requests_total{result="server_error",service="github"} 1`)
	await(t, "the command to age", func() bool {
		return regexp.MustCompile(`\nci_bot_oldest_unanswered_command_seconds [1-9]`).MatchString(w.page("/metrics"))
	})
	equal(t, "a reply", len(pr.marked(id)), 0)
	equal(t, "series", series(), before)

	close(limited)
	w.awaitMetric(`ci_bot_requests_total{result="limited",service="github"} 1`)
	w.bot.Load().awaitLog(t, "rate limit is being waited out")
}

func TestEachAlertHasItsMetricsAndItsAdvice(t *testing.T) {
	w := running(t, oneJob)
	file := func(path string) string {
		return string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(t), path)))(t))
	}
	rules, advice, served := file("deploy/helm/alerts.yaml"), file("docs/monitoring.md"), w.page("/metrics")
	for _, name := range regexp.MustCompile(`ci_bot_\w+`).FindAllString(rules, -1) {
		contains(t, served, "\n"+name)
	}
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rules, -1)
	for _, alert := range alerts {
		contains(t, advice, "\n### "+alert[1]+"\n")
	}
	equal(t, "alerts with advice", strings.Count(advice, "\n### "), len(alerts))
	for _, metric := range regexp.MustCompile(`# TYPE (ci_bot_\w+)`).FindAllStringSubmatch(served, -1) {
		contains(t, advice, "`"+metric[1]+"`")
	}
}

func TestPrometheusTakesTheMetricsAndTheAlerts(t *testing.T) {
	promtool := testenv.Service(t, "CIBOT_TEST_PROMTOOL", "the path of promtool")
	lint := exec.Command(promtool, "check", "metrics")
	lint.Stdin = strings.NewReader(running(t, oneJob).page("/metrics"))
	for _, cmd := range []*exec.Cmd{lint, exec.Command(promtool, "test", "rules", "testdata/alerts.yaml")} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	}
}
