// Package usage counts the rows that are read and processed, for cairn.usage.
//
// Each session counts in a Meter of its own, once a batch, so that queries share no
// memory for it. The Ledger gathers the meters when it is read or saved.
package usage

import (
	"sync"

	"cairn/catalog"
	"cairn/catalog/store"
)

// Meter is a session's counts since the ledger last gathered them.
type Meter struct {
	ledger   *Ledger
	database uint32
	role     string

	mu      sync.Mutex
	tallies map[subject]*tally
	// latest spares a repeated query the map.
	latest *tally
}

type subject struct {
	day   int64
	table *catalog.Table
}

type tally struct {
	subject
	read, processed int64
}

// Account says what a statement's scans count as. The zero value counts nothing.
type Account struct {
	Meter *Meter
	// Processing is set for a build, a refresh or another change of the schema.
	Processing bool
	// Product, if set, is the object that is being made. The rows count for it, and not
	// for those that they come from.
	Product *catalog.Table
}

// Count counts rows that were read from a table. Any goroutine may call it.
func (a *Account) Count(table *catalog.Table, rows int64) {
	m := a.Meter
	if m == nil {
		return
	}
	if a.Product != nil {
		table = a.Product
	}
	about := subject{m.ledger.today.Load(), table}
	m.mu.Lock()
	if m.latest == nil || m.latest.subject != about {
		m.turnTo(about)
	}
	if a.Processing {
		m.latest.processed += rows
	} else {
		m.latest.read += rows
	}
	m.mu.Unlock()
}

func (m *Meter) turnTo(about subject) {
	if m.latest = m.tallies[about]; m.latest == nil {
		m.latest = &tally{subject: about}
		m.tallies[about] = m.latest
	}
}

// emptyInto moves the counts to a set. Temporary objects are nobody else's concern.
func (m *Meter) emptyInto(set store.UsageSet) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for about, counted := range m.tallies {
		if !about.table.IsTemporary() {
			key := store.UsageKey{Database: m.database, Day: dayText(about.day), Role: m.role, Schema: about.table.Schema, Object: about.table.Name}
			set.Add(store.Usage{UsageKey: key, Read: counted.read, Processed: counted.processed})
		}
	}
	clear(m.tallies)
	m.latest = nil
}

// Close hands the last counts to the ledger.
func (m *Meter) Close() {
	m.ledger.mu.Lock()
	defer m.ledger.mu.Unlock()
	m.emptyInto(m.ledger.unsaved)
	delete(m.ledger.meters, m)
}
