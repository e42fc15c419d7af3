package types

// NewDomain returns a domain, which takes no modifier: that of base applies. Its
// values are read, written and ordered as those of base. Its constraints are the
// catalog's to keep and the binder's to apply.
func NewDomain(oid, arrayOID uint32, name string, base Type) Type {
	def := *base.Def
	def.OID, def.Name, def.SQLName, def.Base, def.Preferred = oid, name, name, base, false
	def.ParseModifier, def.FormatModified = nil, nil
	def.ParseText, def.ParseBinary = parseAs(base, base.ParseText), parseAs(base, base.ParseBinary)
	return withArray(&def, arrayOID)
}

func parseAs(base Type, parse Parser) Parser {
	return func(env *Env, input string, out *Vector) error {
		domain := out.Type
		out.Type = base
		err := parse(env, input, out)
		out.Type = domain
		return err
	}
}

// IsDomain reports whether t is a domain.
func (t Type) IsDomain() bool { return t.Base.Def != nil }

// IsDeclaredDomain reports whether t is a domain that may have constraints and a default.
func (t Type) IsDeclaredDomain() bool { return t.IsDomain() && t.OID >= FirstUserOID }

// Underlying returns the type beneath any domains, with its modifier.
func (t Type) Underlying() Type {
	for t.IsDomain() {
		t = t.Base
	}
	return t
}
