// Package jsondoc reads, builds and searches JSON documents in their two forms: Text,
// as written, and Binary. Both are strings, and any part of one is a substring that is
// a document itself, so walking a document allocates nothing.
package jsondoc

import (
	"iter"

	"cairn/sql/pgerr"
)

const (
	// MaxDepth bounds the nesting of a document, and so every recursion over one.
	MaxDepth = 10_000
	// MaxBytes bounds the size of a Binary document.
	MaxBytes = 1<<28 - 1
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds, in the order in which they sort. Their numbers are part of the storage format.
const (
	Null Kind = iota
	String
	Number
	Boolean
	Array
	Object
)

// String returns the name that json_typeof gives.
func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// IsScalar reports whether k is neither Array nor Object.
func (k Kind) IsScalar() bool { return k < Array }

// Document is what the two forms have in common.
type Document[D any] interface {
	~string
	// Check must pass before the strings or keys of a whole document are read.
	Check() error
	Kind() Kind
	// Len is the number of children of an array or object.
	Len() int
	// Field finds a key, and fails on anything but an object.
	Field(key string) (D, bool)
	// Index finds an element, counting from the end if negative, and fails on anything
	// but an array.
	Index(i int) (D, bool)
	// Next returns the child of an array or object at a cursor, which starts at 0, and
	// the cursor after it. Past the last child, that is 0.
	Next(cursor int) (key string, child D, next int)
	// Unquoted returns the content of a string, or the text of anything else.
	Unquoted() string
}

// Children yields the children of an array or object, with their keys if they have any.
func Children[D Document[D]](doc D) iter.Seq2[string, D] {
	return func(yield func(string, D) bool) {
		key, child, cursor := doc.Next(0)
		for cursor != 0 && yield(key, child) {
			key, child, cursor = doc.Next(cursor)
		}
	}
}

// TooDeep is the error for nesting beyond MaxDepth.
func TooDeep() error {
	return pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
		WithDetail("A JSON value cannot be nested more than %d levels deep.", MaxDepth)
}
