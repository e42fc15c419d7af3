package regex

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
	"unsafe"
)

const (
	// maxInstructions bounds the automata of one pattern.
	maxInstructions = 1 << 19
	// maxStateBytes is how much they may learn before they forget it all.
	maxStateBytes = 4 << 20
	// maxNestedReferences bounds a chain of references to groups that hold references.
	maxNestedReferences = 50
	// maxDepth bounds the recursion that divides a match.
	maxDepth = 50_000
)

// direction is how an automaton runs.
type direction uint8

const (
	forward  direction = 0
	backward direction = 1
	// floating lets a match begin anywhere on the way.
	floating direction = 2
)

// directions counts their combinations.
const directions = 4

// instruction takes a character or tests a place, as its node says, and goes on to next.
// With no node it goes on to both next and other. Instruction 0 accepts.
type instruction struct {
	node        *node
	next, other int32
}

// automaton recognizes one node.
type automaton struct {
	program []instruction
	entry   int32
	start   *state
	states  map[string]*state
	// seen marks the instructions in the state that is being made.
	seen []bool
}

// state is a set of instructions that are all under way.
type state struct {
	// members has the complement of a test that has been made at this position.
	members []int32
	accepts bool
	// test is a member that must be decided before all else, or 0. Its outcome, 0 or 1,
	// then leads to the next state as a character would.
	test int32
	// quiet is set if there is nothing to do here but take the next character.
	quiet bool
	ascii [utf8.RuneSelf]*state
	other map[rune]*state
}

var anyChar = &node{op: opChar, set: &charSet{negated: true}}

func (re *Regexp) automatonOf(n *node, how direction) *automaton {
	if n.automata[how] != nil {
		return n.automata[how]
	}
	c := compiler{re: re, backward: how&backward != 0, program: make([]instruction, 1)}
	entry := c.compile(n, 0)
	if how&floating != 0 {
		entry = c.loop(anyChar, entry)
	}
	if re.err != nil {
		return nil
	}
	a := &automaton{program: c.program, entry: entry, states: map[string]*state{}, seen: make([]bool, len(c.program))}
	n.automata[how], re.automata = a, append(re.automata, a)
	return a
}

type compiler struct {
	re       *Regexp
	program  []instruction
	backward bool
	// references counts the back references that are being compiled. What their groups
	// ask of their surroundings does not hold there.
	references int
}

func (c *compiler) emit(i instruction) int32 {
	c.program = append(c.program, i)
	return int32(len(c.program) - 1)
}

// compile returns the first of the instructions that match n and then go on to next.
func (c *compiler) compile(n *node, next int32) int32 {
	if c.re.instructions++; c.re.instructions > maxInstructions || c.references > maxNestedReferences {
		c.re.err = TooComplex()
	}
	if c.re.err != nil {
		return next
	}
	switch n.op {
	case opSequence, opGroup:
		for i := range n.parts {
			if !c.backward {
				i = len(n.parts) - 1 - i
			}
			next = c.compile(n.parts[i], next)
		}
		return next
	case opChoice:
		entry := c.compile(n.parts[0], next)
		for _, part := range n.parts[1:] {
			entry = c.emit(instruction{next: entry, other: c.compile(part, next)})
		}
		return entry
	case opRepeat:
		return c.repeat(n, next)
	case opReference:
		c.references++
		defer func() { c.references-- }()
		return c.compile(n.parts[0], next)
	}
	if n.op != opChar && c.references > 0 {
		return next
	}
	return c.emit(instruction{node: n, next: next})
}

func (c *compiler) repeat(n *node, next int32) int32 {
	entry := next
	if n.max == unbounded {
		entry = c.loop(n.parts[0], next)
	} else {
		for range n.max - n.min {
			entry = c.emit(instruction{next: c.compile(n.parts[0], entry), other: next})
		}
	}
	for range n.min {
		entry = c.compile(n.parts[0], entry)
	}
	return entry
}

func (c *compiler) loop(body *node, next int32) int32 {
	fork := c.emit(instruction{other: next})
	entry := c.compile(body, fork)
	c.program[fork].next = entry
	return fork
}

// stateOf returns the state of the given members, and of all that follow from pending
// without a character or a test.
func (re *Regexp) stateOf(a *automaton, members, pending []int32) *state {
	var visited []int32
	for _, member := range members {
		visited = append(visited, max(member, ^member))
		a.seen[max(member, ^member)] = true
	}
	for len(pending) > 0 {
		at := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; a.seen[at] {
			continue
		}
		a.seen[at], visited = true, append(visited, at)
		if i := a.program[at]; i.node == nil && at != 0 {
			pending = append(pending, i.next, i.other)
		} else {
			members = append(members, at)
		}
	}
	for _, at := range visited {
		a.seen[at] = false
	}
	re.proceed(len(visited))
	return re.intern(a, members)
}

