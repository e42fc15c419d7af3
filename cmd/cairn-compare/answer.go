package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// answer is all of a server's reply that has to agree with the other's.
type answer struct {
	// code is the SQLSTATE of an error. Its message is only shown.
	code, message string
	tag, columns  string
	rows          []string
}

func readAnswer(reply *pgconn.MultiResultReader, ordered bool) (a answer) {
	for reply.NextResult() {
		result := reply.ResultReader()
		for _, field := range result.FieldDescriptions() {
			a.columns += fmt.Sprintf("%s:%d ", field.Name, field.DataTypeOID)
		}
		for result.NextRow() {
			a.rows = append(a.rows, rowText(result.Values()))
		}
		tag, _ := result.Close() // the reply keeps the error
		a.tag = tag.String()
	}
	if err := reply.Close(); err != nil {
		a = answer{code: "none", message: err.Error()}
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
			a.code = failure.Code
		}
	}
	if !ordered {
		slices.Sort(a.rows)
	}
	return a
}

func rowText(values [][]byte) string {
	cells := make([]string, len(values))
	for i, value := range values {
		if cells[i] = "NULL"; value != nil {
			cells[i] = strconv.Quote(string(value))
		}
	}
	return strings.Join(cells, " ")
}

// differenceFrom describes how Cairn's answer differs from PostgreSQL's, if it does.
func (a answer) differenceFrom(want answer) string {
	versus := func(what string, got, want any) string {
		return fmt.Sprintf("%s: Cairn has %v and PostgreSQL %v", what, got, want)
	}
	switch {
	case a.code != want.code:
		return versus("the error", strconv.Quote(a.message), strconv.Quote(want.message))
	case a.columns != want.columns:
		return versus("the columns", a.columns, want.columns)
	case a.tag != want.tag:
		return versus("the tag", a.tag, want.tag)
	case len(a.rows) != len(want.rows):
		return versus("the number of rows", len(a.rows), len(want.rows))
	}
	for i := range a.rows {
		if a.rows[i] != want.rows[i] {
			return versus("row "+strconv.Itoa(i+1), a.rows[i], want.rows[i])
		}
	}
	return ""
}
