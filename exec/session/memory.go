package session

import "cairn/sql/budget"

const (
	// defaultMemoryBytes is for an engine that is not told how much it has.
	defaultMemoryBytes = 16 << 30

	// What these take in memory, roughly.
	preparedBytes  = 1 << 10
	portalBytes    = 16 << 10
	savepointBytes = 2 << 10
	// valueCopies allows for the buffers that a value grows in, and is copied to next.
	valueCopies = 3

	// All sessions together keep this part of the budget for statements that may come again.
	idleShare                  = 8
	minIdleBytes, maxIdleBytes = 64 << 10, 2 * maxPlanBytes
)

// memory is a session's account, with its tabs. Runners, portals, spools and
// prepared statements have their own.
type memory struct {
	account              *budget.Account
	request, transaction budget.Tab
}

func (m *memory) open(pool *budget.Pool) {
	m.account = pool.NewAccount()
	m.request.Open(m.account)
	m.transaction.Open(m.account)
}

// Memory returns what all sessions share.
func (e *Engine) Memory() *budget.Pool { return e.memory }

// Account returns the session's part of that, for the buffers of its connection.
func (s *Session) Account() *budget.Account { return s.memory.account }

// shareIdleBytes needs e.mu.
func (e *Engine) shareIdleBytes() {
	share := e.memory.Capacity() / idleShare / max(len(e.sessions), 1)
	e.idleBytes.Store(int64(min(max(share, minIdleBytes), maxIdleBytes)))
}

// idleBytes is the most that a session keeps only to make later statements faster.
func (s *Session) idleBytes() int { return int(s.engine.idleBytes.Load()) }

// operatorBytes is what each sort, aggregation, join or set of a new statement may
// hold, given the setting for that.
func (s *Session) operatorBytes(setting int) int { return min(setting, s.engine.memory.Spare()) }

func (s *Session) hasRoomForShape(bytes int) bool {
	return s.memory.request.Reach(s.interrupts.ctx, budget.Input, bytes) == nil
}

// room is a session as a types.Room.
type room struct{ *Session }

// Reach implements types.Room.
func (r room) Reach(bytes int) error {
	return r.memory.request.Reach(r.interrupts.ctx, budget.Forms, valueCopies*bytes)
}

// keepPrepared counts a statement that stays until the client drops it. A plan that
// came from the cache is counted only by the session that made it.
func (s *Session) keepPrepared(p *prepared, named bool) error {
	bytes := preparedBytes + len(p.text) + p.shape.Bytes()
	switch {
	case p.parsed != nil:
		bytes = preparedBytes + planBytesPerKeyByte*len(p.parsed.Text)
	case !p.foundPlan:
		bytes += planBytes(p.shape)
	}
	if !named && bytes <= budget.SmallBytes {
		return nil
	}
	p.memory.Open(s.memory.account)
	return p.memory.Keep(bytes, "the prepared statement")
}

func (s *Session) dropPrepared() {
	for _, p := range s.prepared {
		p.memory.Release()
	}
	clear(s.prepared)
}

// keepPortal counts a portal that has a name, and so may be one of many.
func (s *Session) keepPortal(p *portal) error {
	p.memory.Open(s.memory.account)
	return p.memory.Keep(portalBytes+len(p.source.text)+p.compiled.bytes, "the cursor")
}

// releaseMemory is for a session that has closed its portals and its transaction.
func (s *Session) releaseMemory() {
	s.dropPrepared()
	s.CloseStatement("")
	s.memory.request.Release()
}
