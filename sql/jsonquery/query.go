// Package jsonquery evaluates SQL/JSON paths on jsonb documents.
package jsonquery

import (
	"errors"
	"math"
	"strings"

	"cairn/sql/calendar"
	"cairn/sql/jsondoc"
	"cairn/sql/jsonpath"
	"cairn/sql/pgerr"
	"cairn/sql/regex"
	"cairn/sql/types"
)

const (
	// maxDepth bounds recursion, through the path and the document together.
	maxDepth = 5 * jsondoc.MaxDepth
	// maxItems bounds the items that are in memory at once.
	maxItems, itemBytes = 1 << 24, 24
)

// Item is one value that a path gives.
type Item struct {
	// Value has a date or time as a string.
	Value  jsondoc.Binary
	moment *moment
}

// SQLText returns a scalar as the SQL type that it stands for would write it.
func (i Item) SQLText() string {
	switch {
	case i.Value.Kind() == jsondoc.Boolean:
		return i.Value.Unquoted()[:1]
	case i.moment != nil && i.moment.kind.hasZone() && i.moment.offset%calendar.Hour == 0:
		return strings.Replace(strings.TrimSuffix(i.Value.Content(), ":00"), "T", " ", 1)
	case i.moment != nil:
		return strings.Replace(i.Value.Content(), "T", " ", 1)
	}
	return i.Value.Content()
}

// Query evaluates one path, on one document after another. Only one goroutine may use it.
type Query struct {
	Path *jsonpath.Path
	// Variables is an object, or empty.
	Variables jsondoc.Binary
	Env       *types.Env
	// UseZone lets times with and without a zone meet, in the session's.
	UseZone  bool
	Canceler regex.Canceler

	root    jsondoc.Binary
	current Item
	// last is the last subscript of the innermost array that is being subscripted.
	last int
	// lenient is set where a missing key or element gives no items, and no error.
	lenient bool
	// items is a stack of the sequences that are being made.
	items []Item
	// stopAtFirst is set while it only matters whether there is an item.
	stopAtFirst  bool
	depth, steps int
	regexps      map[*jsonpath.Node]*regex.Regexp
	objectIDs    map[*byte]int64
}

// errFound ends a search at its first item.
var errFound = errors.New("found")

// Suppressible reports whether an error is about the document: one that makes a predicate
// unknown, and that a caller can ask not to hear of.
func Suppressible(err error) bool {
	return IsDataError(err) && pgerr.From(err).Code != pgerr.InvalidParameterValue
}

// IsDataError reports whether an error is one of the class that ON ERROR catches.
func IsDataError(err error) bool {
	known, ok := errors.AsType[*pgerr.Error](err)
	return ok && strings.HasPrefix(string(known.Code), "22")
}

func (q *Query) start(doc jsondoc.Binary) {
	q.root, q.current, q.lenient, q.items = doc, Item{Value: doc}, !q.Path.Strict, q.items[:0]
	clear(q.objectIDs)
}

// Items returns what the path gives, up to any error. They last until the next call.
func (q *Query) Items(doc jsondoc.Binary) ([]Item, error) {
	q.start(doc)
	return q.push(q.Path.Root, q.current)
}

// Exists reports whether the path gives anything.
func (q *Query) Exists(doc jsondoc.Binary) (bool, error) {
	q.start(doc)
	return q.exists(q.Path.Root, q.current)
}

// push puts the items of n on the stack, and returns them.
func (q *Query) push(n *jsonpath.Node, item Item) ([]Item, error) {
	base, outer := len(q.items), q.stopAtFirst
	q.stopAtFirst = false
	err := q.apply(n, item)
	q.stopAtFirst = outer
	return q.items[base:], err
}

func (q *Query) popTo(size int) { q.items = q.items[:size] }

