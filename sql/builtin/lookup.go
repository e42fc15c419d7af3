package builtin

import "cairn/sql/types"

var (
	// LongID gives text that is compared with a lookup the spelling that a lookup has.
	LongID = func1("long_id", types.Text, types.Text, pure1(types.LongID))
	// LongIDs does so for each element of an array.
	LongIDs = eachElement(LongID)
	// ShortID is the other text that LongID turns into its argument, if there is one, and
	// otherwise that argument.
	ShortID = func1("short_id", types.Text, types.Text, pure1(func(id string) string {
		if short := id[:min(len(id), types.ShortIDLength)]; types.LongID(short) == id {
			return short
		}
		return id
	}))

	toLookup = &Func{Name: types.Lookup.Name, Args: []types.Type{types.Any}, Result: types.Any, Kernel: readLookups}
)

// readLookups takes a value of any type by its text form.
func readLookups(ctx *Context, args []*types.Vector, rows int, out *types.Vector) error {
	for row := range rows {
		if args[0].IsNull(row) {
			out.AppendNull()
			continue
		}
		text, err := ctx.textForm(args[0], row)
		if err != nil {
			return err
		}
		if err := types.Lookup.ParseText(ctx.Env, text, out); err != nil {
			return err
		}
	}
	return nil
}
