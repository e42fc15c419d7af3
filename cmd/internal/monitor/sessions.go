package monitor

import (
	"github.com/prometheus/client_golang/prometheus"

	"cairn/exec/session"
)

// WatchSessions adds the metrics of an engine's sessions and their statements.
func (m *Monitor) WatchSessions(engine *session.Engine) {
	m.registry.MustRegister(sessionCollector{engine})
}

// sessionCollector visits the sessions once for all of its metrics, so that they agree.
type sessionCollector struct{ engine *session.Engine }

// Describe implements prometheus.Collector.
func (c sessionCollector) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, out) }

// Collect implements prometheus.Collector.
func (c sessionCollector) Collect(out chan<- prometheus.Metric) {
	stats := c.engine.Stats()
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(prefix+name, help, labels, nil)
	}
	open := describe("connections", "Sessions that are open.", "state")
	for state, count := range map[string]int{"active": stats.Active, "idle": stats.Idle, "idle_in_transaction": stats.IdleInTransaction} {
		out <- prometheus.MustNewConstMetric(open, prometheus.GaugeValue, float64(count), state)
	}
	out <- prometheus.MustNewConstMetric(describe("max_connections", "The most sessions that may be open."),
		prometheus.GaugeValue, float64(stats.MaxConnections))

	var total uint64
	buckets := map[float64]uint64{}
	for class, count := range stats.ByLatency {
		if total += count; class < len(session.LatencyBounds) {
			buckets[session.LatencyBounds[class].Seconds()] = total
		}
	}
	out <- prometheus.MustNewConstHistogram(describe("statement_duration_seconds", "The time of a statement, with its commit."),
		total, stats.Seconds, buckets)
	out <- prometheus.MustNewConstMetric(describe("statements_total", "Statements that have ended."), prometheus.CounterValue, float64(total))
	out <- prometheus.MustNewConstMetric(describe("statements_failed_total", "Statements that have ended in an error."),
		prometheus.CounterValue, float64(stats.Failed))
}
