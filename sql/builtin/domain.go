package builtin

import (
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// CheckDomain yields its first argument, and fails if the second is false. The
// rest are constants: the schema and name of a domain, and the name of the
// constraint that was tested, which is empty for NOT NULL.
var CheckDomain = &Func{
	Name: "check_domain", Args: []types.Type{types.AnyElement, types.Bool, types.Text, types.Text, types.Text},
	Result: types.AnyElement, Kernel: checkDomain,
}

func checkDomain(_ *Context, args []*types.Vector, rows int, out *types.Vector) error {
	for row := range rows {
		if holds := args[1]; holds.IsNull(row) || holds.Int(row) != 0 {
			continue
		}
		domain, constraint := args[3].Text(row), args[4].Text(row)
		err := pgerr.New(pgerr.CheckViolation, `value for domain %s violates check constraint "%s"`, domain, constraint)
		if constraint == "" {
			err = pgerr.New(pgerr.NotNullViolation, "domain %s does not allow null values", domain)
		}
		err.Schema, err.Constraint = args[2].Text(row), constraint
		return err
	}
	out.AppendRows(args[0], types.AllRows(rows))
	return nil
}
