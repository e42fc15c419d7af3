package catalog

import "slices"

// PostgresWrapper names the one extension, and the foreign-data wrapper that it has.
const PostgresWrapper = "postgres_fdw"

// Extension is postgres_fdw in one database, with all the servers that use it. The
// first CREATE SERVER installs it if CREATE EXTENSION has not.
type Extension struct {
	OID uint32 `json:"oid,omitzero"`
	// Schema is the OID of the schema that it is said to be in.
	Schema  uint32 `json:"schema,omitzero"`
	Comment string `json:"comment,omitzero"`
	// Servers is in order of creation.
	Servers []Server `json:"servers,omitzero"`
}

// OIDsPerExtension counts the extension's own OID and that of its wrapper.
const OIDsPerExtension = 2

// WrapperOID is the OID of the foreign-data wrapper, a member of the extension.
func (e *Extension) WrapperOID() uint32 { return e.OID + 1 }

// Server describes another PostgreSQL server.
type Server struct {
	OID  uint32 `json:"oid,omitzero"`
	Name string `json:"name,omitzero"`
	Access
	// Type and Version are only shown.
	Type     string         `json:"type,omitzero"`
	Version  string         `json:"version,omitzero"`
	Options  ForeignOptions `json:"options,omitzero"`
	Mappings []UserMapping  `json:"mappings,omitzero"`
	Comment  string         `json:"comment,omitzero"`
}

// UserMapping says as whom a role connects to a server.
type UserMapping struct {
	OID uint32 `json:"oid,omitzero"`
	// Role may be Public.
	Role uint32 `json:"role,omitzero"`
	// Options may hold a password. Few may see them.
	Options ForeignOptions `json:"options,omitzero"`
}

// ForeignSource says where the rows of a foreign table are.
type ForeignSource struct {
	Server  uint32         `json:"server,omitzero"`
	Options ForeignOptions `json:"options,omitzero"`
}

// ForeignOptions is an OPTIONS clause, in the order given.
type ForeignOptions []ForeignOption

// ForeignOption is one entry of an OPTIONS clause.
type ForeignOption struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Position returns the position of an option, or -1.
func (o ForeignOptions) Position(name string) int {
	return slices.IndexFunc(o, func(option ForeignOption) bool { return option.Name == name })
}

// Get returns the value of an option, or "".
func (o ForeignOptions) Get(name string) string {
	if position := o.Position(name); position >= 0 {
		return o[position].Value
	}
	return ""
}

// Extension returns postgres_fdw, or nil if it is not installed.
func (c *Catalog) Extension() *Extension { return c.objects.Extension }

// Servers lists the foreign servers, oldest first. The caller must not change it.
func (c *Catalog) Servers() []Server {
	if c.objects.Extension == nil {
		return nil
	}
	return c.objects.Extension.Servers
}

// ServerByOID returns a foreign server, or nil.
func (c *Catalog) ServerByOID(oid uint32) *Server {
	return findServer(c.Servers(), func(s Server) bool { return s.OID == oid })
}

// ServerNamed returns a foreign server, or nil.
func (c *Catalog) ServerNamed(name string) *Server {
	return findServer(c.Servers(), func(s Server) bool { return s.Name == name })
}

func findServer(servers []Server, matches func(Server) bool) *Server {
	if position := slices.IndexFunc(servers, matches); position >= 0 {
		return &servers[position]
	}
	return nil
}

// MappingOf returns the position of a role's own mapping, or -1.
func (s *Server) MappingOf(role uint32) int {
	return slices.IndexFunc(s.Mappings, func(m UserMapping) bool { return m.Role == role })
}

// Clone returns a copy for a schema change to edit. It shares the lists of options.
func (e *Extension) Clone() *Extension {
	clone := *e
	clone.Servers = slices.Clone(e.Servers)
	for i := range clone.Servers {
		clone.Servers[i].Mappings = slices.Clone(e.Servers[i].Mappings)
	}
	return &clone
}