// operand is push, but in lax mode gives the elements of any array in its place.
func (q *Query) operand(n *jsonpath.Node, item Item) ([]Item, error) {
	items, err := q.push(n, item)
	if err != nil || q.Path.Strict {
		return items, err
	}
	base := len(q.items)
	for _, item := range items {
		if item.Value.Kind() != jsondoc.Array {
			q.items = append(q.items, item)
			continue
		}
		if len(q.items)+item.Value.Len() > maxItems {
			return nil, tooManyItems()
		}
		if err := q.Env.Reach(itemBytes * (len(q.items) + item.Value.Len())); err != nil {
			return nil, err
		}
		for _, element := range jsondoc.Children(item.Value) {
			q.items = append(q.items, Item{Value: element})
		}
	}
	return q.items[base:], nil
}

func tooManyItems() error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "jsonpath cannot give more than %d items", maxItems)
}

// exists looks at every item in strict mode, since any may be an error.
func (q *Query) exists(n *jsonpath.Node, item Item) (bool, error) {
	base, outer := len(q.items), q.stopAtFirst
	q.stopAtFirst = !q.Path.Strict
	err := q.apply(n, item)
	found := len(q.items) > base
	q.stopAtFirst = outer
	if q.popTo(base); errors.Is(err, errFound) {
		return true, nil
	}
	return found, err
}

func (q *Query) poll() error {
	const stepsBetweenChecks = 4096
	if q.steps++; q.steps%stepsBetweenChecks != 0 {
		return nil
	}
	return q.Canceler.Canceled()
}

// apply takes an item through n and all that follows it. Past the last node it is a result.
func (q *Query) apply(n *jsonpath.Node, item Item) (err error) {
	switch {
	case n == nil && q.stopAtFirst:
		return errFound
	case len(q.items) >= maxItems:
		return tooManyItems()
	case n == nil:
		q.items = append(q.items, item)
		return q.Env.Reach(itemBytes * len(q.items))
	case q.Path.Strict || item.Value.Kind() != jsondoc.Array || !looksIntoArrays(n):
		return q.step(n, item)
	}
	for _, element := range jsondoc.Children(item.Value) {
		if err = q.step(n, Item{Value: element}); err != nil {
			break
		}
	}
	return err
}

// looksIntoArrays reports whether, in lax mode, n applies to the elements of an array.
func looksIntoArrays(n *jsonpath.Node) bool {
	return n.Op == jsonpath.Member || n.Op == jsonpath.AnyMember || n.Op == jsonpath.Filter ||
		n.Op == jsonpath.Method && n.Name != "type" && n.Name != "size"
}

func (q *Query) next(n *jsonpath.Node, value jsondoc.Binary) error {
	return q.apply(n.Next, Item{Value: value})
}

func (q *Query) step(n *jsonpath.Node, item Item) error {
	err := q.poll()
	if q.depth++; q.depth > maxDepth {
		err = jsondoc.TooDeep()
	}
	if err == nil {
		err = q.evaluate(n, item)
	}
	q.depth--
	return err
}

func (q *Query) evaluate(n *jsonpath.Node, item Item) error {
	switch n.Op {
	case jsonpath.Literal:
		return q.next(n, n.Value)
	case jsonpath.Root:
		return q.next(n, q.root)
	case jsonpath.Current:
		return q.apply(n.Next, q.current)
	case jsonpath.Last:
		return q.next(n, integer(int64(q.last)))
	case jsonpath.Variable:
		return q.variable(n)
	case jsonpath.Member:
		return q.member(n, item.Value)
	case jsonpath.AnyMember, jsonpath.AnyElement:
		return q.children(n, item)
	case jsonpath.Subscripts:
		return q.subscripts(n, item)
	case jsonpath.Descendants:
		return q.descendants(n, item, 0)
	case jsonpath.Filter:
		return q.filter(n, item)
	case jsonpath.Method:
		return q.method(n, item)
	case jsonpath.Sign:
		return q.sign(n, item)
	case jsonpath.Arithmetic:
		return q.arithmetic(n, item)
	}
	result, err := q.test(n, item)
	if err != nil {
		return err
	}
	return q.next(n, jsondoc.Binary(result))
}

func (q *Query) variable(n *jsonpath.Node) error {
	if q.Variables != "" {
		if value, found := q.Variables.Field(n.Name); found {
			return q.next(n, value)
		}
	}
	return pgerr.New(pgerr.UndefinedObject, `could not find jsonpath variable "%s"`, n.Name)
}

