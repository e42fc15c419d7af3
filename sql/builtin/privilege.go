package builtin

import (
	"slices"
	"strings"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// privilegeClass is a class of objects that has_*_privilege asks about.
type privilegeClass struct {
	function string
	// privileges has the letters of those that such an object has, and public of those
	// that every role has on it.
	privileges, public string
	// find fails for a name that nothing has. For an OID, it may give errNull.
	find func(ctx *Context, object *types.Vector, row int) (oid uint32, err error)
}

func privilegeFunctions() (functions []*Func) {
	for _, class := range []privilegeClass{
		{"has_table_privilege", "arwdDxtm", "", relationArgument},
		{"has_any_column_privilege", "arwx", "", relationArgument},
		{"has_sequence_privilege", "rwU", "", sequenceArgument},
		{"has_schema_privilege", "UC", "", argumentOf(types.SchemaObject)},
		{"has_function_privilege", "X", "X", argumentOf(types.SignatureObject)},
		{"has_type_privilege", "U", "U", argumentOf(types.TypeObject)},
		{"has_database_privilege", "CTc", "Tc", databaseArgument},
		{"has_language_privilege", "U", "U", oneOfNames("language", "internal", "c", "sql")},
		{"has_tablespace_privilege", "C", "", oneOfNames("tablespace", "pg_default", "pg_global")},
		{"has_server_privilege", "U", "", serverArgument},
		{"has_foreign_data_wrapper_privilege", "U", "", wrapperArgument},
	} {
		for _, object := range []types.Type{types.Text, types.OID} {
			functions = append(functions, forEachRole(class.function, class.holds, object, types.Text)...)
		}
	}
	for _, table := range []types.Type{types.Text, types.OID} {
		for _, column := range []types.Type{types.Text, types.Int2} {
			functions = append(functions, forEachRole("has_column_privilege", hasColumnPrivilege, table, column, types.Text)...)
		}
		functions = append(functions, stable(&Func{Name: "row_security_active", Args: []types.Type{table}, Result: types.Bool, Kernel: liftRows(rowSecurityActive)}))
	}
	return slices.Concat(functions, forEachRole("has_parameter_privilege", hasParameterPrivilege, types.Text, types.Text),
		forEachRole("pg_has_role", hasRole, types.Name, types.Text), forEachRole("pg_has_role", hasRole, types.OID, types.Text))
}

// privilegeTest answers for a role that is the superuser, or else for one with no grants.
type privilegeTest func(ctx *Context, superuser bool, args []*types.Vector, row int) (bool, error)

// forEachRole declares a test of the session's role, and of one given first by name or OID.
func forEachRole(name string, test privilegeTest, args ...types.Type) (functions []*Func) {
	kernel := liftRows(func(ctx *Context, given []*types.Vector, row int) (int64, error) {
		role := uint32(catalog.SuperuserOID)
		if len(given) > len(args) {
			var err error
			if role, err = roleArgument(ctx, given[0], row, name != "pg_has_role"); err != nil {
				return 0, err
			}
		}
		holds, err := test(ctx, role == catalog.SuperuserOID, given[len(given)-len(args):], row)
		return types.Truth(holds), err
	})
	for _, role := range [][]types.Type{nil, {types.Name}, {types.OID}} {
		functions = append(functions, &Func{Name: name, Args: slices.Concat(role, args), Result: types.Bool, Volatility: Stable, Kernel: kernel})
	}
	return functions
}

func roleArgument(ctx *Context, role *types.Vector, row int, allowPublic bool) (uint32, error) {
	if allowPublic && role.Type.Is(types.Name) && role.Text(row) == "public" {
		return 0, nil
	}
	return objectArgument(ctx, types.RoleObject, role, row)
}

func (class privilegeClass) holds(ctx *Context, superuser bool, args []*types.Vector, row int) (bool, error) {
	oid, err := class.find(ctx, args[0], row)
	asked, badList := privilegesAsked(args[len(args)-1].Text(row), class.privileges)
	if err == nil || badList != nil && !isNamed(args[0]) {
		err = badList
	}
	public := class.public
	if oid != 0 && oid < types.FirstUserOID {
		public += "rU" // anyone may read the system relations, and look in a new database's schemas
	}
	return superuser || strings.ContainsAny(asked, public), err
}

func isNamed(object *types.Vector) bool { return object.Type.Rep == types.RepText }

// privilegesAsked reads a list of privileges as their letters. It leaves out those
// that ask for the grant option, which only an owner has.
func privilegesAsked(list, allowed string) (letters string, err error) {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		name, withOption := strings.CutSuffix(strings.ToUpper(item), " WITH GRANT OPTION")
		letter := privilegeLetter(name)
		if letter == "" || !strings.Contains(allowed, letter) {
			return "", errPrivilegeType(item)
		}
		if !withOption {
			letters += letter
		}
	}
	return letters, nil
}

