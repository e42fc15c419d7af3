// Package monitor serves a server's metrics and health over HTTP. A metric is a
// function that is called when it is scraped, so none costs a statement anything.
package monitor

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	prefix = "cairn_"

	maxConnections = 64
	maxScrapes     = 4
	maxHeaderBytes = 16 << 10
	requestTimeout = 10 * time.Second
)

// Monitor is a set of metrics, and the HTTP server that shows them.
type Monitor struct {
	registry    *prometheus.Registry
	server      http.Server
	connections atomic.Int32
}

// New returns a monitor with the metrics of Go and of the process. health returns what is
// wrong with the server, or nil.
func New(health func() error, logger *slog.Logger) *Monitor {
	m := &Monitor{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	routes.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		if err := health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	m.server = http.Server{
		Handler: routes, ConnState: m.limitConnections, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	return m
}

// Gauge adds a value that goes up and down. Its name gains the prefix cairn_.
func (m *Monitor) Gauge(name, help string, value func() float64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + name, Help: help}, value))
}

// Counter adds a value that only grows.
func (m *Monitor) Counter(name, help string, value func() float64) {
	m.registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: prefix + name, Help: help}, value))
}

// Serve answers requests until Close, and then returns nil.
func (m *Monitor) Serve(listener net.Listener) error {
	if err := m.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Close closes the listener and every connection.
func (m *Monitor) Close() error { return m.server.Close() }

// limitConnections keeps the file descriptors for the database.
func (m *Monitor) limitConnections(conn net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		m.connections.Add(-1)
	} else if state == http.StateNew && m.connections.Add(1) > maxConnections {
		// Closing a TLS connection that has had no handshake writes nothing.
		_ = conn.Close()
	}
}