// structural is the error for a document that lacks what the path expects, if that is one.
func (q *Query) structural(code pgerr.Code, message string) error {
	if q.lenient {
		return nil
	}
	return pgerr.New(code, "jsonpath %s", message)
}

func (q *Query) member(n *jsonpath.Node, object jsondoc.Binary) error {
	switch value, found := object.Field(n.Name); {
	case found:
		return q.next(n, value)
	case object.Kind() == jsondoc.Object && !q.lenient:
		return pgerr.New(pgerr.JSONMemberNotFound, `JSON object does not contain key "%s"`, n.Name)
	}
	return q.structural(pgerr.JSONMemberNotFound, "member accessor can only be applied to an object")
}

func (q *Query) children(n *jsonpath.Node, item Item) error {
	switch kind := item.Value.Kind(); {
	case n.Op == jsonpath.AnyMember && kind != jsondoc.Object:
		return q.structural(pgerr.JSONObjectNotFound, "wildcard member accessor can only be applied to an object")
	case n.Op == jsonpath.AnyMember || kind == jsondoc.Array:
	case q.Path.Strict:
		return q.structural(pgerr.JSONArrayNotFound, "wildcard array accessor can only be applied to an array")
	default:
		return q.apply(n.Next, item)
	}
	for _, child := range jsondoc.Children(item.Value) {
		if err := q.next(n, child); err != nil {
			return err
		}
	}
	return nil
}

// subscripts takes anything but an array, in lax mode, for an array of itself.
func (q *Query) subscripts(n *jsonpath.Node, item Item) error {
	size, isArray := 1, item.Value.Kind() == jsondoc.Array
	if isArray {
		size = item.Value.Len()
	} else if q.Path.Strict {
		return q.structural(pgerr.JSONArrayNotFound, "array accessor can only be applied to an array")
	}
	for pairs := n.Args; len(pairs) > 0; pairs = pairs[2:] {
		from, err := q.subscript(pairs[0], item, size)
		to := from
		if err == nil && pairs[1] != nil {
			to, err = q.subscript(pairs[1], item, size)
		}
		if err == nil && (from < 0 || from > to || to >= size) {
			err = q.structural(pgerr.InvalidJSONSubscript, "array subscript is out of bounds")
		}
		for i := max(from, 0); err == nil && i <= min(to, size-1); i++ {
			element := item
			if isArray {
				element.Value, _ = item.Value.Index(i)
			}
			err = q.apply(n.Next, element)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *Query) subscript(n *jsonpath.Node, array Item, size int) (int, error) {
	defer q.popTo(len(q.items))
	outer := q.last
	q.last = size - 1
	items, err := q.push(n, array)
	if q.last = outer; err != nil {
		return 0, err
	}
	number, ok := singleNumber(items)
	if !ok {
		return 0, pgerr.New(pgerr.InvalidJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	index, fits := number.Trunc(0).Int64()
	if !fits || index < math.MinInt32 || index > math.MaxInt32 {
		return 0, pgerr.New(pgerr.InvalidJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(index), nil
}

// descendants visits an item at some level, and all below it. The level "last" alone means the leaves.
func (q *Query) descendants(n *jsonpath.Node, item Item, level int) error {
	outer, isLeaf := q.lenient, item.Value.Kind().IsScalar()
	q.lenient, q.depth = true, q.depth+1
	defer func() { q.lenient, q.depth = outer, q.depth-1 }()
	err := q.poll()
	if err == nil && (level >= n.From || n.From == jsonpath.LastLevel && n.To == n.From && isLeaf && level > 0) {
		err = q.apply(n.Next, item)
	}
	if err != nil || isLeaf || level >= n.To {
		return err
	}
	for _, child := range jsondoc.Children(item.Value) {
		if err := q.descendants(n, Item{Value: child}, level+1); err != nil {
			return err
		}
	}
	return nil
}

func (q *Query) filter(n *jsonpath.Node, item Item) error {
	outer := q.current
	q.current = item
	result, err := q.test(n.Args[0], item)
	if q.current = outer; err != nil || result != yes {
		return err
	}
	return q.apply(n.Next, item)
}
