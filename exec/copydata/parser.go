package copydata

import (
	"errors"
	"slices"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// Parser turns chunks into batches. It serves one goroutine.
type Parser struct {
	source
	env    *types.Env
	reader fieldReader
	batch  *types.Batch
	lines  []int64
	// present lists the rows that have a value in each column. Only those get a slot.
	present []types.Selection

	data string
	// The rows of the last batch, and the chunk's rows after those.
	parsed, unparsed []rowSpan
	// err is what Next returns once the rows before it are out.
	err error

	// Skipped counts the rows dropped under SkipsBadRows. Notice, if set, hears of each.
	Skipped int64
	Notice  func(*pgerr.Error)
}

// NewParser returns a parser of rows that hold the given columns of a table. Under
// HasDefault, its batches then have a flag for each that tells where it is the default.
func NewParser(options plan.CopyOptions, table string, columns []plan.Result, env *types.Env) *Parser {
	columnTypes := make([]types.Type, len(columns))
	for i, column := range columns {
		columnTypes[i] = column.Type
	}
	for range options.Defaultable {
		columnTypes = append(columnTypes, types.Bool)
	}
	p := &Parser{
		source:  source{options: options, table: table, columns: columns},
		env:     env,
		reader:  newFieldReader(options, len(columns)),
		batch:   types.NewBatch(columnTypes),
		present: make([]types.Selection, len(columns)),
	}
	if options.ForceNotNull == nil && options.ForceNull == nil && !options.HasDefault {
		p.reader.skipNulls()
	}
	return p
}

const usualFieldBytes = 8

// Reset starts on a chunk.
func (p *Parser) Reset(chunk Chunk) {
	p.data, p.unparsed, p.err = chunk.Data, chunk.rows, nil
	rows := min(len(chunk.rows), types.BatchRows)
	p.lines, p.parsed = slices.Grow(p.lines[:0], rows), slices.Grow(p.parsed[:0], rows)
	// Growing step by step would cost a small COPY as much as parsing does. But a mostly
	// empty column needs little room, so the size of the data bounds this.
	slots := min(rows, len(chunk.Data)/(usualFieldBytes*max(len(p.columns), 1)))
	p.batch.Reset()
	for i := range p.present {
		p.batch.Columns[i].Reserve(slots)
		p.present[i] = slices.Grow(p.present[i], slots)
	}
}

// Next returns the chunk's next rows, which are valid until the next call, or nil
// at the chunk's end.
func (p *Parser) Next() (*types.Batch, error) {
	p.batch.Reset()
	p.lines, p.parsed = p.lines[:0], p.parsed[:0]
	for p.err == nil && len(p.lines) < types.BatchRows && len(p.unparsed) > 0 {
		row := &p.unparsed[0]
		if text := p.data[row.start:row.end]; p.options.Format == plan.CopyBinary {
			p.err = p.parseTuple(text, row.line)
		} else {
			p.err = p.parseLine(text, row)
		}
		if p.unparsed = p.unparsed[1:]; p.err == nil {
			p.lines, p.parsed = append(p.lines, row.line), append(p.parsed, *row)
			continue
		}
		p.dropPartialRow()
		if errors.Is(p.err, errSkipped) {
			p.err = nil
		}
	}
	if p.batch.Rows = len(p.lines); p.batch.Rows == 0 {
		return nil, p.err
	}
	for i, present := range p.present {
		p.batch.Columns[i].Spread(present, p.batch.Rows)
		p.present[i] = present[:0]
	}
	return p.batch, nil
}

// dropPartialRow takes back what a bad row has left behind.
func (p *Parser) dropPartialRow() {
	for i, v := range p.batch.Columns {
		slots := len(p.lines)
		if i < len(p.present) {
			slots, _ = slices.BinarySearch(p.present[i], uint16(slots))
			p.present[i] = p.present[i][:slots]
		}
		v.SetLen(slots)
	}
}

// slotFor returns the vector to which a column's value in the current row is to be appended.
func (p *Parser) slotFor(column int) *types.Vector {
	p.present[column] = append(p.present[column], uint16(len(p.lines)))
	return p.batch.Columns[column]
}

var errSkipped = errors.New("the row is skipped")

// badValue returns the error for a value that its type cannot read.
func (p *Parser) badValue(err error, line int64, column int, value string) error {
	if !p.options.SkipsBadRows {
		return withContext(err, p.columnContext(line, column, value))
	}
	if p.Skipped++; p.Notice != nil {
		notice := pgerr.Notice(pgerr.SuccessfulCompletion, `skipping row due to data type incompatibility at line %d for column "%s"%s`,
			line, p.columns[column].Name, p.shown(value))
		notice.Where = "COPY " + p.table
		p.Notice(notice)
	}
	return errSkipped
}

// Lines returns the line number of each row of the last batch. A row that spans
// several lines has the number of its last.
func (p *Parser) Lines() []int64 { return p.lines }

// RowContext is the context of an error in a row of the last batch, such as a
// violated constraint.
func (p *Parser) RowContext(row int) string {
	span := p.parsed[row]
	return p.rowContext(span.line, p.data[span.start:span.end])
}

func (p *Parser) parseLine(text string, row *rowSpan) error {
	err := p.reader.read(text, row.plain)
	if err == nil && p.reader.count > len(p.columns) {
		err = extraData()
	}
	if err != nil {
		return withContext(err, p.rowContext(row.line, text))
	}
	fields := p.reader.fields
	if p.options.ForceNotNull != nil || p.options.ForceNull != nil {
		p.forceNulls(fields)
	}
	if p.options.HasDefault {
		if err := p.markDefaults(fields); err != nil {
			return withContext(err, p.rowContext(row.line, text))
		}
	}
	for i := range fields {
		if value := &fields[i]; !value.null {
			out := p.slotFor(value.column)
			if err := out.Type.ParseText(p.env, value.text, out); err != nil {
				return p.badValue(err, row.line, value.column, value.text)
			}
		}
	}
	if count := p.reader.count; count < len(p.columns) {
		return withContext(badFormat(`missing data for column "%s"`, p.columns[count].Name), p.rowContext(row.line, text))
	}
	return nil
}

func (p *Parser) markDefaults(fields []field) error {
	for i, value := range fields {
		if value.isDefault && !p.options.Defaultable[i] {
			return badFormat("unexpected default marker in COPY data").WithDetail(`Column "%s" has no default value.`, p.columns[i].Name)
		}
		flags := p.batch.Columns[len(p.columns)+i]
		flags.Ints, fields[i].null = append(flags.Ints, types.Truth(value.isDefault)), value.null || value.isDefault
	}
	return nil
}

// forceNulls applies FORCE_NOT_NULL to the bare NULL string, and FORCE_NULL to
// the quoted one.
func (p *Parser) forceNulls(fields []field) {
	for i, value := range fields {
		if value.null {
			fields[i].null = !isSet(p.options.ForceNotNull, i)
		} else {
			fields[i].null = isSet(p.options.ForceNull, i) && value.text == p.options.Null
		}
	}
}

func isSet(flags []bool, column int) bool { return column < len(flags) && flags[column] }
