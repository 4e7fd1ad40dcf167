// Package metrics tells Prometheus what ci-bot does.
//
// No label takes its value from a user, a repository or a job, so the number of
// series does not grow with the config or the load. Counters are this replica's
// own; the backlog is read from the database, and is the same on all.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/webhook"
)

// Metrics counts what happens in one process.
type Metrics struct {
	registry                                      *prometheus.Registry
	deliveries, commands, ends, requests, reloads *prometheus.CounterVec
	commentToBuild                                prometheus.Histogram
	configValid                                   prometheus.Gauge
}

// New returns the metrics of a service that has just loaded its config.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(m.registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.deliveries = counter("ci_bot_deliveries_total", "Webhook deliveries, by what came of them.", "result")
	m.commands = counter("ci_bot_commands_total", "Commands, by verb and outcome.", "verb", "outcome")
	m.ends = counter("ci_bot_runs_ended_total", "Runs that have ended, by outcome.", "outcome")
	m.requests = counter("ci_bot_requests_total", "Requests to GitHub and Jenkins, by what came of them.", "service", "result")
	m.reloads = counter("ci_bot_config_reloads_total", "Reloads of the config, by result.", "result")
	m.commentToBuild = with.NewHistogram(prometheus.HistogramOpts{Name: "ci_bot_comment_to_build_seconds",
		Help:    "From a comment's time on GitHub, which is in whole seconds, until Jenkins has accepted each build that it asks for.",
		Buckets: []float64{1, 2, 5, 10, 30, 60, 120, 300, 900, 3600}})
	m.configValid = with.NewGauge(prometheus.GaugeOpts{
		Name: "ci_bot_config_last_reload_successful", Help: "0 while the config on disk has faults, and an older one is in use."})
	m.configValid.Set(1)

	// A series that appears only with its first event hides that event from rate().
	for _, result := range webhook.Results {
		m.deliveries.WithLabelValues(string(result))
	}
	for _, verb := range commands.Verbs {
		for _, refusal := range []ci.Refusal{"", ci.Forbidden, ci.TooMany, ci.Needless} {
			m.commands.WithLabelValues(string(verb), outcomeOf(refusal))
		}
	}
	for _, outcome := range []build.Outcome{build.Passed, build.Failed, build.Errored, build.Cancelled, build.Dropped} {
		m.ends.WithLabelValues(string(outcome))
	}
	m.reloads.WithLabelValues("success")
	m.reloads.WithLabelValues("failure")
	return m
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 3})
}

// Delivered counts a delivery.
func (m *Metrics) Delivered(result webhook.Result) {
	m.deliveries.WithLabelValues(string(result)).Inc()
}

// Reloaded counts a reload.
func (m *Metrics) Reloaded(err error) {
	result, configValid := "success", 1.0
	if err != nil {
		result, configValid = "failure", 0
	}
	m.reloads.WithLabelValues(result).Inc()
	m.configValid.Set(configValid)
}

func outcomeOf(refusal ci.Refusal) string {
	switch refusal {
	case "":
		return "obeyed"
	case ci.Forbidden:
		return "forbidden"
	case ci.TooMany:
		return "throttled"
	}
	return "refused"
}

// Saved counts the commands, starts and ends of one decision.
func (m *Metrics) Saved(before, after ci.State, now time.Time) {
	for _, c := range after.Comments {
		if c.ObeyedAt.Equal(now) {
			for _, answer := range c.Answers {
				m.commands.WithLabelValues(string(answer.Verb), outcomeOf(answer.WhyNot())).Inc()
			}
		}
	}
	for was, r := range ci.Changes(before, after) {
		if r.Outcome != was.Outcome && !r.IsTrial() {
			m.ends.WithLabelValues(string(r.Outcome)).Inc()
		}
		if at, commanded := after.CommandedAt(r); commanded && r.Accepted() && !was.Accepted() {
			m.commentToBuild.Observe(max(now.Sub(at), 0).Seconds())
		}
	}
}
