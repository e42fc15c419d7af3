package builtin

import (
	"math"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// The functions on enums look only at the type of a NULL argument.
func enumFunctions() []*Func {
	enum := types.AnyEnum
	return []*Func{
		stable(withNulls("enum_first", enum, enumEnd(func(int) int { return 0 }), enum)),
		stable(withNulls("enum_last", enum, enumEnd(func(labels int) int { return labels - 1 }), enum)),
		stable(withNulls("enum_range", types.AnyArray, enumRange, enum)),
		stable(withNulls("enum_range", types.AnyArray, enumRange, enum, enum)),
	}
}

func enumEnd(position func(labels int) int) rowBody[float64] {
	return func(_ *Context, args []*types.Vector, _ int) (float64, error) {
		t := args[0].Type
		if len(t.Labels) == 0 {
			return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "enum %s contains no values", t)
		}
		return t.Labels[position(len(t.Labels))].Order, nil
	}
}

func enumRange(ctx *Context, args []*types.Vector, row int) (string, error) {
	ends := [2]float64{math.Inf(-1), math.Inf(1)}
	for i, arg := range args {
		if len(args) == len(ends) && !arg.IsNull(row) {
			ends[i] = arg.Float(row)
		}
	}
	builder, value := ctx.newArray(), types.ConstantOf(args[0].Type, 0.0)
	for _, label := range value.Type.Labels {
		if value.Floats[0] = label.Order; ends[0] <= label.Order && label.Order <= ends[1] {
			builder.Append(value, 0)
		}
	}
	return ctx.keepArray()
}
