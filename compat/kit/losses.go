package kit

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"cairn/catalog"
)

// checkKeepsData refuses a plan that would lose something that cannot be computed again.
func (p Plan) checkKeepsData(ctx context.Context, tx pgx.Tx) error {
	for _, old := range p.remade {
		// Any other is what its query gives, or soon will be.
		if old.noun == materializedView && slices.Contains(old.options, "refresh=manual") {
			return fmt.Errorf("nothing was changed, because %s has to be made anew and would lose its snapshot; "+
				"drop it first, or apply the kit with --prune", old.name)
		}
	}
	for _, change := range p.conversions {
		if err := change.checkKeepsValues(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// conversion is a field that gets another type.
type conversion struct{ table, column, from, to string }

// checkKeepsValues converts each value and back. It compares them as jsonb, since not
// every type has an equality.
func (c conversion) checkKeepsValues(ctx context.Context, tx pgx.Tx) error {
	var changed int64
	err := tx.QueryRow(ctx, fmt.Sprintf("SELECT count(*) FROM %s WHERE to_jsonb(%s) <> to_jsonb(%[2]s::%s::%s)",
		catalog.QuoteName(c.table), catalog.QuoteName(c.column), c.to, c.from)).Scan(&changed)
	const remedy = "convert it with ALTER TABLE first, or apply the kit with --prune"
	switch {
	case err != nil:
		return fmt.Errorf("nothing was changed, because field %s of %s may not keep its values as %s; %s\n%w", c.column, c.table, c.to, remedy, err)
	case changed > 0:
		return fmt.Errorf("nothing was changed, because type %s would alter %d of the values in field %s of %s; %s", c.to, changed, c.column, c.table, remedy)
	default:
		return nil
	}
}
