package pgcatalog

import (
	"time"

	"github.com/shopspring/decimal"

	"cairn/catalog/store"
	"cairn/sql/types"
)

// The settings that price a million rows in cairn.usage.
const (
	ReadRateSetting      = "cairn.credits_per_million_read"
	ProcessedRateSetting = "cairn.credits_per_million_processed"
)

func usageRelations() relations {
	return relations{"cairn.usage": view[store.Usage]{
		shows: seesUsage,
		live:  func(r *Reader) ([]store.Usage, error) { return r.Server.Usage() },
		columns: []column[store.Usage]{
			live("day", func(_ *Reader, u store.Usage) (int64, error) {
				midnight, err := time.Parse(time.DateOnly, u.Day)
				return types.TimestampOf(midnight) / (24 * time.Hour).Microseconds(), err
			}),
			of("role_name", func(u store.Usage) string { return u.Role }),
			of("object_name", func(u store.Usage) string { return u.Object }),
			of("rows_read", func(u store.Usage) int64 { return u.Read }),
			of("rows_processed", func(u store.Usage) int64 { return u.Processed }),
			of("bytes_stored", func(u store.Usage) int64 { return u.Bytes }),
			live("credits", credits),
			of("schema_name", func(u store.Usage) string { return u.Schema }),
		},
	}}
}

// credits is exact, and shows at least the millionths that one row may cost.
func credits(r *Reader, u store.Usage) (types.Decimal, error) {
	const million = 6
	sum := decimal.New(0, -million)
	for setting, rows := range map[string]int64{ReadRateSetting: u.Read, ProcessedRateSetting: u.Processed} {
		text, err := r.Context.Session.Setting(setting)
		if err != nil {
			return types.Decimal{}, err
		}
		rate, err := decimal.NewFromString(text)
		if err != nil {
			return types.Decimal{}, err
		}
		sum = sum.Add(rate.Mul(decimal.New(rows, -million)))
	}
	return types.DecimalOfBig(sum.Coefficient(), -sum.Exponent()), nil
}
