package main

import (
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// checker judges the answers to the records of one file.
type checker struct {
	// labelled has the hash of the first result under each label.
	labelled map[string]string
}

// check returns why an answer is not what a record expects, or nil.
func (c checker) check(r record, results []*pgconn.Result, failure error) error {
	switch {
	case r.mustFail && failure == nil:
		return errors.New("the statement should have failed")
	case r.mustFail:
		return nil
	case failure != nil || r.columns == "":
		return failure
	case len(results) != 1:
		return fmt.Errorf("got %d results", len(results))
	}
	values, err := sortedValues(r, results[0])
	if err != nil {
		return err
	}
	hash := hashOf(values)
	if r.label != "" && c.labelled[r.label] == "" {
		c.labelled[r.label] = hash
	}
	if len(r.expected) == 1 && strings.Contains(r.expected[0], " values hashing to ") {
		values = []string{hash}
	}
	switch {
	case !slices.Equal(values, r.expected):
		return fmt.Errorf("got %.200q, want %.200q", strings.Join(values, " "), strings.Join(r.expected, " "))
	case r.label != "" && c.labelled[r.label] != hash:
		return fmt.Errorf("the result differs from the first with the label %s", r.label)
	default:
		return nil
	}
}

func sortedValues(r record, result *pgconn.Result) ([]string, error) {
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		if len(row) != len(r.columns) {
			return nil, fmt.Errorf("got %d columns, want %d", len(row), len(r.columns))
		}
		for column, value := range row {
			rows[i] = append(rows[i], render(value, result.FieldDescriptions[column].DataTypeOID, r.columns[column]))
		}
	}
	if r.sortMode == "rowsort" {
		slices.SortFunc(rows, slices.Compare)
	}
	values := slices.Concat(rows...)
	if r.sortMode == "valuesort" {
		slices.Sort(values)
	}
	return values, nil
}

func hashOf(values []string) string {
	hash := md5.New()
	for _, value := range values {
		_, _ = io.WriteString(hash, value+"\n")
	}
	return fmt.Sprintf("%d values hashing to %x", len(values), hash.Sum(nil))
}

// render writes a value as the corpus does for a kind of column. Text that is no
// number counts as 0, and an integer is cut off at its point.
func render(value []byte, oid uint32, kind byte) string {
	text := string(value)
	if oid == pgtype.BoolOID {
		text = strings.NewReplacer("t", "1", "f", "0").Replace(text)
	}
	number, _ := strconv.ParseFloat(text, 64)
	switch {
	case value == nil:
		return "NULL"
	case kind == 'R':
		return strconv.FormatFloat(number, 'f', 3, 64)
	case kind == 'I':
		whole, _, _ := strings.Cut(text, ".")
		integer, err := strconv.ParseInt(whole, 10, 64)
		if err != nil || strings.Contains(text, "e") {
			integer = int64(number)
		}
		return strconv.FormatInt(integer, 10)
	case text == "":
		return "(empty)"
	}
	printable := []byte(text)
	for i, c := range printable {
		if c < ' ' || c > '~' {
			printable[i] = '@'
		}
	}
	return string(printable)
}
