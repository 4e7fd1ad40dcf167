package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ci-bot/internal/ci"
	"ci-bot/internal/github"
	"ci-bot/internal/store"
)

// databaseTimeout is well within Prometheus's own limit for a scrape.
const databaseTimeout = 3 * time.Second

// Sources holds the functions that are called at each scrape.
type Sources struct {
	Backlog func(context.Context) (store.Backlog, error)
	// LongestPause is how long the oldest pause that is in force has lasted.
	LongestPause func(context.Context) (time.Duration, error)
	Quotas       func() map[string]github.Quota // by account
}

// Watch adds the gauges that are read from the sources.
func (m *Metrics) Watch(s Sources) { m.registry.MustRegister(gauges(s)) }

// WatchWrites adds the gauge that says whether the database takes writes.
func (m *Metrics) WatchWrites(writable func(context.Context) error) {
	options := prometheus.GaugeOpts{Name: "ci_bot_database_writable", Help: "0 if the database did not take a test write for this scrape."}
	m.registry.MustRegister(prometheus.NewGaugeFunc(options, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), databaseTimeout)
		defer cancel()
		if writable(ctx) != nil {
			return 0
		}
		return 1
	}))
}

type gauges Sources

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	databaseUp = gauge("ci_bot_database_up", "0 if the database did not answer for this scrape.")
	runs       = gauge("ci_bot_runs", "Runs under way, by state.", "state")
	oldest     = gauge("ci_bot_oldest_run_seconds", "How long ago the oldest run in each state was asked for.", "state")
	overdue    = gauge("ci_bot_oldest_waiting_work_seconds", "How long the oldest work that is due has had no worker.", "kind")
	failing    = gauge("ci_bot_failing_work", "Pieces of work whose last try failed.", "kind")
	unanswered = gauge("ci_bot_oldest_unanswered_command_seconds", "The age of the oldest command that has had no reply.")
	paused     = gauge("ci_bot_oldest_pause_seconds", "The age of the oldest pause that is in force, or 0.")
	remaining  = gauge("ci_bot_github_quota_remaining", "Requests left in this hour, as GitHub last told this replica.", "account")
	limit      = gauge("ci_bot_github_quota_limit", "Requests that GitHub allows in an hour.", "account")
)

func (gauges) Describe(to chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{databaseUp, runs, oldest, overdue, failing, unanswered, paused, remaining, limit} {
		to <- d
	}
}

func (g gauges) Collect(to chan<- prometheus.Metric) {
	set := func(d *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
	}
	for account, q := range g.Quotas() {
		set(remaining, float64(q.Remaining), account)
		set(limit, float64(q.Limit), account)
	}
	ctx, cancel := context.WithTimeout(context.Background(), databaseTimeout)
	defer cancel()
	backlog, err := g.Backlog(ctx)
	var pause time.Duration
	if err == nil {
		pause, err = g.LongestPause(ctx)
	}
	if err != nil {
		set(databaseUp, 0)
		return
	}
	set(databaseUp, 1)
	set(paused, pause.Seconds())
	set(unanswered, backlog.Unanswered.Seconds())
	for _, activity := range ci.Activities {
		set(runs, float64(backlog.Runs[activity]), string(activity))
		set(oldest, backlog.Oldest[activity].Seconds(), string(activity))
	}
	for _, kind := range store.Kinds {
		set(overdue, backlog.Overdue[kind].Seconds(), string(kind))
		set(failing, float64(backlog.Failing[kind]), string(kind))
	}
}
