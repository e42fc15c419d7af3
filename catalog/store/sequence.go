package store

import (
	"errors"
	"maps"
	"strconv"
	"sync"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/storage/txn"
)

// A sequence reserves its values in commits of its own, in blocks that double
// from the first size to the last. A crash skips the rest of a block.
const (
	firstBlockValues = 32
	lastBlockValues  = 1 << 16
)

// Position is where a sequence stands.
type Position struct {
	// Last is the value given last or, unless Called is set, the one to give next.
	Last   int64 `json:"last"`
	Called bool  `json:"called"`
}

// counter is the state of a sequence. Its record in sequences, if it has one, is
// reserved values ahead of it.
type counter struct {
	sync.Mutex
	Position
	reserved, blockValues uint64
	hasRecord             bool
}

// counterSet holds the counters that have been used since the start.
type counterSet struct {
	sync.RWMutex
	byState map[uint32]*counter
	// sweepAt is the size at which it next looks for those of dropped sequences.
	sweepAt int
}

func stateKey(state uint32) recordKey { return nameKey(strconv.FormatUint(uint64(state), 10)) }

// lockCounter returns the counter of a sequence, locked.
func (c *Connection) lockCounter(sequence *catalog.Table) (found *counter, err error) {
	definition, set := sequence.Sequence, &c.store.counters
	if sequence.IsTemporary() {
		found = c.tempCounter(definition)
	} else {
		set.RLock()
		found = set.byState[definition.State]
		set.RUnlock()
	}
	if found == nil {
		if found, err = c.store.loadCounter(definition); err != nil {
			return nil, err
		}
	}
	found.Lock()
	return found, nil
}

func newCounter(definition *catalog.Counter) *counter {
	return &counter{Position: Position{definition.First, definition.FirstCalled}}
}

// tempCounter returns a counter that is never stored, and goes with the session.
func (c *Connection) tempCounter(definition *catalog.Counter) *counter {
	c.drawnMutex.Lock()
	defer c.drawnMutex.Unlock()
	if c.tempCounters[definition.State] == nil {
		c.tempCounters[definition.State] = newCounter(definition)
	}
	return c.tempCounters[definition.State]
}

func (s *Store) loadCounter(definition *catalog.Counter) (c *counter, err error) {
	s.counters.Lock()
	defer s.counters.Unlock()
	if c := s.counters.byState[definition.State]; c != nil {
		return c, nil
	}
	if len(s.counters.byState) >= s.counters.sweepAt {
		maps.DeleteFunc(s.counters.byState, s.isDropped)
		s.counters.sweepAt = 2*len(s.counters.byState) + 1
	}
	c = newCounter(definition)
	if c.hasRecord, err = s.readCommitted(sequences, stateKey(definition.State), &c.Position); err != nil {
		return nil, err
	}
	if !s.db.IsReplica() { // there, each checkpoint may move it
		s.counters.byState[definition.State] = c
	}
	return c, nil
}

func (s *Store) isDropped(state uint32, c *counter) bool {
	c.Lock()
	defer c.Unlock()
	found, err := s.readCommitted(sequences, stateKey(state), &Position{})
	return c.hasRecord && !found && err == nil
}

func (s *Store) record(sequence *catalog.Table, c *counter, at Position, reserved uint64) error {
	if sequence.IsTemporary() {
		return nil
	}
	err := s.commit(func(tx *txn.Txn) error { return sequences.put(tx, stateKey(sequence.Sequence.State), at) })
	if err == nil {
		c.reserved, c.hasRecord = reserved, true
	}
	return err
}

// stepsLeft returns how many values follow from, up to the sequence's limit.
func stepsLeft(definition *catalog.Counter, from int64) uint64 {
	if definition.Increment > 0 {
		return (uint64(definition.Max) - uint64(from)) / uint64(definition.Increment)
	}
	return (uint64(from) - uint64(definition.Min)) / -uint64(definition.Increment)
}

