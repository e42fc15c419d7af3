package exec

import (
	"time"

	"cairn/sql/plan"
	"cairn/sql/types"
)

// measured counts an operator's rows and time for EXPLAIN ANALYZE.
type measured struct {
	operator
	builder *builder
	node    plan.Node
	stats   *plan.NodeStats
	// started is set once the current loop has given its first result.
	started bool
}

func (b *builder) measure(node plan.Node, op operator) operator {
	if b.stats == nil {
		return op
	}
	return &measured{operator: op, builder: b, node: node}
}

// statsOf returns the counters of a node that is running, or nil if the run is
// not being measured.
func (b *builder) statsOf(node plan.Node) *plan.NodeStats {
	if b.stats == nil {
		return nil
	}
	if b.stats[node] == nil {
		b.stats[node] = new(plan.NodeStats)
	}
	return b.stats[node]
}

// absorb moves the counts of an idle worker to b. Its nodes did part of one loop
// of b's, at the same time as those of the other workers.
func (b *builder) absorb(worker *builder, workers int) {
	for node, part := range worker.stats {
		whole := b.statsOf(node)
		whole.Loops = max(whole.Loops, min(part.Loops, 1)) // the later inputs of a union are opened only by workers
		whole.Rows += part.Rows
		whole.RowsRead += part.RowsRead
		whole.First += part.First / time.Duration(workers)
		whole.Total += part.Total / time.Duration(workers)
		*part = plan.NodeStats{}
	}
}

func (m *measured) Open() error {
	m.stats, m.started = m.builder.statsOf(m.node), false
	m.stats.Loops++
	defer m.charge(time.Now())
	return m.operator.Open()
}

func (m *measured) Next() (*types.Batch, error) {
	start := time.Now()
	batch, err := m.operator.Next()
	m.charge(start)
	m.started = true
	if batch != nil {
		m.stats.Rows += int64(batch.Rows)
	}
	return batch, err
}

func (m *measured) charge(start time.Time) {
	elapsed := time.Since(start)
	m.stats.Total += elapsed
	if !m.started {
		m.stats.First += elapsed
	}
}
