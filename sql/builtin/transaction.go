package builtin

import (
	"math"

	"cairn/sql/types"
)

// Transaction is what functions can ask of the session's transaction.
type Transaction interface {
	// TransactionID numbers it above all that asked earlier. Unless assign is set, it is 0
	// for one that has neither written nor asked before.
	TransactionID(assign bool) int64
	// AppendCursorKey appends to out a field of the key of the table's row that a cursor is on.
	AppendCursorKey(cursor string, table uint32, tableName string, field int, out *types.Vector) error
}

// CursorKey takes constants for the arguments of Transaction.AppendCursorKey.
var CursorKey = &Func{
	Name: "current_of", Args: []types.Type{types.Text, types.Int8, types.Text, types.Int4}, Result: types.Any, Volatility: Stable,
	Kernel: func(ctx *Context, args []*types.Vector, _ int, out *types.Vector) error {
		return ctx.Session.AppendCursorKey(args[0].Text(0), uint32(args[1].Int(0)), args[2].Text(0), int(args[3].Int(0)), out)
	},
}

// CurrentXID is the low half of the transaction's id.
var CurrentXID = stable(func0("current_xid", types.XID, func(ctx *Context) (int64, error) {
	return shortXID(ctx.Session.TransactionID(true)), nil
}))

func shortXID(id int64) int64 { return id & math.MaxUint32 }

var xidCast = func1("xid", types.XID8, types.XID, pure1(shortXID))

func transactionFunctions() (functions []*Func) {
	for name, t := range map[string]types.Type{"txid_current": types.Int8, "pg_current_xact_id": types.XID8} {
		functions = append(functions,
			stable(func0(name, t, func(ctx *Context) (int64, error) { return ctx.Session.TransactionID(true), nil })),
			stable(func0(name+"_if_assigned", t, assignedID)))
	}
	return append(functions, xidCast)
}

func assignedID(ctx *Context) (int64, error) {
	if id := ctx.Session.TransactionID(false); id != 0 {
		return id, nil
	}
	return 0, errNull
}

func xidOperators() (operators []*Func) {
	for _, op := range []Comparison{Equal, NotEqual} {
		operators = append(operators, func2(op.Symbol(), types.XID, types.Int4, types.Bool, pure2(func(id, number int64) int64 {
			return types.Truth((id == shortXID(number)) == (op == Equal))
		})))
	}
	return operators
}
