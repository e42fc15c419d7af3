package jsonquery

import (
	"strings"

	"cairn/sql/jsondoc"
	"cairn/sql/jsonpath"
	"cairn/sql/regex"
)

// truth is the outcome of a predicate, as the JSON value that stands for it.
type truth jsondoc.Binary

const (
	yes     = truth(jsondoc.True)
	no      = truth(jsondoc.False)
	unknown = truth(jsondoc.NullValue)
)

func truthOf(value bool) truth { return truth(jsondoc.BoolOf(value)) }

// unknownAfter is the outcome of a predicate whose operand failed.
func unknownAfter(err error) (truth, error) {
	if Suppressible(err) {
		return unknown, nil
	}
	return unknown, err
}

func (q *Query) test(n *jsonpath.Node, item Item) (truth, error) {
	switch n.Op {
	case jsonpath.Comparison, jsonpath.StartsWith, jsonpath.LikeRegex:
		return q.testPairs(n, item)
	case jsonpath.Exists:
		found, err := q.exists(n.Args[0], item)
		if err != nil {
			return unknownAfter(err)
		}
		return truthOf(found), nil
	}
	left, err := q.test(n.Args[0], item)
	decisive := truthOf(n.Op == jsonpath.Or)
	switch {
	case n.Op == jsonpath.IsUnknown:
		return truthOf(left == unknown), err
	case n.Op == jsonpath.Not && left != unknown:
		return truthOf(left == no), err
	case err != nil || n.Op == jsonpath.Not || left == decisive:
		return left, err
	}
	right, err := q.test(n.Args[1], item)
	if right == decisive || right == unknown {
		return right, err
	}
	return left, err
}

// testPairs is true if the predicate holds for any item on the left with any on the right. In
// lax mode that outweighs a pair for which it is unknown, and in strict mode the reverse.
func (q *Query) testPairs(n *jsonpath.Node, item Item) (truth, error) {
	defer q.popTo(len(q.items))
	lefts, err := q.operand(n.Args[0], item)
	rights := []Item{{Value: n.Value}}
	if err == nil && n.Op == jsonpath.Comparison {
		rights, err = q.operand(n.Args[1], item)
	} else if err == nil && n.Op == jsonpath.StartsWith {
		rights, err = q.push(n.Args[1], item)
	}
	if err != nil {
		return unknownAfter(err)
	}
	outcome, decisive := no, yes
	if q.Path.Strict {
		decisive = unknown
	}
	for _, left := range lefts {
		for _, right := range rights {
			result, err := q.testPair(n, left, right)
			if err != nil || result == decisive {
				return result, err
			}
			if result != no {
				outcome = result
			}
		}
	}
	return outcome, nil
}

func (q *Query) testPair(n *jsonpath.Node, left, right Item) (truth, error) {
	switch err := q.poll(); {
	case err != nil:
		return unknown, err
	case n.Op == jsonpath.Comparison:
		return q.compare(n.Name, left, right)
	case !left.isString() || !right.isString():
		return unknown, nil
	case n.Op == jsonpath.StartsWith:
		return truthOf(strings.HasPrefix(left.Value.Content(), right.Value.Content())), nil
	}
	re := q.regexps[n]
	if re == nil {
		re, _ = regex.Compile(n.Value.Content(), n.RegexOptions()) // The parser has tried it.
		if q.regexps == nil {
			q.regexps = map[*jsonpath.Node]*regex.Regexp{}
		}
		q.regexps[n] = re
	}
	re.Search(left.Value.Content(), q.Canceler)
	matched, err := re.Matches()
	return truthOf(matched), err
}

func (i Item) isString() bool { return i.Value.Kind() == jsondoc.String && i.moment == nil }

func (q *Query) compare(operator string, left, right Item) (_ truth, err error) {
	order, kind := 0, left.Value.Kind()
	switch {
	case (kind == jsondoc.Null) != (right.Value.Kind() == jsondoc.Null):
		return truthOf(operator == "!="), nil
	case kind != right.Value.Kind() || !kind.IsScalar() || left.isString() != right.isString():
		return unknown, nil
	case kind == jsondoc.Number:
		order = numberOf(left).Compare(numberOf(right))
	case left.moment == nil:
		order = strings.Compare(string(left.Value), string(right.Value))
	case left.moment.kind.hasDay() != right.moment.kind.hasDay():
		return unknown, nil
	default:
		order, err = q.compareMoments(*left.moment, *right.moment)
	}
	switch {
	case order == 0:
		return truthOf(operator == "==" || operator == "<=" || operator == ">="), err
	case order < 0:
		return truthOf(operator[0] == '<' || operator == "!="), err
	}
	return truthOf(operator[0] == '>' || operator == "!="), err
}
