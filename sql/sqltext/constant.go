package sqltext

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func (p *printer) literal(c *pg.A_Const, t types.Type) term {
	switch v := c.GetVal().(type) {
	case *pg.A_Const_Ival:
		return p.constant(strconv.Itoa(int(v.Ival.GetIval())), t)
	case *pg.A_Const_Fval:
		return p.constant(v.Fval.GetFval(), t)
	case *pg.A_Const_Boolval:
		return p.constant(strconv.FormatBool(v.Boolval.GetBoolval()), types.Bool)
	case *pg.A_Const_Sval:
		return p.untyped(quoted(v.Sval.GetSval()), func(to types.Type) term { return p.constant(v.Sval.GetSval(), to) })
	}
	return p.null()
}

const nullWord = "NULL"

func (p *printer) null() term {
	null := p.untyped(nullWord, func(to types.Type) term { return p.labelled(nullWord, to) })
	null.text = p.labelled(nullWord, types.Unknown).text
	return null
}

// untyped is a string or NULL. It is read as the type beneath any domain, and without a
// modifier unless that says how to read it.
func (p *printer) untyped(text string, read func(types.Type) term) term {
	return term{text: text, plain: text, typ: types.Unknown, form: constantForm, takes: func(to types.Type, _ bool) (term, bool) {
		if to = to.Underlying(); !to.Is(types.Interval) {
			to.Mod = types.NoMod
		}
		return read(to), true
	}}
}

func (p *printer) labelled(plain string, t types.Type) term {
	return term{text: plain + "::" + p.typeName(t), plain: plain, typ: t, form: constantForm}
}

func (p *printer) constant(input string, t types.Type) term {
	value := types.NewVector(t)
	if err := t.ParseText(p.env, input, value); err != nil {
		panic(pgerr.From(err))
	}
	return p.value(value)
}

// value names the type of a constant, unless the text alone would be read as one of it.
func (p *printer) value(value *types.Vector) term {
	t := value.Type
	text := string(t.AppendText(p.env, nil, value, 0))
	unsigned := text != "" && '0' <= text[0] && text[0] <= '9'
	switch {
	case t.Is(types.Bool):
		text = strconv.FormatBool(value.IsTrue(0))
	case t.Is(types.Int4) && unsigned, t.Is(types.Numeric) && unsigned && strings.Contains(text, "."):
	default:
		return p.labelled(quoted(text), t)
	}
	return term{text: text, plain: text, typ: t, form: constantForm}
}
