package catalog

import (
	"iter"
	"slices"
	"strings"
)

// Privileges is a set of things that a role may do to an object. Its bits are part of
// the storage format.
type Privileges uint16

// The privileges, in the order of an aclitem.
const (
	MayInsert Privileges = 1 << iota
	MaySelect
	MayUpdate
	MayDelete
	MayTruncate
	MayReference
	MayTrigger
	MayExecute
	MayUse
	MayCreate
	MayCreateTemp
	MayConnect
	MaySet
	MayAlterSystem
	MayMaintain

	// AnyPrivilege has them all.
	AnyPrivilege = MayMaintain<<1 - 1
)

const privilegeLetters = "arwdDxtXUCTcsAm"

var privilegeNames = []string{
	"INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER", "EXECUTE", "USAGE", "CREATE", "TEMPORARY", "CONNECT",
	"SET", "ALTER SYSTEM", "MAINTAIN",
}

// PrivilegeNamed reads the name of a privilege in any case. It gives none for an unknown one.
func PrivilegeNamed(name string) Privileges {
	if name = strings.ToUpper(name); name == "TEMP" {
		return MayCreateTemp
	}
	if i := slices.Index(privilegeNames, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// Each yields the members of the set, with their names.
func (p Privileges) Each() iter.Seq2[Privileges, string] {
	return func(yield func(Privileges, string) bool) {
		for i, name := range privilegeNames {
			if p&(1<<i) != 0 && !yield(1<<i, name) {
				return
			}
		}
	}
}

// Class is a class of objects that have privileges. Its value is the letter that
// acldefault takes.
type Class byte

// The classes.
const (
	ColumnClass     Class = 'c'
	RelationClass   Class = 'r'
	SequenceClass   Class = 's'
	DatabaseClass   Class = 'd'
	FunctionClass   Class = 'f'
	LanguageClass   Class = 'l'
	LargeObject     Class = 'L'
	SchemaClass     Class = 'n'
	ParameterClass  Class = 'p'
	TablespaceClass Class = 't'
	WrapperClass    Class = 'F'
	ServerClass     Class = 'S'
	TypeClass       Class = 'T'
)

// ClassRules describes a Class.
type ClassRules struct {
	Noun string
	// All is what can be granted on such an object, and Public what every role has at first.
	All, Public Privileges
}

var classRules = map[Class]ClassRules{
	ColumnClass:     {"column", MayInsert | MaySelect | MayUpdate | MayReference, 0},
	RelationClass:   {"table", MayInsert | MaySelect | MayUpdate | MayDelete | MayTruncate | MayReference | MayTrigger | MayMaintain, 0},
	SequenceClass:   {"sequence", MaySelect | MayUpdate | MayUse, 0},
	DatabaseClass:   {"database", MayCreate | MayCreateTemp | MayConnect, MayCreateTemp | MayConnect},
	FunctionClass:   {"function", MayExecute, MayExecute},
	LanguageClass:   {"language", MayUse, MayUse},
	LargeObject:     {"large object", MaySelect | MayUpdate, 0},
	SchemaClass:     {"schema", MayUse | MayCreate, 0},
	ParameterClass:  {"parameter", MaySet | MayAlterSystem, 0},
	TablespaceClass: {"tablespace", MayCreate, 0},
	WrapperClass:    {"foreign-data wrapper", MayUse, 0},
	ServerClass:     {"foreign server", MayUse, 0},
	TypeClass:       {"type", MayUse, MayUse},
}

// Rules returns the rules of the class, which are zero for an unknown one.
func (c Class) Rules() ClassRules { return classRules[c] }

// InitialACL returns the grants on an object on which nobody has granted or revoked.
func (c Class) InitialACL(owner uint32) ACL {
	rules := c.Rules()
	if c == ColumnClass {
		return ACL{}
	}
	return ACL{}.With(Grant{Grantee: Public, Grantor: owner, Privileges: rules.Public}).
		With(Grant{Grantee: owner, Grantor: owner, Privileges: rules.All})
}

// Class returns the class of the relation's privileges.
func (t *Table) Class() Class {
	if t.Kind == Sequence {
		return SequenceClass
	}
	return RelationClass
}

// ClassNoun is what messages about privileges call the relation.
func (t *Table) ClassNoun() string {
	switch t.Kind {
	case SystemTable:
		return OrdinaryTable.Rules().Noun
	case SystemView:
		return View.Rules().Noun
	default:
		return t.Kind.Form().Rules().Noun
	}
}