func errPrivilegeType(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, name)
}

func argumentOf(kind types.ObjectKind) func(*Context, *types.Vector, int) (uint32, error) {
	return func(ctx *Context, object *types.Vector, row int) (uint32, error) {
		return objectArgument(ctx, kind, object, row)
	}
}

func relationArgument(ctx *Context, object *types.Vector, row int) (uint32, error) {
	oid, err := objectArgument(ctx, types.RelationObject, object, row)
	if _, exists := ctx.Env.Names.Name(types.RelationObject, oid); err == nil && !exists {
		return 0, errNull
	}
	return oid, err
}

// tableArgument returns nil for a relation that is an index.
func tableArgument(ctx *Context, object *types.Vector, row int) (oid uint32, table *catalog.Table, err error) {
	if oid, err = relationArgument(ctx, object, row); err != nil {
		return 0, nil, err
	}
	current, err := ctx.Session.Catalog()
	if err == nil {
		table, _ = current.ByOID(oid)
	}
	return oid, table, err
}

func sequenceArgument(ctx *Context, object *types.Vector, row int) (uint32, error) {
	oid, table, err := tableArgument(ctx, object, row)
	if err == nil && (table == nil || table.Sequence == nil) {
		name, _ := ctx.Env.Names.Name(types.RelationObject, oid)
		return 0, pgerr.New(pgerr.WrongObjectType, `"%s" is not a sequence`, name)
	}
	return oid, err
}

// checkNamed fails if an object is given by a name that does not exist.
func checkNamed(class string, object *types.Vector, row int, exists func(name string) bool) error {
	if isNamed(object) && !exists(object.Text(row)) {
		return pgerr.New(pgerr.UndefinedObject, `%s "%s" does not exist`, class, object.Text(row))
	}
	return nil
}

func oneOfNames(class string, names ...string) func(*Context, *types.Vector, int) (uint32, error) {
	return func(_ *Context, object *types.Vector, row int) (uint32, error) {
		return 0, checkNamed(class, object, row, func(name string) bool { return slices.Contains(names, name) })
	}
}

func serverArgument(ctx *Context, object *types.Vector, row int) (uint32, error) {
	current, err := ctx.Session.Catalog()
	if err != nil {
		return 0, err
	}
	return 0, checkNamed("server", object, row, func(name string) bool { return current.ServerNamed(name) != nil })
}

func wrapperArgument(ctx *Context, object *types.Vector, row int) (uint32, error) {
	current, err := ctx.Session.Catalog()
	if err != nil {
		return 0, err
	}
	installed := func(name string) bool { return name == catalog.PostgresWrapper && current.Extension() != nil }
	return 0, checkNamed("foreign-data wrapper", object, row, installed)
}

func databaseArgument(ctx *Context, object *types.Vector, row int) (uint32, error) {
	if !isNamed(object) {
		return 0, nil
	}
	_, err := findDatabase(ctx, object, row)
	return 0, err
}

func hasColumnPrivilege(ctx *Context, superuser bool, args []*types.Vector, row int) (bool, error) {
	_, table, err := tableArgument(ctx, args[0], row)
	switch column := args[1]; {
	case err != nil:
		return false, err
	case table == nil || !isNamed(column) && (column.Int(row) == 0 || column.Int(row) > 0 && table.Position(uint16(column.Int(row))) < 0):
		return false, errNull
	case isNamed(column):
		if _, found := table.ColumnNamed(column.Text(row)); !found {
			return false, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, column.Text(row), table.Name)
		}
	}
	return privilegeClass{privileges: "arwx", find: relationArgument}.holds(ctx, superuser, args, row)
}

func hasParameterPrivilege(_ *Context, superuser bool, args []*types.Vector, row int) (bool, error) {
	_, err := privilegesAsked(args[1].Text(row), "sA")
	return superuser, err
}

func hasRole(ctx *Context, superuser bool, args []*types.Vector, row int) (bool, error) {
	if _, err := roleArgument(ctx, args[0], row, false); err != nil {
		return false, err
	}
	for item := range strings.SplitSeq(args[1].Text(row), ",") {
		name := strings.ToUpper(strings.TrimSpace(item))
		name = strings.TrimSuffix(strings.TrimSuffix(name, " WITH ADMIN OPTION"), " WITH GRANT OPTION")
		if name != "USAGE" && name != "MEMBER" && name != "SET" {
			return false, errPrivilegeType(strings.TrimSpace(item))
		}
	}
	return superuser, nil
}

// rowSecurityActive is false of every table, since none has policies.
func rowSecurityActive(ctx *Context, args []*types.Vector, row int) (int64, error) {
	_, err := objectArgument(ctx, types.RelationObject, args[0], row)
	return types.Truth(false), err
}
