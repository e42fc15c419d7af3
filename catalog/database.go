package catalog

// SuperuserOID is the OID that PostgreSQL gives its first role.
const SuperuserOID = 10

// Database describes a database.
type Database struct {
	OID           uint32
	Name, Comment string
}
