package pgcatalog

import (
	"time"

	"cairn/sql/calendar"
	"cairn/sql/types"
)

func pgSettings() source {
	return view[Setting]{
		live: func(r *Reader) ([]Setting, error) { return r.Server.Settings(), nil }, fixed: fixed{"pending_restart": "f"},
		columns: []column[Setting]{
			of("name", func(s Setting) string { return s.Name }),
			of("setting", func(s Setting) verbatim { return verbatim(s.Value) }),
			of("unit", func(s Setting) string { return s.Unit }),
			of("category", func(s Setting) string { return choose(s.Changeable, "Client Connection Defaults", "Preset Options") }),
			of("short_desc", func(s Setting) string { return s.About }),
			of("context", func(s Setting) string { return choose(s.Changeable, "user", "internal") }),
			of("vartype", func(s Setting) string { return s.Type }),
			of("source", func(s Setting) string {
				return choose(s.Value != s.Reset, "session", choose(s.Value != s.Initial, "client", "default"))
			}),
			of("enumvals", func(s Setting) []string { return s.Choices }),
			of("boot_val", func(s Setting) verbatim { return verbatim(s.Initial) }),
			of("reset_val", func(s Setting) verbatim { return verbatim(s.Reset) }),
		},
	}
}

// typeOIDs is nil only for a nil list.
func typeOIDs(list []types.Type) []int64 {
	return append(when(list != nil, []int64{}), each(list, func(t types.Type) int64 { return int64(t.OID) })...)
}

// zoneNow is a time zone as it is at the start of the transaction.
type zoneNow struct {
	name string
	now  int64
}

func (z zoneNow) zone() *calendar.Zone {
	zone, ok := calendar.FindZone(z.name)
	return choose(ok, zone, calendar.UTC)
}

func pgTimezoneNames() source {
	return view[zoneNow]{
		live: func(r *Reader) ([]zoneNow, error) {
			return each(calendar.ZoneNames(), func(name string) zoneNow { return zoneNow{name, r.Context.TransactionStart} }), nil
		},
		columns: []column[zoneNow]{
			of("name", func(z zoneNow) string { return z.name }),
			of("abbrev", func(z zoneNow) string { return z.zone().Abbreviation(z.now) }),
			of("utc_offset", func(z zoneNow) time.Duration { return time.Duration(z.zone().Offset(z.now)) * time.Microsecond }),
			of("is_dst", func(z zoneNow) bool {
				location, err := time.LoadLocation(z.name)
				return err == nil && calendar.TimeOf(z.now).In(location).IsDST()
			}),
		},
	}
}

func sessionRelations() relations {
	return relations{
		"pg_settings": pgSettings(), "pg_timezone_names": pgTimezoneNames(),
		"pg_prepared_statements": view[Statement]{
			live: func(r *Reader) ([]Statement, error) { return r.Server.Statements(), nil },
			columns: []column[Statement]{
				of("name", func(s Statement) string { return s.Name }),
				of("statement", func(s Statement) verbatim { return verbatim(s.Text) }),
				of("prepare_time", func(s Statement) time.Time { return s.Prepared }),
				of("parameter_types", func(s Statement) []int64 { return append([]int64{}, typeOIDs(s.Params)...) }),
				of("result_types", func(s Statement) []int64 { return typeOIDs(s.Results) }),
				of("from_sql", func(s Statement) bool { return s.FromSQL }),
			},
		},
		"pg_cursors": view[Cursor]{
			live: func(r *Reader) ([]Cursor, error) { return r.Server.Cursors(), nil },
			columns: []column[Cursor]{
				of("name", func(c Cursor) string { return c.Name }),
				of("statement", func(c Cursor) verbatim { return verbatim(c.Text) }),
				of("is_holdable", func(c Cursor) bool { return c.Holds }),
				of("is_binary", func(c Cursor) bool { return c.Binary }),
				of("is_scrollable", func(c Cursor) bool { return c.Scrolls }),
				of("creation_time", func(c Cursor) time.Time { return c.Created }),
			},
		},
	}
}
