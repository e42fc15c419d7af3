package session

import (
	"cairn/catalog/store"
	"cairn/compat/pgcatalog"
)

var usageSettings = []*setting{
	{name: pgcatalog.ReadRateSetting, initial: "2", about: "The credits for a million rows that queries read.", read: readCost},
	{
		name: pgcatalog.ProcessedRateSetting, initial: "400", read: readCost,
		about: "The credits for a million rows that builds and refreshes process.",
	},
}

// Usage implements pgcatalog.Server.
func (v serverView) Usage() ([]store.Usage, error) {
	return v.s.engine.usage.Read(v.s.conn.DatabaseOID())
}

// saveUsage lets the engine close even where it can write no more.
func (e *Engine) saveUsage() {
	if e.db.IsReplica() {
		return
	}
	if err := e.usage.Save(); err != nil {
		e.logger.Warn("could not save usage", "error", err)
	}
}
