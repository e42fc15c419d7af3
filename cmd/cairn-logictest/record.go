package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// engine is the name that skipif and onlyif know the servers by.
const engine = "postgresql"

// record is a statement or a query, with what is expected of it.
type record struct {
	line int
	sql  string
	// mustFail is set for "statement error".
	mustFail bool
	// columns has I, R or T for each column of a query. It is empty for a statement.
	columns, sortMode string
	// Queries with the same label have the same result.
	label string
	// expected is the values, one a line, or one line that gives their hash.
	expected []string
}

func readFile(path string) ([]record, error) {
	text, err := os.ReadFile(path)
	if err == nil && strings.HasSuffix(path, ".gz") {
		var reader *gzip.Reader
		if reader, err = gzip.NewReader(bytes.NewReader(text)); err == nil {
			text, err = io.ReadAll(reader)
		}
	}
	if err != nil {
		return nil, err
	}
	return parseRecords(string(text))
}

// parseRecords returns the records that apply to the engine, up to a halt.
func parseRecords(text string) (records []record, err error) {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	skipped := false
	for at := 0; at < len(lines); at++ {
		words := strings.Fields(lines[at])
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		switch command := words[0]; {
		case (command == "skipif" || command == "onlyif") && len(words) > 1:
			skipped = skipped || (words[1] == engine) == (command == "skipif")
			continue
		case command == "halt" && !skipped:
			return records, nil
		case command == "halt", command == "hash-threshold":
			// Each expected result shows for itself whether it was hashed.
		case (command == "statement" || command == "query") && len(words) > 1:
			body := lines[at+1:]
			if end := slices.Index(body, ""); end >= 0 {
				body = body[:end]
			}
			if !skipped {
				records = append(records, newRecord(at+1, words, body))
			}
			at += len(body)
		default:
			return nil, fmt.Errorf("line %d: %q starts no record", at+1, lines[at])
		}
		skipped = false
	}
	return records, nil
}

func newRecord(line int, heading, body []string) record {
	r := record{line: line}
	if end := slices.Index(body, "----"); end >= 0 {
		body, r.expected = body[:end], body[end+1:]
	}
	r.sql = strings.Join(body, "\n")
	if heading[0] == "statement" {
		r.mustFail = heading[1] == "error"
		return r
	}
	heading = append(heading, "", "")
	r.columns, r.sortMode, r.label = heading[1], heading[2], heading[3]
	return r
}
