package jsondoc

import (
	"math"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
)

// Action is what an Edit does at the end of its path.
type Action uint8

// The actions.
const (
	Replace      Action = iota // only what is there
	Set                        // replaces, or adds the last step
	Assign                     // also adds the steps before the last, and pads arrays with nulls
	InsertBefore               // in an object, both insertions add a key
	InsertAfter
	Delete
)

// Edit is a change at one place in a document.
type Edit struct {
	Action Action
	Path   []string
	// NullStep is the 1-based position of the first step that is NULL, or 0. It is an error
	// only if the path is followed that far.
	NullStep int
	Value    Binary
}

// ParseIndex reads a step of a path as an array subscript.
func ParseIndex(step string) (int, bool) {
	digits := strings.TrimLeft(step, " \t\n\v\f\r")
	if digits == "" || !isDigit(digits[len(digits)-1]) {
		return 0, false
	}
	index, err := strconv.ParseInt(digits, 10, 32)
	return int(index), err == nil
}

// AddEdited adds doc as an edit leaves it. The path must not be empty.
func (b *Builder) AddEdited(doc Binary, edit *Edit) error { return b.edit(doc, edit, 0) }

func (b *Builder) edit(doc Binary, e *Edit, level int) (err error) {
	switch {
	case level+1 == e.NullStep:
		return pgerr.New(pgerr.NullValueNotAllowed, "path element at position %d is null", level+1)
	case doc.Kind().IsScalar() && e.Action == Assign:
		return pgerr.New(pgerr.InvalidParameterValue, "cannot replace existing key").
			WithDetail("The path assumes key is a composite object, but it is a scalar value.")
	case doc.Kind().IsScalar():
		b.Add(doc)
		return nil
	}
	b.Open(doc.Kind())
	if doc.Kind() == Object {
		err = b.editObject(doc, e, level)
	} else {
		err = b.editArray(doc, e, level)
	}
	if err == nil {
		b.Close()
	}
	return err
}

// adds reports whether the edit makes a step that the document lacks.
func (e *Edit) adds(level int) bool {
	return e.Action == Assign || level == len(e.Path)-1 && e.Action != Replace && e.Action != Delete
}

func (b *Builder) editObject(doc Binary, e *Edit, level int) error {
	step := e.Path[level]
	for key, child := range Children(doc) {
		if key != step {
			b.Key(key)
			b.Add(child)
		}
	}
	old, found := doc.Field(step)
	switch {
	case found && level < len(e.Path)-1:
		b.Key(step)
		return b.edit(old, e, level+1)
	case found && (e.Action == InsertBefore || e.Action == InsertAfter):
		return pgerr.New(pgerr.InvalidParameterValue, "cannot replace existing key").
			WithHint("Try using the function jsonb_set to replace key value.")
	case e.adds(level) || found && e.Action == Replace:
		b.Key(step)
		b.addNew(e, level+1)
	}
	return nil
}

func (b *Builder) editArray(doc Binary, e *Edit, level int) error {
	count := doc.Len()
	index, ok := ParseIndex(e.Path[level])
	switch {
	case !ok:
		return pgerr.New(pgerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, e.Path[level])
	case index < -count && e.Action == Assign:
		return pgerr.New(pgerr.InvalidParameterValue, "path element at position %d is out of range: %d", level+1, index)
	case index < 0:
		index += count
	}
	if index < 0 && e.adds(level) {
		b.Add(e.Value)
	}
	for i := range count {
		if _, element := doc.child(i, count); i != index {
			b.Add(element)
		} else if err := b.editElement(element, e, level); err != nil {
			return err
		}
	}
	if index >= count && e.adds(level) {
		if e.Action == Assign {
			b.addNulls(index - count)
		}
		b.addNew(e, level+1)
	}
	return nil
}

func (b *Builder) editElement(old Binary, e *Edit, level int) error {
	if level < len(e.Path)-1 {
		return b.edit(old, e, level+1)
	}
	if e.Action == InsertAfter {
		b.Add(old)
	}
	if e.Action != Delete {
		b.Add(e.Value)
	}
	if e.Action == InsertBefore {
		b.Add(old)
	}
	return nil
}

func (b *Builder) addNulls(count int) {
	const paddedBytes = len(NullValue) + 4
	if count > 0 && b.admits(min(count, math.MaxInt32)*paddedBytes) {
		for range count {
			b.Add(NullValue)
		}
	}
}

// addNew adds the value inside a new container for each step from level on.
func (b *Builder) addNew(e *Edit, level int) {
	for _, step := range e.Path[level:] {
		if index, ok := ParseIndex(step); ok {
			b.Open(Array)
			b.addNulls(index)
		} else {
			b.Open(Object)
			b.Key(step)
		}
	}
	b.Add(e.Value)
	for range e.Path[level:] {
		b.Close()
	}
}

// AddConcatenated adds x || y: two objects merged, or else all the elements of both, where
// anything but an array counts as one.
func (b *Builder) AddConcatenated(x, y Binary) {
	kind := Array
	if x.Kind() == Object && y.Kind() == Object {
		kind = Object
	}
	b.Open(kind)
	for _, side := range [...]Binary{x, y} {
		if side.Kind() == kind {
			b.AddChildren(side)
		} else {
			b.Add(side)
		}
	}
	b.Close()
}
