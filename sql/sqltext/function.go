package sqltext

import (
	"strings"

	"cairn/catalog"
	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// Function implements builtin.Definitions.
func (w *Writer) Function(oid uint32, part builtin.FunctionPart) (text string, found bool, err error) {
	f, found := builtin.FunctionByOID(oid)
	if !found {
		return "", false, nil
	}
	text, err = w.print(nil, builtin.ViewLayout{}, func(p *printer) string {
		switch part {
		case builtin.FunctionArguments, builtin.FunctionIdentity:
			return p.parameters(f, part == builtin.FunctionArguments)
		case builtin.FunctionResult:
			return resultOf(f)
		default:
			return p.createFunction(f)
		}
	})
	return text, true, err
}

func (p *printer) parameters(f *builtin.Func, withDefaults bool) string {
	args := make([]string, len(f.Args))
	for i, t := range f.Args {
		if f.Variadic && i == len(args)-1 {
			args[i] = "VARIADIC "
			if array, ok := types.ArrayOf(t); ok {
				t = array
			}
		}
		if i < len(f.ArgNames) {
			args[i] += catalog.QuoteName(f.ArgNames[i]) + " "
		}
		if args[i] += t.String(); withDefaults && i >= len(args)-len(f.Defaults) {
			args[i] += " DEFAULT " + p.value(f.Defaults[i-len(args)+len(f.Defaults)]).text
		}
	}
	if set := f.OrderedSet; set != nil && set.Hypothetical {
		return args[0] + " ORDER BY " + args[0]
	} else if set != nil {
		return strings.TrimSpace(strings.Join(args[:set.Direct], ", ") + " ORDER BY " + strings.Join(args[set.Direct:], ", "))
	}
	outputs := f.Result.Fields
	if f.ResultName != "" {
		outputs = []types.Field{{Name: f.ResultName, Type: f.Result}}
	}
	for _, output := range outputs {
		args = append(args, "OUT "+catalog.QuoteName(output.Name)+" "+output.Type.String())
	}
	return strings.Join(args, ", ")
}

func resultOf(f *builtin.Func) string {
	return textIf(f.NewGenerator != nil, "SETOF ") + f.Result.String()
}

func (p *printer) createFunction(f *builtin.Func) string {
	if f.NewAccumulator != nil || f.OrderedSet != nil {
		panic(pgerr.New(pgerr.WrongObjectType, `"%s" is an aggregate function`, f.Name))
	}
	return "CREATE OR REPLACE FUNCTION " + builtin.SchemaOfFunction(f.Name) + "." + catalog.QuoteName(f.Name) +
		parenthesized(p.parameters(f, true)) + "\n RETURNS " + resultOf(f) + "\n LANGUAGE internal\n" +
		textIf(f.Volatility == builtin.Immutable, " IMMUTABLE\n") + textIf(f.Volatility == builtin.Stable, " STABLE\n") +
		"AS $function$" + f.Name + "$function$\n"
}
