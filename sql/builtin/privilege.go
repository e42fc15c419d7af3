package builtin

import (
	"slices"
	"strings"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// standing is what a role may do to an object, and what it may grant on it.
type standing struct{ held, options catalog.Privileges }

// standingOn finds the object that args name. It fails for a name that nothing has. For
// an OID, it may give errNull.
type standingOn func(ctx *Context, actor *catalog.Actor, args []*types.Vector, row int) (standing, error)

func privilegeFunctions() (functions []*Func) {
	for name, test := range map[string]privilegeTest{
		"table":                holds(catalog.RelationClass, onTable),
		"any_column":           holds(catalog.ColumnClass, onAnyColumn),
		"sequence":             holds(catalog.SequenceClass, onSequence),
		"schema":               holds(catalog.SchemaClass, onSchema),
		"function":             holds(catalog.FunctionClass, onFunction),
		"type":                 holds(catalog.TypeClass, onType),
		"database":             holds(catalog.DatabaseClass, onDatabase),
		"server":               holds(catalog.ServerClass, onServer),
		"language":             holds(catalog.LanguageClass, onBuiltin(catalog.LanguageClass, "internal", "c", "sql")),
		"tablespace":           holds(catalog.TablespaceClass, onBuiltin(catalog.TablespaceClass, "pg_default", "pg_global")),
		"foreign_data_wrapper": holds(catalog.WrapperClass, onWrapper),
	} {
		for _, object := range []types.Type{types.Text, types.OID} {
			functions = append(functions, forEachRole("has_"+name+"_privilege", test, object, types.Text)...)
		}
	}
	slices.SortStableFunc(functions, func(a, b *Func) int { return strings.Compare(a.Name, b.Name) })
	for _, table := range []types.Type{types.Text, types.OID} {
		for _, column := range []types.Type{types.Text, types.Int2} {
			functions = append(functions, forEachRole("has_column_privilege", holds(catalog.ColumnClass, onColumn), table, column, types.Text)...)
		}
		functions = append(functions, stable(&Func{Name: "row_security_active", Args: []types.Type{table}, Result: types.Bool, Kernel: liftRows(rowSecurityActive)}))
	}
	return slices.Concat(functions,
		forEachRole("has_parameter_privilege", holds(catalog.ParameterClass, onBuiltin(catalog.ParameterClass)), types.Text, types.Text),
		forEachRole("pg_has_role", hasRole, types.Name, types.Text), forEachRole("pg_has_role", hasRole, types.OID, types.Text))
}

type privilegeTest func(ctx *Context, actor *catalog.Actor, args []*types.Vector, row int) (bool, error)

// actorOf returns the session's current role.
func actorOf(ctx *Context) (*catalog.Actor, error) {
	current, err := ctx.Session.Catalog()
	if err != nil {
		return nil, err
	}
	return current.As(ctx.Session.Role()), nil
}

// forEachRole declares a test of the session's role, and of one given first by name or OID.
func forEachRole(name string, test privilegeTest, args ...types.Type) (functions []*Func) {
	kernel := liftRows(func(ctx *Context, given []*types.Vector, row int) (int64, error) {
		actor, err := actorOf(ctx)
		if err == nil && len(given) > len(args) {
			actor, err = roleArgument(actor.Catalog, given[0], row, name != "pg_has_role")
		}
		if err != nil {
			return 0, err
		}
		passes, err := test(ctx, actor, given[len(given)-len(args):], row)
		return types.Truth(passes), err
	})
	for _, role := range [][]types.Type{nil, {types.Name}, {types.OID}} {
		functions = append(functions, &Func{Name: name, Args: slices.Concat(role, args), Result: types.Bool, Volatility: Stable, Kernel: kernel})
	}
	return functions
}

func roleArgument(current *catalog.Catalog, role *types.Vector, row int, allowPublic bool) (*catalog.Actor, error) {
	if !isNamed(role) {
		if oid := uint32(role.Int(row)); current.RoleByOID(oid) != nil {
			return current.As(oid), nil
		}
		return current.As(catalog.Public), nil
	}
	if allowPublic && role.Text(row) == "public" {
		return current.As(catalog.Public), nil
	}
	if named := current.RoleNamed(role.Text(row)); named != nil {
		return current.As(named.OID), nil
	}
	return nil, catalog.MissingRole(role.Text(row))
}

// holds tests for any of the privileges that the last argument lists.
func holds(class catalog.Class, find standingOn) privilegeTest {
	return func(ctx *Context, actor *catalog.Actor, args []*types.Vector, row int) (bool, error) {
		has, err := find(ctx, actor, args, row)
		asked, badList := privilegesAsked(args[len(args)-1].Text(row), class.Rules().All)
		if err == nil || badList != nil && !isNamed(args[0]) {
			err = badList
		}
		return has.held&asked.held != 0 || has.options&asked.options != 0, err
	}
}

func isNamed(object *types.Vector) bool { return object.Type.Rep == types.RepText }

func privilegesAsked(list string, allowed catalog.Privileges) (asked standing, err error) {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		name, withOption := strings.CutSuffix(strings.ToUpper(item), " WITH GRANT OPTION")
		switch privilege := catalog.PrivilegeNamed(name); {
		case privilege&allowed == 0:
			return asked, errPrivilegeType(item)
		case withOption:
			asked.options |= privilege
		default:
			asked.held |= privilege
		}
	}
	return asked, nil
}

func errPrivilegeType(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, name)
}

func hasRole(_ *Context, actor *catalog.Actor, args []*types.Vector, row int) (passes bool, err error) {
	role, err := roleArgument(actor.Catalog, args[0], row, false)
	if err != nil {
		return false, err
	}
	tests := map[string]func(uint32) bool{"USAGE": actor.ActsAs, "MEMBER": actor.IsMember, "SET": actor.MayBecome}
	for item := range strings.SplitSeq(args[1].Text(row), ",") {
		written := strings.ToUpper(strings.TrimSpace(item))
		name := strings.TrimSuffix(strings.TrimSuffix(written, " WITH ADMIN OPTION"), " WITH GRANT OPTION")
		switch test := tests[name]; {
		case test == nil:
			return false, errPrivilegeType(strings.TrimSpace(item))
		case name != written:
			passes = passes || actor.IsAdmin(role.OID)
		default:
			passes = passes || test(role.OID)
		}
	}
	return passes, nil
}

// rowSecurityActive is false of every table, since none has policies.
func rowSecurityActive(ctx *Context, args []*types.Vector, row int) (int64, error) {
	_, err := objectArgument(ctx, types.RelationObject, args[0], row)
	return types.Truth(false), err
}