func following(sequence *catalog.Table, at Position) (int64, error) {
	definition := sequence.Sequence
	bound, limit, restart := "maximum", definition.Max, definition.Min
	if definition.Increment < 0 {
		bound, limit, restart = "minimum", definition.Min, definition.Max
	}
	switch {
	case !at.Called:
		return at.Last, nil
	case stepsLeft(definition, at.Last) > 0:
		return at.Last + definition.Increment, nil
	case definition.Cycle:
		return restart, nil
	default:
		return 0, pgerr.New(pgerr.SequenceLimitExceeded, `nextval: reached %s value of sequence "%s" (%d)`, bound, sequence.Name, limit)
	}
}

func (s *Store) advance(sequence *catalog.Table, c *counter) (int64, error) {
	definition := sequence.Sequence
	next, err := following(sequence, c.Position)
	if err != nil {
		return 0, err
	}
	if c.reserved == 0 {
		c.blockValues = min(max(2*c.blockValues, firstBlockValues), lastBlockValues)
		ahead := min(c.blockValues, stepsLeft(definition, next))
		if err := s.record(sequence, c, Position{next + int64(ahead)*definition.Increment, true}, ahead); err != nil {
			return 0, err
		}
	} else {
		c.reserved--
	}
	c.Position = Position{next, true}
	return next, nil
}

// giveBackReserved records where each sequence really stands.
func (s *Store) giveBackReserved(tx *txn.Txn) (err error) {
	for state, c := range s.counters.byState {
		if c.reserved > 0 {
			c.reserved, err = 0, errors.Join(err, sequences.put(tx, stateKey(state), c.Position))
		}
	}
	return err
}

// NextValue advances a sequence. Like SetValue, it is not undone by a rollback.
func (c *Connection) NextValue(sequence *catalog.Table) (int64, error) {
	state, err := c.lockCounter(sequence)
	if err != nil {
		return 0, err
	}
	value, err := c.store.advance(sequence, state)
	state.Unlock()
	if err != nil {
		return 0, err
	}
	c.drawnMutex.Lock()
	defer c.drawnMutex.Unlock()
	c.drawn[sequence.OID], c.lastDrawn = value, sequence.OID
	return value, nil
}

// SetValue moves a sequence to a value, which is the next to be given unless
// called is set.
func (c *Connection) SetValue(sequence *catalog.Table, value int64, called bool) error {
	definition, at := sequence.Sequence, Position{value, called}
	if value < definition.Min || value > definition.Max {
		return pgerr.New(pgerr.NumericValueOutOfRange, `setval: value %d is out of bounds for sequence "%s" (%d..%d)`,
			value, sequence.Name, definition.Min, definition.Max)
	}
	state, err := c.lockCounter(sequence)
	if err != nil {
		return err
	}
	defer state.Unlock()
	if err := c.store.record(sequence, state, at, 0); err != nil {
		return err
	}
	if state.Position = at; called {
		c.drawnMutex.Lock()
		defer c.drawnMutex.Unlock()
		c.drawn[sequence.OID] = value
	}
	return nil
}

// Position returns where a sequence stands, for all sessions.
func (c *Connection) Position(sequence *catalog.Table) (Position, error) {
	state, err := c.lockCounter(sequence)
	if err != nil {
		return Position{}, err
	}
	defer state.Unlock()
	return state.Position, nil
}

// CurrentValue returns the value that a sequence last gave to this session.
func (c *Connection) CurrentValue(sequence *catalog.Table) (int64, error) {
	c.drawnMutex.Lock()
	defer c.drawnMutex.Unlock()
	value, ok := c.drawn[sequence.OID]
	if !ok {
		return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			`currval of sequence "%s" is not yet defined in this session`, sequence.Name)
	}
	return value, nil
}

// LastValue is CurrentValue for the sequence that the session advanced last, if
// that is still in current.
func (c *Connection) LastValue(actor *catalog.Actor) (int64, error) {
	c.drawnMutex.Lock()
	defer c.drawnMutex.Unlock()
	sequence, exists := actor.Catalog.ByOID(c.lastDrawn)
	if !exists {
		return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
	}
	return c.drawn[c.lastDrawn], actor.CheckTable(sequence, catalog.MayUse|catalog.MaySelect)
}

// DiscardSequences forgets the values that the session has been given.
func (c *Connection) DiscardSequences() {
	c.drawnMutex.Lock()
	defer c.drawnMutex.Unlock()
	clear(c.drawn)
	c.lastDrawn = 0
}
