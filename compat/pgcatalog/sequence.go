package pgcatalog

import (
	"slices"
	"strconv"

	"cairn/catalog"
	"cairn/sql/types"
)

type sequence = *catalog.Table

func sequences(c *catalog.Catalog) []sequence { return tablesOf(sequenceKind)(c) }

func sequenceType(s sequence) types.Type {
	return choose(s.Sequence.Bytes == types.Int2.Size, types.Int2, choose(s.Sequence.Bytes == types.Int4.Size, types.Int4, types.Int8))
}

func isIdentitySequence(c *catalog.Catalog, s sequence) bool {
	owner, ok := c.ByOID(s.Sequence.OwnerTable)
	return ok && slices.ContainsFunc(owner.Columns, func(column catalog.Column) bool { return column.IdentitySequence() == s.OID })
}

// counterColumns names the columns of the start, the increment, the least and the
// greatest value. They are NULL in a row that has no sequence.
func counterColumns[R, V any](get func(R) sequence, convert func(int64) V, names ...string) (columns []column[R]) {
	for i, name := range names {
		columns = append(columns, of(name, func(row R) (none V) {
			s := get(row)
			if s == nil {
				return none
			}
			return convert([...]int64{s.Sequence.Start, s.Sequence.Increment, s.Sequence.Min, s.Sequence.Max}[i])
		}))
	}
	return columns
}

func numberText(n int64) string { return strconv.FormatInt(n, 10) }

func sequenceRelations() relations {
	cache, cycles := func(s sequence) int64 { return s.Sequence.Cache }, func(s sequence) bool { return s.Sequence.Cycle }
	typeOID := func(s sequence) uint32 { return sequenceType(s).OID }
	return relations{
		"pg_sequence": view[sequence]{rows: sequences, columns: append(
			counterColumns(itself[sequence], itself[int64], "seqstart", "seqincrement", "seqmin", "seqmax"),
			of("seqrelid", func(s sequence) uint32 { return s.OID }), of("seqtypid", typeOID), of("seqcache", cache), of("seqcycle", cycles),
		)},
		"pg_sequences": view[sequence]{rows: sequences, columns: append(
			counterColumns(itself[sequence], itself[int64], "start_value", "increment_by", "min_value", "max_value"),
			of("schemaname", func(s sequence) string { return s.Schema }), of("sequencename", func(s sequence) string { return s.Name }),
			roleName("sequenceowner", func(s sequence) uint32 { return s.Owner }),
			of("data_type", typeOID), of("cache_size", cache), of("cycle", cycles),
			live("last_value", func(r *Reader, s sequence) (optional, error) {
				value, called, err := r.Context.Session.SequencePosition(s.OID)
				return optional{value, called && r.Actor.OnTable(s)&(catalog.MaySelect|catalog.MayUse) != 0}, err
			}),
		)},
		"information_schema.sequences": view[sequence]{
			rows: func(c *catalog.Catalog) []sequence {
				return keep(sequences(c), func(s sequence) bool { return !isIdentitySequence(c, s) })
			},
			shows: usesTable,
			fixed: fixed{"numeric_precision_radix": "2", "numeric_scale": "0"},
			columns: append(
				slices.Concat(
					tableName("sequence", itself[sequence]),
					counterColumns(itself[sequence], numberText, "start_value", "increment", "minimum_value", "maximum_value"),
				),
				of("data_type", func(s sequence) string { return sequenceType(s).SQLName }),
				of("numeric_precision", func(s sequence) int16 { return 8 * s.Sequence.Bytes }),
				of("cycle_option", func(s sequence) string { return yesOrNo(cycles(s)) }),
			),
		},
	}
}
