package parse

import (
	"reflect"
	"strconv"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// pg_query hands a tree over as protobuf or as JSON. Writing protobuf takes it four
// times as long as all the rest, and time quadratic in the depth. But protojson
// reads JSON slower still, so this file has a reader for just what pg_query writes.
//
// maxJSONTextBytes keeps the JSON, of up to a few hundred bytes for each byte of
// text, below the gigabyte at which pg_query ends the process.
const maxJSONTextBytes = 1 << 20

// parseTree parses a text that the guard has passed, and found to have so many bytes.
func parseTree(sql string, bytes int) (*pg.ParseResult, error) {
	if bytes <= maxJSONTextBytes {
		text, err := parser.ParseToJSON(sql)
		if err != nil {
			return nil, err
		}
		if tree, ok := readTree(text); ok {
			return tree, nil
		}
	}
	encoded, err := parser.ParseToProtobuf(sql)
	if err != nil {
		return nil, err
	}
	var tree pg.ParseResult
	// A level that the guard counts may be several messages.
	if err := (proto.UnmarshalOptions{RecursionLimit: 8 * MaxDepth}).Unmarshal(encoded, &tree); err != nil {
		return nil, errTooDeep()
	}
	return &tree, nil
}

// layout says where the members of a JSON object go in the struct of a message.
type layout struct {
	typ    reflect.Type
	fields map[string]*member
}

type member struct {
	index int // of the struct's field
	// wrapper is set for a case of a oneof: the struct whose one field has the value.
	wrapper reflect.Type
	message *layout
	enum    map[string]int64
}

var treeLayout = sync.OnceValue(func() *layout {
	return layoutOf(new(pg.ParseResult).ProtoReflect(), map[reflect.Type]*layout{})
})

func layoutOf(empty protoreflect.Message, known map[reflect.Type]*layout) *layout {
	value := reflect.ValueOf(empty.Interface()).Elem()
	if known[value.Type()] != nil {
		return known[value.Type()]
	}
	l := &layout{typ: value.Type(), fields: map[string]*member{}}
	known[l.typ] = l
	for i := range empty.Descriptor().Fields().Len() {
		field, m := empty.Descriptor().Fields().Get(i), &member{}
		l.fields[field.JSONName()] = m
		switch blank := empty.NewField(field); {
		case field.Message() != nil && field.IsList():
			m.message = layoutOf(blank.List().NewElement().Message(), known)
		case field.Message() != nil:
			m.message = layoutOf(blank.Message(), known)
		case field.Enum() != nil:
			m.enum = map[string]int64{}
			for j, labels := 0, field.Enum().Values(); j < labels.Len(); j++ {
				m.enum[string(labels.Get(j).Name())] = int64(labels.Get(j).Number())
			}
		}
		for m.index = 0; !holds(l.typ.Field(m.index), field); {
			m.index++
		}
		if field.ContainingOneof() != nil {
			empty.Set(field, empty.NewField(field))
			m.wrapper = value.Field(m.index).Elem().Type().Elem()
		}
	}
	return l
}

// holds reports whether a field of a generated struct is where a message has field.
func holds(generated reflect.StructField, field protoreflect.FieldDescriptor) bool {
	if oneof := field.ContainingOneof(); oneof != nil {
		return generated.Tag.Get("protobuf_oneof") == string(oneof.Name())
	}
	return strings.Contains(generated.Tag.Get("protobuf"), ",name="+string(field.Name())+",")
}

// treeReader reads JSON that has no white space. Its methods report whether the
// text was as they expect.
type treeReader struct {
	text string
	at   int
}

func readTree(text string) (*pg.ParseResult, bool) {
	tree, r := new(pg.ParseResult), treeReader{text: text}
	return tree, r.object(treeLayout(), reflect.ValueOf(tree).Elem()) && r.at == len(text)
}

func (r *treeReader) take(c byte) bool {
	if r.at == len(r.text) || r.text[r.at] != c {
		return false
	}
	r.at++
	return true
}

func (r *treeReader) object(l *layout, message reflect.Value) bool {
	if !r.take('{') {
		return false
	}
	for !r.take('}') {
		name, ok := r.quoted()
		m := l.fields[name]
		if !ok || m == nil || !r.take(':') {
			return false
		}
		field := message.Field(m.index)
		if m.wrapper != nil {
			wrapper := reflect.New(m.wrapper)
			field.Set(wrapper)
			field = wrapper.Elem().Field(0)
		}
		if !r.value(m, field) {
			return false
		}
		r.take(',')
	}
	return true
}

func (r *treeReader) value(m *member, into reflect.Value) bool {
	switch into.Kind() {
	case reflect.Pointer:
		message := reflect.New(m.message.typ)
		into.Set(message)
		return r.object(m.message, message.Elem())
	case reflect.Slice:
		ok := r.take('[')
		for n := 0; ok && !r.take(']'); n++ {
			into.Grow(1)
			into.SetLen(n + 1)
			ok = r.value(m, into.Index(n))
			r.take(',')
		}
		return ok
	case reflect.String:
		// A copy, since a name may last as long as a plan or a table.
		text, ok := r.quoted()
		into.SetString(strings.Clone(text))
		return ok
	default:
		return r.scalar(m, into)
	}
}

func (r *treeReader) scalar(m *member, into reflect.Value) bool {
	if m.enum != nil {
		label, _ := r.quoted()
		number, ok := m.enum[label]
		into.SetInt(number)
		return ok
	}
	start := r.at
	for r.at < len(r.text) && r.text[r.at] != ',' && r.text[r.at] != '}' && r.text[r.at] != ']' {
		r.at++
	}
	word := r.text[start:r.at]
	if into.Kind() == reflect.Bool {
		into.SetBool(word == "true")
		return word == "true" || word == "false"
	}
	number, err := strconv.Atoi(word)
	if into.CanInt() {
		into.SetInt(int64(number))
	} else if into.CanUint() {
		into.SetUint(uint64(number))
	}
	return err == nil && (into.CanInt() || into.CanUint())
}

// quoted reads a string. Go has all of the escapes that pg_query writes.
func (r *treeReader) quoted() (string, bool) {
	if !r.take('"') {
		return "", false
	}
	escaped := false
	for end := r.at; end < len(r.text); end++ {
		switch r.text[end] {
		case '\\':
			escaped, end = true, end+1
		case '"':
			literal := r.text[r.at-1 : end+1]
			if r.at = end + 1; !escaped {
				return literal[1 : len(literal)-1], true
			}
			text, err := strconv.Unquote(literal)
			return text, err == nil
		}
	}
	return "", false
}
