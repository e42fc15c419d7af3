package sqltext

import (
	"cmp"
	"slices"

	"cairn/sql/builtin"
	"cairn/sql/types"
)

// term is a written expression, with what its surroundings need to know of it.
type term struct {
	text string
	// uncast, unless empty, is the text without the implicit casts on its outside.
	// Some places show those and others do not.
	uncast string
	typ    types.Type
	form   form
	// symbol is that of an infixForm or a logicForm.
	symbol string
	// name is that of the column that a columnForm refers to.
	name string
	// plain is a constant without the name of its type.
	plain string
	// takes is set for what gets its type from its context: a string, NULL or row. It
	// reports false for a type that it leaves to a cast.
	takes func(to types.Type, explicit bool) (term, bool)
}

// form tells where a term needs parentheses.
type form uint8

const (
	// The forms up to fieldForm need none, even as an operand.
	closedForm form = iota
	constantForm
	columnForm
	// callForm is the call of a function or aggregate, and keywordForm what only looks
	// like one, as COALESCE does.
	callForm
	keywordForm
	// functionCastForm is a cast that PostgreSQL makes by calling a function.
	functionCastForm
	subscriptForm
	fieldForm
	// These need none under AND, OR and NOT.
	infixForm
	testForm
	logicForm
	looseForm
)

func (t term) bare() string { return cmp.Or(t.uncast, t.text) }

func (t term) shown() string { return t.text }

func (t term) base() types.Type { return t.typ.WithMod(types.NoMod) }

// enclosed is text in the parentheses that each operation has, unless pretty.
func (p *printer) enclosed(text string) string {
	if p.Pretty {
		return text
	}
	return parenthesized(text)
}

// guarded is text in the parentheses that a pretty operand has, unless it is safe.
func (p *printer) guarded(text string, safe bool) string {
	if p.Pretty && !safe {
		return parenthesized(text)
	}
	return text
}

// operand writes t, with its casts, where only a closed term is safe.
func (p *printer) operand(t term) string { return p.guarded(t.text, t.form <= fieldForm) }

// bareOperand is operand without the implicit casts.
func (p *printer) bareOperand(t term) string { return p.guarded(t.bare(), t.form <= fieldForm) }

func (p *printer) typeName(t types.Type) string { return builtin.FormatType(p.env.Names, t) }

// settled gives a string or NULL that has no type yet the type text.
func (p *printer) settled(t term) term {
	if t.typ.Is(types.Unknown) {
		return p.convert(t, types.Text)
	}
	return t
}

// convert changes the type of t implicitly, whatever the modifiers.
func (p *printer) convert(t term, to types.Type) term {
	if t.typ.Is(to) || to.Is(types.Record) && t.typ.IsRecord() || t.typ.IsVector() && to.Elem == t.typ.Elem {
		return t
	}
	return p.cast(t, to.WithMod(types.NoMod), false)
}

// cast changes the type and modifier of t.
func (p *printer) cast(t term, to types.Type, explicit bool) term {
	if t.takes != nil {
		if taken, ok := t.takes(to, explicit); ok {
			t = taken
		}
	}
	if t.typ.Is(to) && t.typ.Mod == to.Mod {
		return t
	}
	inner := p.bareOperand(t)
	cast := term{text: p.enclosed(inner) + "::" + p.typeName(to), typ: to, form: functionCastForm}
	if t.form == constantForm && t.typ.Is(to) {
		cast.text = t.plain + "::" + p.typeName(to)
	}
	if !explicit {
		cast.uncast = inner
	}
	if !castsByFunction(t.typ, to) {
		if cast.form = closedForm; t.form > fieldForm {
			cast.form = looseForm
		}
	}
	return cast
}

// castsByFunction tells PostgreSQL's casts that call a function from those that only
// relabel a value, go through its text, or apply to each element.
func castsByFunction(from, to types.Type) bool {
	among := func(t types.Type, listed ...types.Type) bool { return slices.ContainsFunc(listed, t.Is) }
	from = from.Underlying()
	switch {
	case to.IsDomain() || to.Elem != nil:
		return false
	case to.Mod != types.NoMod:
		return true
	case from.Is(to), among(from, types.JSON, types.JSONB) && among(to, types.JSON, types.JSONB), from.Is(types.CIDR) && to.Is(types.Inet):
		return false
	case to.Category == types.CategoryString:
		return among(from, types.Bool, types.Inet, types.CIDR, types.Bpchar, types.Name) || to.Is(types.Name)
	case from.Category == types.CategoryString:
		return to.Is(types.Regclass)
	case to.Is(types.OID) || among(to, types.RegTypes...):
		return among(from, types.Int2, types.Int8)
	}
	return true
}
