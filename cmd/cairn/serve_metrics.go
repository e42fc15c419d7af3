package main

import (
	"crypto/tls"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"net"
	"path/filepath"
	"syscall"

	"cairn/cmd/internal/monitor"
	"cairn/sql/pgerr"
)

// openMetricsListener returns nil unless metrics are asked for. They are encrypted where
// the database's connections must be.
func (c serverConfig) openMetricsListener(certificate *certificateFiles) (net.Listener, error) {
	if c.metrics == "" {
		return nil, nil
	}
	listener, needsTLS, err := c.openListener("--metrics", c.metrics)
	if err != nil || !needsTLS {
		return listener, err
	}
	return tls.NewListener(listener, &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate.current(), nil },
	}), nil
}

// startMonitor serves the metrics until the server stops accepting connections.
func (s *runningServer) startMonitor(c serverConfig, listener net.Listener, logger *slog.Logger) {
	m := monitor.New(s.health, logger)
	s.addMetrics(m, c)
	logger.Info("serving metrics", "address", listener.Addr().String())
	go func() {
		if err := m.Serve(listener); err != nil {
			logger.Error("could not serve metrics", "error", err)
		}
	}()
	go func() {
		<-s.stopped
		_ = m.Close()
	}()
}

// health gives only the SQLSTATE, since anyone may ask.
func (s *runningServer) health() error {
	if fault := s.engine.DB().Fault(); fault != nil {
		return fmt.Errorf("writes are refused (SQLSTATE %s)", pgerr.From(fault).Code)
	}
	return nil
}

func (s *runningServer) addMetrics(m *monitor.Monitor, c serverConfig) {
	db := s.engine.DB()
	m.WatchSessions(s.engine)
	s.addBucketMetrics(m)
	m.Counter("connections_accepted_total", "Connections that have been opened.", func() float64 { return float64(s.server.Stats().Accepted) })
	m.Counter("logins_refused_total", "Logins that have ended in an error.", func() float64 { return float64(s.server.Stats().Refused) })
	m.Gauge("logins_pending", "Connections that have not logged in yet.", func() float64 { return float64(s.server.Stats().LoggingIn) })
	m.Counter("commits_total", "Transactions that have written and committed.", func() float64 { return float64(db.Stats().Commits) })
	m.Gauge("cache_bytes", "Memory that cached pages take.", func() float64 { return float64(db.CachedBytes()) })
	m.Counter("cache_fills_total", "Blocks that have entered the cache.", func() float64 { return float64(db.Stats().CacheFills) })
	m.Gauge("recent_rows_bytes", "Memory of the rows that are yet to be packed.", func() float64 { return float64(db.Stats().RecentBytes) })
	pool := s.engine.Memory()
	m.Gauge("session_memory_bytes", "Memory that sessions have asked for.", func() float64 { return float64(pool.Stats().UsedBytes) })
	m.Gauge("session_memory_limit_bytes", "The most that they may ask for.", func() float64 { return float64(pool.Capacity()) })
	m.Gauge("session_memory_waiting", "Sessions that wait for memory.", func() float64 { return float64(pool.Stats().Waiting) })
	m.Counter("session_memory_refusals_total", "Requests for memory that have failed.", func() float64 { return float64(pool.Stats().Refusals) })
	m.Gauge("table_layers_max", "Layers of the table that has most.", func() float64 { return float64(db.Stats().MostLayers) })
	m.Gauge("disk_used_bytes", "The size of the data folder.", func() float64 { return folderBytes(c.dataDir) })
	m.Gauge("disk_free_bytes", "Space left on the data folder's filesystem.", func() float64 { return freeBytes(c.dataDir) })
}

// folderBytes passes over the files that go while it counts.
func folderBytes(dir string) (bytes float64) {
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				bytes += float64(info.Size())
			}
		}
		return nil
	})
	return bytes
}

func freeBytes(dir string) float64 {
	var usage syscall.Statfs_t
	if syscall.Statfs(dir, &usage) != nil {
		return math.NaN()
	}
	return float64(usage.Bavail) * float64(usage.Bsize)
}
