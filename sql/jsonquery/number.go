package jsonquery

import (
	"cairn/sql/jsondoc"
	"cairn/sql/jsonpath"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func numberOf(item Item) types.Decimal {
	number, _ := types.ParseDecimal(item.Value.Content()) // A document holds only valid ones.
	return number
}

func decimal(number types.Decimal) jsondoc.Binary { return jsondoc.NumberOf(number.String()) }

func integer(number int64) jsondoc.Binary { return decimal(types.DecimalOf(number)) }

func singleNumber(items []Item) (types.Decimal, bool) {
	if len(items) != 1 || items[0].Value.Kind() != jsondoc.Number {
		return types.Decimal{}, false
	}
	return numberOf(items[0]), true
}

var operations = map[string]func(a, b types.Decimal) (types.Decimal, error){
	"+": types.Decimal.Add, "-": types.Decimal.Sub, "*": types.Decimal.Mul, "/": types.Decimal.Div, "%": types.Decimal.Mod,
}

func (q *Query) arithmetic(n *jsonpath.Node, item Item) error {
	var operands [2]types.Decimal
	for i, side := range [...]string{"left", "right"} {
		base := len(q.items)
		items, err := q.operand(n.Args[i], item)
		number, ok := singleNumber(items)
		if q.popTo(base); err != nil {
			return err
		}
		if operands[i] = number; !ok {
			return pgerr.New(pgerr.SingletonJSONItemRequired, "%s operand of jsonpath operator %s is not a single numeric value", side, n.Name)
		}
	}
	result, err := operations[n.Name](operands[0], operands[1])
	if err != nil {
		return err
	}
	return q.next(n, decimal(result))
}

func (q *Query) sign(n *jsonpath.Node, item Item) error {
	base := len(q.items)
	items, err := q.operand(n.Args[0], item)
	// The results go above the operands, and then move down over them.
	defer func(top int) { q.items = append(q.items[:base], q.items[top:]...) }(len(q.items))
	for i := 0; err == nil && i < len(items); i++ {
		switch number, ok := singleNumber(items[i : i+1]); {
		case ok && n.Name == "-":
			err = q.next(n, decimal(number.Neg()))
		case ok:
			err = q.apply(n.Next, items[i])
		case !q.stopAtFirst || n.Next != nil:
			err = pgerr.New(pgerr.JSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", n.Name)
		}
	}
	return err
}
