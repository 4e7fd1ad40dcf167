// Package web serves what is for the operators' eyes only, and changes nothing.
package web

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics is what ci-bot tells Prometheus.
type Metrics struct {
	registry *prometheus.Registry
	reloads  *prometheus.CounterVec
	sound    prometheus.Gauge
}

// NewMetrics returns the metrics of a service that has just loaded its config.
func NewMetrics() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.reloads = promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{
		Name: "ci_bot_config_reloads_total", Help: "Reloads of the config, by result."}, []string{"result"})
	m.sound = promauto.With(m.registry).NewGauge(prometheus.GaugeOpts{
		Name: "ci_bot_config_last_reload_successful", Help: "0 while the config on disk has faults, and an older one is in use."})
	m.reloads.WithLabelValues("success")
	m.reloads.WithLabelValues("failure")
	m.sound.Set(1)
	return m
}

// Reloaded counts a reload.
func (m *Metrics) Reloaded(err error) {
	result, sound := "success", 1.0
	if err != nil {
		result, sound = "failure", 0
	}
	m.reloads.WithLabelValues(result).Inc()
	m.sound.Set(sound)
}

// Handler serves /metrics.
func Handler(m *Metrics) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return mux
}
