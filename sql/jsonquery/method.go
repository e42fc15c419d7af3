package jsonquery

import (
	"math"
	"strings"
	"unsafe"

	"cairn/sql/jsondoc"
	"cairn/sql/jsonpath"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func (q *Query) method(n *jsonpath.Node, item Item) (err error) {
	var result Item
	switch n.Name {
	case "type":
		result.Value = jsondoc.StringOf(item.typeName())
	case "size":
		return q.size(n, item.Value)
	case "keyvalue":
		return q.keyValues(n, item.Value)
	case "abs", "floor", "ceiling":
		result.Value, err = rounded(n, item)
	case "string":
		if kind := item.Value.Kind(); kind == jsondoc.Null || !kind.IsScalar() {
			return notApplicable(pgerr.NonNumericJSONItem, n, "a boolean, string, numeric, or datetime value")
		}
		result.Value = jsondoc.StringOf(item.Value.Unquoted())
	case "boolean":
		result.Value, err = q.boolean(n, item)
	case "double", "number", "decimal", "integer", "bigint":
		result.Value, err = q.number(n, item)
	default:
		result, err = q.datetime(n, item)
	}
	if err != nil {
		return err
	}
	return q.apply(n.Next, result)
}

func (i Item) typeName() string {
	if i.moment != nil {
		return momentTypes[i.moment.kind].SQLName
	}
	return i.Value.Kind().String()
}

func notApplicable(code pgerr.Code, n *jsonpath.Node, wanted string) error {
	return pgerr.New(code, "jsonpath item method .%s() can only be applied to %s", n.Name, wanted)
}

func invalidFor(t types.Type, n *jsonpath.Node, item Item) error {
	return pgerr.New(pgerr.NonNumericJSONItem, `argument "%s" of jsonpath item method .%s() is invalid for type %s`,
		item.Value.Content(), n.Name, t.SQLName)
}

func (q *Query) size(n *jsonpath.Node, value jsondoc.Binary) error {
	switch {
	case value.Kind() == jsondoc.Array:
		return q.next(n, integer(int64(value.Len())))
	case q.Path.Strict:
		return q.structural(pgerr.JSONArrayNotFound, "item method .size() can only be applied to an array")
	}
	return q.next(n, integer(1))
}

// keyValues gives the members of one object the same id, which for the whole document is 0.
func (q *Query) keyValues(n *jsonpath.Node, object jsondoc.Binary) error {
	if object.Kind() != jsondoc.Object {
		return notApplicable(pgerr.JSONObjectNotFound, n, "an object")
	}
	if q.objectIDs == nil {
		q.objectIDs = map[*byte]int64{}
	}
	q.objectIDs[unsafe.StringData(string(q.root))] = 0
	place := unsafe.StringData(string(object))
	id, known := q.objectIDs[place]
	if !known {
		id = int64(len(q.objectIDs))
		q.objectIDs[place] = id
	}
	for key, value := range jsondoc.Children(object) {
		pair, err := types.BuildJSONB(func(out *jsondoc.Builder) error {
			out.Open(jsondoc.Object)
			for i, member := range [...]jsondoc.Binary{integer(id), jsondoc.StringOf(key), value} {
				out.Key([...]string{"id", "key", "value"}[i])
				out.Add(member)
			}
			out.Close()
			return nil
		})
		if err == nil {
			err = q.next(n, pair)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func rounded(n *jsonpath.Node, item Item) (_ jsondoc.Binary, err error) {
	number, ok := singleNumber([]Item{item})
	switch {
	case !ok:
		return "", notApplicable(pgerr.NonNumericJSONItem, n, "a numeric value")
	case n.Name == "abs":
		number = number.Abs()
	case n.Name == "floor":
		number, err = number.WholeTowards(-1)
	default:
		number, err = number.WholeTowards(1)
	}
	return decimal(number), err
}

// parse reads text as a value of a type, or returns nil.
func (q *Query) parse(t types.Type, text string) *types.Vector {
	value := types.NewVector(t)
	if t.ParseText(q.Env, text, value) != nil {
		return nil
	}
	return value
}

func (q *Query) boolean(n *jsonpath.Node, item Item) (jsondoc.Binary, error) {
	var value *types.Vector
	switch kind := item.Value.Kind(); {
	case kind == jsondoc.Boolean:
		return item.Value, nil
	case kind == jsondoc.Number:
		value = q.parse(types.Int4, item.Value.Content())
	case !item.isString():
		return "", notApplicable(pgerr.NonNumericJSONItem, n, "a boolean, string, or numeric value")
	case strings.TrimSpace(item.Value.Content()) == item.Value.Content():
		value = q.parse(types.Bool, item.Value.Content())
	}
	if value == nil {
		return "", invalidFor(types.Bool, n, item)
	}
	return jsondoc.BoolOf(value.Int(0) != 0), nil
}

var numberTypes = map[string]types.Type{
	"double": types.Float8, "number": types.Numeric, "decimal": types.Numeric, "integer": types.Int4, "bigint": types.Int8,
}

func (q *Query) number(n *jsonpath.Node, item Item) (jsondoc.Binary, error) {
	isNumber := item.Value.Kind() == jsondoc.Number
	if !isNumber && !item.isString() {
		return "", notApplicable(pgerr.NonNumericJSONItem, n, "a string or numeric value")
	}
	t, err := numberTypes[n.Name].Modified(integerArguments(n))
	if err != nil {
		return "", err
	}
	text := item.Value.Content()
	if isNumber && t.Rep == types.RepInt {
		text = numberOf(item).Round(0).String()
	}
	switch value := q.parse(t, text); {
	case value == nil:
		return "", invalidFor(t, n, item)
	case t.Rep == types.RepInt:
		return integer(value.Int(0)), nil
	case t.Rep == types.RepNumeric && value.Decimal(0).IsFinite():
		return decimal(value.Decimal(0)), nil
	case t.Rep == types.RepFloat && isNumber:
		return item.Value, nil
	case t.Rep == types.RepFloat && math.Abs(value.Float(0)) <= math.MaxFloat64:
		return decimal(types.DecimalOfFloat(value.Float(0), t.FloatDigits())), nil
	}
	return "", pgerr.New(pgerr.NonNumericJSONItem, "NaN or Infinity is not allowed for jsonpath item method .%s()", n.Name)
}

func integerArguments(n *jsonpath.Node) (args []int32) {
	for _, arg := range n.Args {
		args = append(args, int32(numberOf(Item{Value: arg.Value}).Coef))
	}
	return args
}
