package types

import "encoding/binary"

// A record is held as a string: for each field, its typeTag and then its value as
// an element. Fields that it lacks at the end are NULL, so a composite type can
// gain one without a rewrite.

const recordOID, recordArrayOID = 2249, 2287

// Field is a field of a record or composite type.
type Field struct {
	Name string
	Type Type
}

var (
	// Record is an anonymous record whose fields are not known. As the argument of
	// a function it stands for any record or composite type.
	Record         = RecordOf(nil)
	recordArray, _ = ArrayOf(Record)
)

// RecordOf returns the type of anonymous records that have these fields.
func RecordOf(fields []Field) Type {
	t := NewComposite(recordOID, recordArrayOID, "record", fields)
	t.Category = CategoryPseudo
	return t
}

// NewComposite returns a composite type, or the type of a table's rows.
func NewComposite(oid, arrayOID uint32, name string, fields []Field) Type {
	return withArray(&Def{
		OID: oid, Name: name, SQLName: name, Rep: RepText, Size: -1, Category: CategoryComposite,
		Fields: fields, SortForm: recordSortForm,
		ParseText: parseRecord, ParseBinary: parseRecordBinary, AppendText: appendRecord, AppendBinary: appendRecordBinary,
	}, arrayOID)
}

// IsRecord reports whether t is a record, a composite type or a domain over one.
func (t Type) IsRecord() bool { return t.OID == recordOID || t.Category == CategoryComposite }

// AppendField adds one row of v to a record, which starts as no bytes at all.
func AppendField(record []byte, v *Vector, row int) []byte {
	return appendElement(binary.BigEndian.AppendUint16(record, uint16(v.Type.tag())), v, row)
}

// AppendNullField adds a NULL of a type to a record.
func AppendNullField(record []byte, t Type) []byte {
	return appendNullElement(binary.BigEndian.AppendUint16(record, uint16(t.tag())), t.Rep)
}

// RecordReader yields the fields of a record in turn.
type RecordReader struct{ rest string }

// ReadRecord starts at the first field.
func ReadRecord(record string) RecordReader { return RecordReader{record} }

// More reports whether a field is left.
func (r *RecordReader) More() bool { return r.rest != "" }

// IsNull reports whether the next field is NULL.
func (r *RecordReader) IsNull() bool { return r.rest == "" || r.rest[tagBytes] == 0 }

// Holds reports whether the next field can be read as a value of type t. It may
// not be so where anonymous records of different makes meet, as in a CASE.
func (r *RecordReader) Holds(t Type) bool {
	if r.IsNull() {
		return true
	}
	have, want := tagAt(r.rest), t.tag()
	if have == arrayTag && want == arrayTag {
		array, _ := cutCounted(r.rest[tagBytes+1:])
		if array == "" {
			return true
		}
		have, want = tagAt(array), t.Elem.tag()
	}
	return have == want || have.isString() && want.isString()
}

func (t typeTag) isString() bool {
	return t == typeTag(Unknown.OID) || t != arrayTag && t != recordTag && scalarsByTag[t].Category == CategoryString
}

// Next appends the next field to out, whose type it Holds. Past the end it appends NULL.
func (r *RecordReader) Next(out *Vector) {
	if r.IsNull() {
		out.AppendNull()
		r.Skip()
		return
	}
	r.rest = cutElement(r.rest[tagBytes:], out)
}

// NextAlone makes field i, which must be next, the only row of out, and gives out
// its type: that in fields, if it Holds. It reports whether there is such a field.
func (r *RecordReader) NextAlone(fields []Field, i int, out *Vector) bool {
	switch {
	case i < len(fields) && r.Holds(fields[i].Type):
		out.retype(fields[i].Type)
	case r.More():
		out.retype(tagAt(r.rest).typeOf(r.rest[tagBytes:]))
	default:
		return false
	}
	r.Next(out)
	return true
}

// Skip steps over the next field, if any, and returns it as AppendField wrote it.
func (r *RecordReader) Skip() (field string) {
	if r.More() {
		size := tagBytes + elementSize(r.rest[tagBytes:], tagAt(r.rest).rep())
		field, r.rest = r.rest[:size], r.rest[size:]
	}
	return field
}

// recordSortForm orders records by their fields, with NULL last. One last byte
// stands for all the NULLs at the end, written or not.
func recordSortForm(buf []byte, record string) []byte {
	end := len(buf)
	for reader := ReadRecord(record); reader.More(); {
		null, field := reader.IsNull(), reader.Skip()
		if buf = appendElementKey(buf, field[tagBytes:], tagAt(field)); !null {
			end = len(buf)
		}
	}
	return append(buf[:end], 0xFF)
}
