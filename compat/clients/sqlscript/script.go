// Package sqlscript reads, runs and writes the SQL scripts in testdata, whose
// README gives their format.
package sqlscript

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	outputMark = "----"
	inputMark  = "<<<<"
)

// Record is a statement of a script, and its output.
type Record struct {
	// Line is the line of the file on which the statement starts.
	Line int
	// SQL is empty in a record of comments alone.
	SQL    string
	CopyIn []byte
	// The words after the output mark.
	Sort, Simple, Brief, Planned bool
	Output                       []string

	// source is the record as written, without its output.
	source []string
}

// lineReader hands out the lines of a script.
type lineReader struct {
	lines []string
	next  int
}

func (r *lineReader) takeWhile(wanted func(line string) bool) []string {
	first := r.next
	for r.next < len(r.lines) && wanted(r.lines[r.next]) {
		r.next++
	}
	return r.lines[first:r.next]
}

// takeMark returns the words after a mark, if the next line has it.
func (r *lineReader) takeMark(mark string) (words []string, ok bool) {
	if r.next == len(r.lines) || !hasMark(r.lines[r.next], mark) {
		return nil, false
	}
	r.next++
	return strings.Fields(r.lines[r.next-1])[1:], true
}

func hasMark(line, mark string) bool { return line == mark || strings.HasPrefix(line, mark+" ") }

// Parse reads a script.
func Parse(text string) ([]Record, error) {
	reader := &lineReader{lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	var records []Record
	for {
		reader.takeWhile(func(line string) bool { return line == "" })
		if reader.next == len(reader.lines) {
			return records, nil
		}
		record, err := reader.record()
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", record.Line, err)
		}
		records = append(records, record)
	}
}

func (r *lineReader) record() (record Record, err error) {
	first := r.next
	r.takeWhile(func(line string) bool { return strings.HasPrefix(line, "#") })
	record.Line = r.next + 1
	record.SQL = strings.Join(r.takeWhile(func(line string) bool {
		return line != "" && !hasMark(line, outputMark) && !hasMark(line, inputMark)
	}), "\n")
	if words, ok := r.takeMark(inputMark); ok {
		data := r.takeWhile(func(line string) bool { return !hasMark(line, outputMark) })
		if record.CopyIn, err = copyData(data, words); err != nil {
			return record, err
		}
	}
	words, marked := r.takeMark(outputMark)
	record.source = slices.Clone(r.lines[first:r.next])
	if !marked && record.SQL != "" {
		record.source = append(record.source, outputMark)
	}
	record.Output = r.takeWhile(func(line string) bool { return line != "" })
	return record, record.setOptions(words)
}

func (r *Record) setOptions(words []string) error {
	options := map[string]*bool{"sort": &r.Sort, "simple": &r.Simple, "brief": &r.Brief, "planned": &r.Planned}
	for _, word := range words {
		option, known := options[word]
		if !known {
			return fmt.Errorf("unknown word %q after %s", word, outputMark)
		}
		*option = true
	}
	return nil
}

func copyData(lines, words []string) ([]byte, error) {
	quoted := slices.Equal(words, []string{"quoted"})
	if !quoted && len(words) > 0 {
		return nil, fmt.Errorf("unknown words %q after %s", words, inputMark)
	}
	var data []byte
	for _, line := range lines {
		if !quoted {
			data = append(append(data, line...), '\n')
			continue
		}
		unquoted, err := strconv.Unquote(line)
		if err != nil {
			return nil, fmt.Errorf("%s is not a string literal", line)
		}
		data = append(data, unquoted...)
	}
	return data, nil
}

// Format is the inverse of Parse.
func Format(records []Record) string {
	texts := make([]string, len(records))
	for i, record := range records {
		texts[i] = strings.Join(slices.Concat(record.source, record.Output), "\n") + "\n"
	}
	return strings.Join(texts, "\n")
}
