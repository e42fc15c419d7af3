package builtin

import (
	"slices"
	"strconv"
	"strings"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// An aclitem is held as it is written: grantee=privileges/grantor. A privilege is a
// letter, followed by * if it may be granted on. PUBLIC is the empty grantee.

// privilegeLetters and privilegeNames list the privileges in the order of an aclitem.
const privilegeLetters = "arwdDxtXUCTcsAm"

var privilegeNames = []string{
	"INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER", "EXECUTE", "USAGE", "CREATE", "TEMPORARY", "CONNECT",
	"SET", "ALTER SYSTEM", "MAINTAIN",
}

// privilegeLetter is empty for an unknown name.
func privilegeLetter(name string) string {
	if name == "TEMP" {
		return "T"
	}
	if i := slices.Index(privilegeNames, name); i >= 0 {
		return privilegeLetters[i : i+1]
	}
	return ""
}

// defaultPrivileges has those of PUBLIC and of the owner, by the letter of a class of objects.
var defaultPrivileges = map[string][2]string{
	"c": {}, "r": {"", "arwdDxtm"}, "s": {"", "rwU"}, "d": {"Tc", "CTc"}, "f": {"X", "X"}, "l": {"U", "U"}, "L": {"", "rw"},
	"n": {"", "UC"}, "p": {"", "sA"}, "t": {"", "C"}, "F": {"", "U"}, "S": {"", "U"}, "T": {"U", "U"},
}

func aclFunctions() []*Func {
	acl, _ := types.ArrayOf(types.ACLItem)
	grant := types.RecordOf([]types.Field{
		{Name: "grantor", Type: types.OID}, {Name: "grantee", Type: types.OID},
		{Name: "privilege_type", Type: types.Text}, {Name: "is_grantable", Type: types.Bool},
	})
	return []*Func{
		func2("acldefault", types.Char, types.OID, acl, defaultACL),
		stable(setFunc("aclexplode", grant, explodeACL, acl)),
		{Name: "makeaclitem", Args: []types.Type{types.OID, types.OID, types.Text, types.Bool}, Result: types.ACLItem, Kernel: liftRows(makeACLItem)},
	}
}

func aclItem(ctx *Context, grantee, grantor int64, letters string) string {
	role := func(oid int64) string {
		if name, ok := ctx.Env.Names.Name(types.RoleObject, uint32(oid)); ok {
			return name
		}
		return strconv.FormatInt(oid, 10)
	}
	if grantee == 0 {
		return "=" + letters + "/" + role(grantor)
	}
	return role(grantee) + "=" + letters + "/" + role(grantor)
}

func defaultACL(ctx *Context, class, owner int64) (string, error) {
	privileges, known := defaultPrivileges[string(rune(class))]
	if !known {
		return "", pgerr.New(pgerr.InternalError, "unrecognized object type abbreviation: %c", class)
	}
	items := types.NewVector(types.ACLItem)
	for i, grantee := range []int64{0, owner} {
		if privileges[i] != "" {
			items.Texts = append(items.Texts, aclItem(ctx, grantee, owner, privileges[i]))
		}
	}
	return types.EncodeArray(items, len(items.Texts)), nil
}

func makeACLItem(ctx *Context, args []*types.Vector, row int) (string, error) {
	asked, err := privilegesAsked(args[2].Text(row), privilegeLetters)
	var letters []rune
	for _, letter := range privilegeLetters {
		if !strings.ContainsRune(asked, letter) {
			continue
		}
		if letters = append(letters, letter); args[3].IsTrue(row) {
			letters = append(letters, '*')
		}
	}
	return aclItem(ctx, args[0].Int(row), args[1].Int(row), string(letters)), err
}

func explodeACL(_ *Context, args []*types.Vector, row int) (nextValue, error) {
	reader, item := types.ReadArray(args[0].Text(row)), types.NewVector(types.ACLItem)
	grants := eachText(nil)
	return func(ctx *Context, out *types.Vector) (bool, error) {
		for {
			if more, _ := grants(ctx, out); more || !reader.NextAlone(item) {
				return more, nil
			}
			if item.IsNull(0) {
				return false, pgerr.New(pgerr.NullValueNotAllowed, "ACL arrays must not contain null values")
			}
			records, err := grantsOf(ctx, item.Text(0))
			if err != nil {
				return false, err
			}
			grants = eachText(records)
		}
	}, nil
}

func grantsOf(ctx *Context, item string) (records []string, err error) {
	grantee, rest, _ := strings.Cut(item, "=")
	letters, grantor, _ := strings.Cut(rest, "/")
	oids := [2]int64{catalog.SuperuserOID, 0}
	for i, name := range []string{grantor, grantee} {
		if name == "" {
			continue
		}
		if oids[i], err = findObject(types.RoleObject)(ctx, name); err != nil {
			return nil, err
		}
	}
	for i, letter := range privilegeLetters {
		if strings.ContainsRune(letters, letter) {
			records = append(records, recordOf(types.ConstantOf(types.OID, oids[0]), types.ConstantOf(types.OID, oids[1]),
				textValue(privilegeNames[i]), boolConstant(strings.Contains(letters, string(letter)+"*"))))
		}
	}
	return records, nil
}
