//go:build cluster

package cluster

import (
	"slices"
	"testing"
	"time"
)

const (
	lookUps, coldLookUps = 5000, 50
	rounds               = 9
)

// BenchmarkCluster compares a writer and a replica with a server that has no object store.
// Each part does a fixed amount of work, and reports its own figures.
func BenchmarkCluster(b *testing.B) {
	startStore(b)
	local := startServer(b, newDir(b)).load(*rows)
	writer := startWriter(b, newDir(b), location("bench")).load(*rows)
	writer.settle()
	for i, remote := range []*server{writer, startReplica(b, location("bench"))} {
		part := func(name string, measure func(b *testing.B, local, remote *server)) {
			local.chill()
			remote.chill()
			b.Run([]string{"writer/", "replica/"}[i]+name, func(b *testing.B) {
				local.t, remote.t = b, b
				measure(b, local, remote)
				b.ReportMetric(0, "ns/op")
			})
			local.t, remote.t = b, b
		}
		part("cached-look-up", cachedLookUps)
		part("cold-look-up", coldLookUp)
		part("cold-report", func(b *testing.B, local, remote *server) { coldScan(b, local, remote, shape.Reports[0].SQL) })
		part("cold-scan", func(b *testing.B, local, remote *server) { coldScan(b, local, remote, everyColumn()) })
	}
}

// timed returns the milliseconds that a statement takes on average.
func (s *server) timed(statements ...string) float64 {
	began := time.Now()
	for _, sql := range statements {
		must(s.t, s.conn.Exec(s.t.Context(), sql).Close())
	}
	return time.Since(began).Seconds() * 1e3 / float64(len(statements))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// cachedLookUps takes turns, so that both servers meet the same machine. The first turn fills the caches.
func cachedLookUps(b *testing.B, local, remote *server) {
	statements := samples(shape.Latest, lookUps)
	var here, there []float64
	for range 1 + rounds {
		here, there = append(here, local.timed(statements...)), append(there, remote.timed(statements...))
	}
	b.ReportMetric(1e3*median(there[1:]), "µs")
	b.ReportMetric(1e3*median(here[1:]), "local-µs")
	b.ReportMetric(median(there[1:])/median(here[1:]), "x-local")
}

// coldLookUp leaves out the look-ups that an earlier one has brought the page for.
func coldLookUp(b *testing.B, _, remote *server) {
	var times, requests []float64
	for _, sql := range samples(shape.Latest, coldLookUps) {
		before, took := remote.metric("object_reads_total"), remote.timed(sql)
		if made := remote.metric("object_reads_total") - before; made > 0 {
			times, requests = append(times, took), append(requests, made)
		}
	}
	if len(requests) == 0 || slices.Max(requests) > 2 {
		b.Fatalf("the look-ups took %v requests", requests)
	}
	b.ReportMetric(median(times), "ms")
	b.ReportMetric(median(requests), "requests")
	b.ReportMetric(slices.Max(requests), "most-requests")
}

func everyColumn() string {
	sql := "SELECT count(*)"
	for _, column := range shape.ColumnNames() {
		sql += ", max(" + column + ")"
	}
	return sql + " FROM " + shape.Table
}

func coldScan(b *testing.B, local, remote *server, sql string) {
	requests, bytes := remote.metric("object_reads_total"), remote.metric("object_read_bytes_total")
	took := remote.timed(sql)
	b.ReportMetric(took, "ms")
	b.ReportMetric(local.timed(sql), "local-ms")
	b.ReportMetric(float64(*rows)/took/1e3, "Mrows/s")
	b.ReportMetric((remote.metric("object_read_bytes_total")-bytes)/took/1e3, "MB/s")
	b.ReportMetric(remote.metric("object_reads_total")-requests, "requests")
}
