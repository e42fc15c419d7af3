package session

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"cairn/catalog"
	"cairn/compat/pgcatalog"
	"cairn/sql/builtin"
	"cairn/sql/calendar"
	"cairn/sql/sqltext"
	"cairn/sql/types"
	"cairn/storage/txn"
)

// serverView is the pgcatalog.Server of a session.
type serverView struct{ s *Session }

// Read implements pgcatalog.Server.
func (v serverView) Read(read func(*txn.View) error) error {
	v.s.callLock.Lock()
	defer v.s.callLock.Unlock()
	view := v.s.txn.Newest()
	defer view.Release()
	return read(view)
}

// Definitions implements pgcatalog.Server.
func (v serverView) Definitions(c *catalog.Catalog) builtin.Definitions {
	v.s.callLock.Lock()
	defer v.s.callLock.Unlock()
	return sqltext.New(v.s.bindEnv(c))
}

// Sessions implements pgcatalog.Server.
func (v serverView) Sessions() (all []pgcatalog.Activity) {
	e := v.s.engine
	e.mu.Lock()
	sessions := slices.Collect(maps.Values(e.sessions))
	e.mu.Unlock()
	for _, s := range sessions {
		if report, connected := s.report(); connected {
			all = append(all, report)
		}
	}
	slices.SortFunc(all, func(a, b pgcatalog.Activity) int { return cmp.Compare(a.PID, b.PID) })
	return all
}

// Locks implements pgcatalog.Server.
func (v serverView) Locks() []txn.Lock { return v.s.engine.db.Locks() }

// unlistedSettings are not in PostgreSQL's pg_settings either.
var unlistedSettings = []string{"default_with_oids", "is_superuser", "role", "session_authorization"}

// Settings implements pgcatalog.Server.
func (v serverView) Settings() (all []pgcatalog.Setting) {
	v.s.callLock.Lock()
	defer v.s.callLock.Unlock()
	for _, def := range settingList {
		if slices.Contains(unlistedSettings, def.name) {
			continue
		}
		value, reset, initial := v.s.valueOf(def), v.s.settings.initial.get(def), def.initial
		if def.live != nil {
			reset, initial = value, value
		}
		all = append(all, def.describe(value, reset, initial))
	}
	return all
}

func (def *setting) describe(value, reset, initial string) pgcatalog.Setting {
	if def.unit != "" {
		scale := map[string]quantity{"ms": milliseconds, "kB": kilobytes}[def.unit]
		for _, text := range []*string{&value, &reset, &initial} {
			*text = strconv.FormatInt(scale.of(*text), 10)
		}
	}
	described := pgcatalog.Setting{
		Name: def.name, About: def.about, Unit: def.unit, Value: value, Reset: reset, Initial: initial, Type: "string", Changeable: def.reader() != nil,
		Choices: def.choices,
	}
	if def.choices != nil {
		described.Type = "enum"
	} else if _, err := strconv.Atoi(initial); err == nil {
		described.Type = "integer"
	} else if initial == on || initial == off {
		described.Type = "bool"
	}
	described.Type = cmp.Or(def.valueType, described.Type)
	return described
}

// Statements implements pgcatalog.Server.
func (v serverView) Statements() (all []pgcatalog.Statement) {
	for _, name := range slices.Sorted(maps.Keys(v.s.prepared)) {
		p := v.s.prepared[name]
		described := pgcatalog.Statement{Name: name, Text: p.text, Prepared: p.storedAt, Params: p.compiled.params, FromSQL: p.parsed != nil}
		if results := p.compiled.results; results != nil {
			described.Results = make([]types.Type, len(results))
			for i := range results {
				described.Results[i] = results[i].Type
			}
		}
		all = append(all, described)
	}
	return all
}

// Cursors implements pgcatalog.Server.
func (v serverView) Cursors() (all []pgcatalog.Cursor) {
	for _, name := range slices.Sorted(maps.Keys(v.s.portals)) {
		if p := v.s.portals[name]; name != "" {
			all = append(all, pgcatalog.Cursor{
				Name: name, Text: p.source.text, Holds: p.holds, Scrolls: p.scrolls, Created: calendar.TimeOf(p.created),
				Binary: slices.Equal(p.formats, Formats{BinaryFormat}),
			})
		}
	}
	return all
}
