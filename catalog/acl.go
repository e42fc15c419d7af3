package catalog

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cairn/sql/pgerr"
)

// Access says who owns an object, and who else may do what to it.
type Access struct {
	Owner uint32 `json:"owner,omitzero"`
	// ACL is nil until the first GRANT or REVOKE.
	ACL ACL `json:"acl,omitzero"`
}

// Grant is what one role has given another on an object.
type Grant struct {
	Grantee    uint32     `json:"to"`
	Grantor    uint32     `json:"by"`
	Privileges Privileges `json:"privileges"`
	// Options are those of Privileges that the grantee may grant in turn.
	Options Privileges `json:"options,omitzero"`
}

// ACL has at most one Grant for each grantee and grantor. It is never edited in place.
type ACL []Grant

// Grants returns the ACL in force for an object of a class.
func (a Access) Grants(class Class) ACL {
	if a.ACL == nil {
		return class.InitialACL(a.Owner)
	}
	return a.ACL
}

// OwnedBy gives the object to another role, with all that its owner has and has granted.
func (a Access) OwnedBy(owner uint32) Access {
	return Access{Owner: owner, ACL: a.ACL.Reassigned(a.Owner, owner)}
}

// Reassigned puts one role in the place of another.
func (acl ACL) Reassigned(from, to uint32) ACL {
	changed := acl[:0:0]
	for _, g := range acl {
		if g.Grantee == from {
			g.Grantee = to
		}
		if g.Grantor == from {
			g.Grantor = to
		}
		changed = changed.With(g)
	}
	return changed
}

func (acl ACL) position(of Grant) int {
	return slices.IndexFunc(acl, func(g Grant) bool { return g.Grantee == of.Grantee && g.Grantor == of.Grantor })
}

// With adds a grant.
func (acl ACL) With(added Grant) ACL {
	if added.Privileges == 0 {
		return acl
	}
	at := acl.position(added)
	if at < 0 {
		return append(slices.Clip(acl), added)
	}
	acl = slices.Clone(acl)
	acl[at].Privileges |= added.Privileges
	acl[at].Options |= added.Options
	return acl
}

// Revoked takes away the privileges and the options of a grant on an object that has
// owner. What was granted with those options goes too, which takes cascade.
func (c *Catalog) Revoked(acl ACL, owner uint32, taken Grant, cascade bool) (_ ACL, err error) {
	at := acl.position(taken)
	if at < 0 {
		return acl, nil
	}
	acl = slices.Clone(acl)
	lost := acl[at].Options & (taken.Options | taken.Privileges)
	acl[at].Options &^= lost
	if acl[at].Privileges &^= taken.Privileges; acl[at].Privileges == 0 {
		acl = slices.Delete(acl, at, at+1)
	}
	if lost == 0 {
		return acl, nil
	}
	lost &^= c.As(taken.Grantee).optionsIn(acl, owner)
	for err == nil {
		dependent := slices.IndexFunc(acl, func(g Grant) bool { return g.Grantor == taken.Grantee && g.Privileges&lost != 0 })
		if dependent < 0 {
			break
		}
		if !cascade {
			return nil, ErrDependentPrivileges
		}
		acl, err = c.Revoked(acl, owner, Grant{Grantee: acl[dependent].Grantee, Grantor: taken.Grantee, Privileges: lost}, true)
	}
	return acl, err
}

// ErrDependentPrivileges refuses to revoke what has been granted on.
var ErrDependentPrivileges = pgerr.New(pgerr.DependentObjectsStillExist, "dependent privileges exist").
	WithHint("Use CASCADE to revoke them too.")

// IsCircular reports whether a grantor has the options that it grants only thanks to the
// grantee. Neither could then be made to lose them.
func (c *Catalog) IsCircular(acl ACL, owner uint32, added Grant) bool {
	if added.Options == 0 || added.Grantor == owner {
		return false
	}
	for _, g := range acl {
		if g.Grantee == added.Grantee {
			acl, _ = c.Revoked(acl, owner, Grant{Grantee: g.Grantee, Grantor: g.Grantor, Options: g.Options}, true)
		}
	}
	return added.Options&^c.As(added.Grantor).optionsIn(acl, owner) != 0
}

// GrantText writes a grant as an aclitem: grantee=privileges/grantor. A privilege is a
// letter, followed by * if it may be granted on. PUBLIC is the empty grantee.
func (c *Catalog) GrantText(g Grant) string {
	var text []byte
	if g.Grantee != Public {
		text = c.appendRole(text, g.Grantee)
	}
	text = append(text, '=')
	for i := range privilegeLetters {
		if g.Privileges&(1<<i) != 0 {
			text = append(text, privilegeLetters[i])
		}
		if g.Options&(1<<i) != 0 {
			text = append(text, '*')
		}
	}
	return string(c.appendRole(append(text, '/'), g.Grantor))
}

func (c *Catalog) appendRole(text []byte, oid uint32) []byte {
	role := c.RoleByOID(oid)
	switch {
	case role == nil:
		return strconv.AppendUint(text, uint64(oid), 10)
	case strings.ContainsFunc(role.Name, func(r rune) bool {
		return r >= utf8.RuneSelf || !isPlainName("_"+strings.ToLower(string(r)))
	}):
		return append(text, `"`+strings.ReplaceAll(role.Name, `"`, `""`)+`"`...)
	default:
		return append(text, role.Name...)
	}
}

// ParseGrant is the inverse of GrantText. The grantor may be left out.
func (c *Catalog) ParseGrant(text string) (g Grant, err error) {
	if g.Grantee, text, err = c.cutRole(text, '=', Public); err != nil {
		return g, err
	}
	letters, text, _ := strings.Cut(text, "/")
	for i, letter := range privilegeLetters {
		if strings.ContainsRune(letters, letter) {
			g.Privileges |= 1 << i
		}
		if strings.Contains(letters, string(letter)+"*") {
			g.Options |= 1 << i
		}
	}
	g.Grantor, _, err = c.cutRole(text, 0, SuperuserOID)
	return g, err
}

// cutRole reads a name up to a byte that is outside quotes.
func (c *Catalog) cutRole(text string, end byte, ifEmpty uint32) (oid uint32, rest string, err error) {
	var name []byte
	for quoted := false; text != "" && (quoted || text[0] != end); text = text[1:] {
		switch {
		case text[0] != '"':
			name = append(name, text[0])
		case quoted && strings.HasPrefix(text, `""`):
			name, text = append(name, '"'), text[1:]
		default:
			quoted = !quoted
		}
	}
	if rest = text[min(1, len(text)):]; len(name) == 0 {
		return ifEmpty, rest, nil
	}
	if role := c.RoleNamed(string(name)); role != nil {
		return role.OID, rest, nil
	}
	return 0, "", MissingRole(string(name))
}
