package catalog

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
)

// Database describes a database.
type Database struct {
	OID           uint32
	Name, Comment string
	Properties
}

// Properties says who may do what in a database.
type Properties struct {
	Access
	// ConnectionLimit is NoLimit or a count. Closed keeps even superusers out.
	ConnectionLimit int  `json:"connection_limit"`
	Closed          bool `json:"closed,omitzero"`
	// Template lets others than the owner copy the database, and nobody drop it.
	Template bool `json:"template,omitzero"`

	Defaults []DefaultACL `json:"defaults,omitzero"`
	// DroppedHistory has, for each name in the archive of history whose table has been dropped,
	// the role that owned it.
	DroppedHistory map[string]uint32 `json:"dropped_history,omitzero"`
}

// NewProperties returns those of a new database.
func NewProperties(owner uint32) *Properties {
	return &Properties{Access: Access{Owner: owner}, ConnectionLimit: NoLimit}
}

var newServerProperties = NewProperties(SuperuserOID)

// Properties returns those of the catalog's database. The caller must not change them.
func (c *Catalog) Properties() *Properties { return c.objects.Properties }

// IsAsCreated reports whether the database holds just what a new one does.
func (c *Catalog) IsAsCreated() bool {
	return len(c.Tables()) == 0 && len(c.Types()) == 0 && c.Extension() == nil && len(c.Properties().Defaults) == 0 &&
		reflect.DeepEqual(c.Schemas(), BuiltinSchemas())
}

// DefaultACL is the grants that objects of a class start with, when Owner creates them. One
// for all schemas takes the place of the class's InitialACL, and one for a schema adds to that.
type DefaultACL struct {
	OID uint32 `json:"oid"`
	Access
	// Schema is an OID, or 0 for all.
	Schema uint32 `json:"schema,omitzero"`
	Class  Class  `json:"class"`
}

// SaysNothing reports whether objects would start the same without the entry.
func (d DefaultACL) SaysNothing() bool {
	return d.Schema != 0 && len(d.ACL) == 0 || d.Schema == 0 && slices.Equal(d.ACL, d.Class.InitialACL(d.Owner))
}

// DefaultPosition returns the position of an entry of Defaults, or -1.
func (p *Properties) DefaultPosition(owner, schema uint32, class Class) int {
	return slices.IndexFunc(p.Defaults, func(d DefaultACL) bool { return d.Owner == owner && d.Schema == schema && d.Class == class })
}

// NewAccess returns what an object starts with. schema is empty for a schema.
func (c *Catalog) NewAccess(class Class, owner uint32, schema string) Access {
	p, initial := c.Properties(), class.InitialACL(owner)
	acl := initial
	if at := p.DefaultPosition(owner, 0, class); at >= 0 {
		acl = p.Defaults[at].ACL
	}
	if home, ok := c.LookupSchema(schema); ok {
		if at := p.DefaultPosition(owner, home.OID, class); at >= 0 {
			for _, g := range p.Defaults[at].ACL {
				acl = acl.With(g)
			}
		}
	}
	if acl = acl.Sorted(); slices.Equal(acl, initial) {
		acl = nil
	}
	return Access{Owner: owner, ACL: acl}
}

// Sorted returns the grants by grantee and grantor.
func (acl ACL) Sorted() ACL {
	sorted := append(ACL{}, acl...)
	slices.SortFunc(sorted, func(a, b Grant) int {
		return cmp.Or(cmp.Compare(a.Grantee, b.Grantee), cmp.Compare(a.Grantor, b.Grantor))
	})
	return sorted
}

// Holding is an object of a database that a role owns, or on which it has given or been
// given a privilege.
type Holding struct {
	Role uint32
	// Class is that of the object, or DefaultsClass or MappingClass.
	Class Class
	OID   uint32
	// Column is an id, for ColumnClass.
	Column uint16
	Owns   bool
}

// The objects that belong to a role but take no grants.
const (
	DefaultsClass Class = 'D'
	MappingClass  Class = 'M'
)

// Holdings yields all that ties the database's objects to roles.
func (c *Catalog) Holdings() iter.Seq[Holding] {
	return func(yield func(Holding) bool) {
		more := true
		c.eachAccess(func(object Holding, access Access) {
			for _, role := range access.Roles() {
				if object.Role, object.Owns = role, role == access.Owner; more && (!object.Owns || object.Class != ColumnClass) {
					more = yield(object)
				}
			}
		})
	}
}

// DatabaseHoldings lists what ties databases themselves to roles.
func DatabaseHoldings(databases []Database) (holdings []Holding) {
	for _, d := range databases {
		for _, role := range d.Roles() {
			holdings = append(holdings, Holding{Role: role, Class: DatabaseClass, OID: d.OID, Owns: role == d.Owner})
		}
	}
	return holdings
}

// Roles lists the owner and then, once each, the other roles that the grants mention.
func (a Access) Roles() []uint32 {
	roles := []uint32{a.Owner}
	for _, g := range a.ACL {
		for _, role := range []uint32{g.Grantee, g.Grantor} {
			if role != Public && !slices.Contains(roles, role) {
				roles = append(roles, role)
			}
		}
	}
	return roles
}

func (c *Catalog) eachAccess(visit func(Holding, Access)) {
	for _, schema := range c.Schemas() {
		if schema.Name != TempSchema {
			visit(Holding{Class: SchemaClass, OID: schema.OID}, schema.Access)
		}
	}
	for _, t := range c.Types() {
		visit(Holding{Class: TypeClass, OID: t.OID}, t.Access)
	}
	for _, t := range c.Tables() {
		visit(Holding{Class: t.Class(), OID: t.OID}, t.Access)
		for i := range t.Columns {
			if column := &t.Columns[i]; column.ACL != nil {
				visit(Holding{Class: ColumnClass, OID: t.OID, Column: column.ID}, Access{t.Owner, column.ACL})
			}
		}
	}
	for _, server := range c.Servers() {
		visit(Holding{Class: ServerClass, OID: server.OID}, server.Access)
		for _, mapping := range server.Mappings {
			visit(Holding{Class: MappingClass, OID: mapping.OID}, Access{Owner: mapping.Role})
		}
	}
	for _, d := range c.Properties().Defaults {
		visit(Holding{Class: DefaultsClass, OID: d.OID}, d.Access)
	}
}

// SchemaByOID returns a schema, or nil.
func (c *Catalog) SchemaByOID(oid uint32) *Schema {
	if position := slices.IndexFunc(c.Schemas(), func(s *Schema) bool { return s.OID == oid }); position >= 0 {
		return c.Schemas()[position]
	}
	return nil
}
