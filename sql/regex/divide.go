package regex

import (
	"slices"
	"strings"
)

// maxPlaces bounds the positions that wait to be tried.
const maxPlaces = 1 << 26

// divide sets the groups of n, whose automaton accepts the text between two positions. It
// fails only if a back reference does.
func (re *Regexp) divide(n *node, from, to int) bool {
	if n.isPlain() {
		return true
	}
	re.depth++
	defer func() { re.depth-- }()
	if re.depth > maxDepth || len(re.places) > maxPlaces {
		re.err = TooComplex()
	}
	if !re.proceed(1) {
		return false
	}
	switch n.op {
	case opGroup:
		re.bounds[2*n.index], re.bounds[2*n.index+1] = from, to
		return re.divide(n.parts[0], from, to)
	case opReference:
		return re.repeatsGroup(n.index, re.text[from:to])
	case opChoice:
		return slices.ContainsFunc(n.parts, func(branch *node) bool {
			re.forget(n)
			return re.spans(branch, from, to) && re.divide(branch, from, to)
		})
	case opRepeat:
		if n.min == 0 || n.hasReference {
			return re.divideRounds(n, from, to)
		}
	}
	n.split()
	return re.tryEach(re.cuts(n, from, to), n.head.prefers, func(cut int) bool {
		if n.hasReference {
			re.forget(n)
		}
		return re.divide(n.head, from, cut) && re.divide(n.tail, cut, to)
	})
}

func (re *Regexp) repeatsGroup(index int, text string) bool {
	if re.bounds[2*index] < 0 {
		return false
	}
	group := re.text[re.bounds[2*index]:re.bounds[2*index+1]]
	return group == text || re.foldCase && strings.EqualFold(group, text)
}

// forget unsets the groups of n.
func (re *Regexp) forget(n *node) {
	if !n.hasGroup {
		return
	}
	if n.op == opGroup {
		re.bounds[2*n.index], re.bounds[2*n.index+1] = -1, -1
	}
	for _, part := range n.parts {
		re.forget(part)
	}
}

// split gives a sequence or a repetition its head and tail.
func (n *node) split() {
	if n.head != nil {
		return
	}
	if n.op == opSequence {
		// Leading parts that agree on a preference, and hold no group, choose as one.
		length, preferences := 0, preference(0)
		for _, part := range n.parts {
			if preferences |= part.preferences; !part.isPlain() || preferences == mixed {
				break
			}
			length++
		}
		length = max(length, 1)
		n.head, n.tail = sequenceOf(n.parts[:length]), sequenceOf(n.parts[length:])
		return
	}
	body, others := n.parts[0], n
	if n.max != unbounded {
		others = repeatOf(body, max(n.min-1, 0), n.max-1, n.prefers)
	} else if n.min > 0 {
		others = repeatOf(body, n.min-1, unbounded, n.prefers)
	}
	if n.min == 0 || n.hasReference {
		n.head, n.tail = body, others
		return
	}
	// Only the last round sets groups.
	others.hasGroup = false
	n.head, n.tail = others, body
}

// divideRounds cuts a repetition into rounds, from the first on. A round is empty only if
// it has to be.
func (re *Regexp) divideRounds(n *node, from, to int) bool {
	body := n.parts[0]
	if body.op == opReference && re.bounds[2*body.index] < 0 {
		return false // even no rounds of a group that took no part
	}
	if from == to && n.min == 0 {
		if body.prefers == shorter || !re.spans(body, from, to) || !re.divide(body, from, to) {
			re.forget(body)
		}
		return true
	}
	if !n.hasReference {
		return re.divide(body, re.lastRound(n, from, to), to)
	}
	n.split()
	return re.tryEach(re.cuts(n, from, to), body.prefers, func(cut int) bool {
		re.forget(body)
		return (cut > from || n.min > 0) && re.divide(body, from, cut) && (cut == to && n.min <= 1 || re.divide(n.tail, cut, to))
	})
}

// lastRound returns where that starts, in a repetition that nothing can make fail.
func (re *Regexp) lastRound(n *node, from, to int) int {
	base := len(re.places)
	defer func() { re.places = re.places[:base] }()
	var resumes []int32
	for ; ; n = n.tail {
		if n.split(); n.tail != n || resumes == nil {
			re.places = re.places[:base]
			resumes = re.starts(n.tail, from, to)
		}
		cut := to
		re.run(n.head, forward, from, to, func(at int) bool {
			if _, found := slices.BinarySearch(resumes, int32(at)); !found || at == from {
				return true
			}
			cut = at
			return n.head.prefers != shorter
		})
		if cut == to || re.err != nil {
			return from
		}
		from = cut
	}
}

func (re *Regexp) spans(n *node, from, to int) (whole bool) {
	re.run(n, forward, from, to, func(at int) bool {
		whole = at == to
		return true
	})
	return whole
}

// ends pushes the positions up to which n matches, in order.
func (re *Regexp) ends(n *node, from, to int) []int32 { return re.push(n, forward, from, to) }

// starts pushes the positions from which n matches up to to, in order.
func (re *Regexp) starts(n *node, from, to int) []int32 {
	starts := re.push(n, backward, to, from)
	slices.Reverse(starts)
	return starts
}

func (re *Regexp) push(n *node, how direction, from, to int) []int32 {
	base := len(re.places)
	re.run(n, how, from, to, func(at int) bool {
		re.places = append(re.places, int32(at))
		return true
	})
	return re.places[base:]
}

// cuts pushes the positions at which the head of n can end and its tail start, in order.
func (re *Regexp) cuts(n *node, from, to int) []int32 {
	base := len(re.places)
	count := len(re.ends(n.head, from, to))
	starts := re.starts(n.tail, from, to)
	cuts := slices.DeleteFunc(re.places[base:base+count], func(end int32) bool {
		for len(starts) > 0 && starts[0] < end {
			starts = starts[1:]
		}
		return len(starts) == 0 || starts[0] != end
	})
	re.places = re.places[:base+len(cuts)]
	return cuts
}

// tryEach tries the positions that were pushed last, the preferred first, and pops them.
func (re *Regexp) tryEach(places []int32, prefers preference, try func(at int) bool) bool {
	if prefers != shorter {
		slices.Reverse(places)
	}
	found := slices.ContainsFunc(places, func(at int32) bool { return re.err == nil && try(int(at)) })
	re.places = re.places[:len(re.places)-len(places)]
	return found
}