func (re *Regexp) intern(a *automaton, members []int32) *state {
	slices.Sort(members)
	key := make([]byte, 0, 4*len(members))
	for _, member := range members {
		key = binary.LittleEndian.AppendUint32(key, uint32(member))
	}
	if known := a.states[string(key)]; known != nil {
		return known
	}
	s := &state{members: members}
	for _, member := range members {
		if member == 0 {
			s.accepts = true
		} else if member > 0 && a.program[member].node.op != opChar {
			s.test = member
		}
	}
	s.quiet = len(members) > 0 && !s.accepts && s.test == 0
	re.learn(int(unsafe.Sizeof(*s)) + 2*len(key))
	a.states[string(key)] = s
	return s
}

// learn accounts for memory. States that are forgotten stay valid for runs that are in them.
func (re *Regexp) learn(bytes int) {
	if re.stateBytes += bytes; re.stateBytes > maxStateBytes {
		re.stateBytes = 0
		for _, a := range re.automata {
			a.start = nil
			clear(a.states)
		}
	}
}

// follow returns the state that a character leads to.
func (re *Regexp) follow(a *automaton, from *state, char rune) *state {
	if known := from.other[char]; known != nil {
		return known
	}
	var pending []int32
	for _, member := range from.members {
		if member > 0 && a.program[member].node.set.has(char) {
			pending = append(pending, a.program[member].next)
		}
	}
	re.proceed(len(from.members))
	to := re.stateOf(a, nil, pending)
	if char < utf8.RuneSelf {
		from.ascii[char] = to
		return to
	}
	if from.other == nil {
		from.other = map[rune]*state{}
	}
	const mapEntryBytes = 32
	re.learn(mapEntryBytes)
	from.other[char] = to
	return to
}

// decide returns the state that the test of from leads to at a position.
func (re *Regexp) decide(a *automaton, from *state, at int) *state {
	outcome, test := 0, a.program[from.test]
	if re.holds(test.node, at) {
		outcome = 1
	}
	if from.ascii[outcome] == nil {
		members := slices.Clone(from.members)
		members[slices.Index(members, from.test)] = ^from.test
		from.ascii[outcome] = re.stateOf(a, members, []int32{test.next}[:outcome])
	}
	return from.ascii[outcome]
}

func (re *Regexp) holds(test *node, at int) bool {
	switch {
	case test.op == opAhead:
		return re.marked(test.index, test.parts[0], floating|backward).has(at) != test.negated
	case test.op == opBehind:
		return re.marked(test.index, test.parts[0], floating).has(at) != test.negated
	case test.edge == textStart || test.edge == lineStart:
		return at == 0 || test.edge == lineStart && re.text[at-1] == '\n'
	case test.edge == textEnd || test.edge == lineEnd:
		return at == len(re.text) || test.edge == lineEnd && re.text[at] == '\n'
	}
	before, _ := utf8.DecodeLastRuneInString(re.text[:at])
	after, _ := utf8.DecodeRuneInString(re.text[at:])
	if isWord(before) == isWord(after) {
		return test.edge == notWordEdge
	}
	return test.edge == wordEdge || test.edge == wordStart && isWord(after) || test.edge == wordEnd && isWord(before)
}

// run reads the text from one position towards another, and tells accepted of each
// position up to which n matches, until that returns false.
func (re *Regexp) run(n *node, how direction, from, to int, accepted func(at int) bool) {
	a := re.automatonOf(n, how)
	if a == nil {
		return
	}
	s := a.start
	if s == nil {
		s = re.stateOf(a, nil, []int32{a.entry})
		a.start = s
	}
	// Backwards, the next byte is the one before the position.
	behind := int(how & backward)
	at, step, text := from, 1-2*behind, re.text
	for len(s.members) > 0 {
		for s.test != 0 {
			s = re.decide(a, s, at)
		}
		if s.accepts && !accepted(at) || at == to {
			break
		}
		if c := text[at-behind]; c < utf8.RuneSelf && s.ascii[c] != nil {
			s, at = s.ascii[c].skipQuiet(text, at+step-behind, to-behind, step)
			at += behind
			continue
		}
		char, size := utf8.DecodeRuneInString(text[at:])
		if behind != 0 {
			char, size = utf8.DecodeLastRuneInString(text[:at])
		}
		if s, at = re.follow(a, s, char), at+step*size; re.err != nil {
			return
		}
	}
	re.proceed(step*(at-from) + 1)
}

// skipQuiet takes the bytes from at towards end for as long as they lead through quiet states by known ways.
func (s *state) skipQuiet(text string, at, end, step int) (*state, int) {
	for ; at != end && s.quiet; at += step {
		c := text[at]
		if c >= utf8.RuneSelf || s.ascii[c] == nil {
			break
		}
		s = s.ascii[c]
	}
	return s, at
}
