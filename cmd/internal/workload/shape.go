// Package workload generates data sets for the demo and the benchmark. Each
// Shape is one file, and its SQL runs unchanged on Cairn and on PostgreSQL.
package workload

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Shapes lists every shape.
var Shapes = []*Shape{History, Records, Readings, Wide, Notes, Events, Skewed, Narrow}

// Shape is a table, a generator of its rows, and the work done on it.
type Shape struct {
	Name  string
	Table string
	// Columns holds a definition for each, which starts with its name.
	Columns []string
	// Key lists the first columns, in their order.
	Key     string
	Reports []Report
	// Indexed is the column of the secondary index.
	Indexed string
	// A roll-up adds up Summed for each value of Grouped, of which Upsert writes only one.
	Grouped, Summed string
	// Latest reads one row by key, Prefix about a hundred, Secondary a few by Indexed,
	// and Upsert writes one. Their answers depend only on the data and the Variables.
	Latest, Prefix, Secondary, Upsert Request
	// Variables returns what the requests draw from, for a table of that size.
	Variables func(rows int) []Variable

	// generator returns a function that appends each row in turn, as CSV. No two
	// rows have the same key.
	generator func(rows int, random *rand.Rand) func(buf []byte) []byte
}

// Report is a query over the whole table, with a definite order of rows.
type Report struct {
	Name string
	SQL  string
	// Target is how many times faster than PostgreSQL it should run.
	Target float64
}

// Request is a short statement in which :name stands for a Variable.
type Request string

// Variable is an integer drawn from Low to High, both included.
type Variable struct {
	Name      string
	Low, High int64
	// Skewed draws by Zipf's law, with Low the most frequent, instead of evenly.
	Skewed bool
}

func between(name string, low, high int64) Variable {
	return Variable{Name: name, Low: low, High: high}
}

// zipfExponent gives the first of 10,000 values about one draw in seven.
const zipfExponent = 1.1

// Draw returns one value.
func (v Variable) Draw(random *rand.Rand) int64 {
	if v.Skewed {
		return v.Low + int64(rand.NewZipf(random, zipfExponent, 1, uint64(v.High-v.Low)).Uint64())
	}
	return v.Low + random.Int64N(v.High-v.Low+1)
}

// function is how pgbench draws a value.
func (v Variable) function() string {
	if v.Skewed {
		return fmt.Sprintf("random_zipfian(%d, %d, %g)", v.Low, v.High, zipfExponent)
	}
	return fmt.Sprintf("random(%d, %d)", v.Low, v.High)
}

// Names returns the name of each shape.
func Names() []string {
	names := make([]string, len(Shapes))
	for i, shape := range Shapes {
		names[i] = shape.Name
	}
	return names
}

// Named returns the shape of that name.
func Named(name string) (*Shape, error) {
	for _, shape := range Shapes {
		if shape.Name == name {
			return shape, nil
		}
	}
	return nil, fmt.Errorf("no shape is named %q; there are %s", name, strings.Join(Names(), ", "))
}

// ColumnNames returns the names of the columns.
func (s *Shape) ColumnNames() []string {
	names := make([]string, len(s.Columns))
	for i, definition := range s.Columns {
		names[i], _, _ = strings.Cut(definition, " ")
	}
	return names
}

// KeyColumns is the number of columns in the key.
func (s *Shape) KeyColumns() int { return strings.Count(s.Key, ",") + 1 }

// ColumnType returns the type of the column at a position.
func (s *Shape) ColumnType(position int) string {
	_, rest, _ := strings.Cut(s.Columns[position], " ")
	return strings.TrimSpace(strings.TrimSuffix(rest, "NOT NULL"))
}

// As returns the same shape for a table of another name.
func (s *Shape) As(table string) *Shape {
	renamed := *s
	renamed.Table, renamed.Reports = table, slices.Clone(s.Reports)
	for i, report := range s.Reports {
		renamed.Reports[i].SQL = strings.ReplaceAll(report.SQL, s.Table, table)
	}
	for _, request := range []*Request{&renamed.Latest, &renamed.Prefix, &renamed.Secondary, &renamed.Upsert} {
		*request = Request(strings.ReplaceAll(string(*request), s.Table, table))
	}
	return &renamed
}

// CreateTable is the statement that creates the table with its key.
func (s *Shape) CreateTable() string {
	return fmt.Sprintf("CREATE TABLE %s (\n    %s,\n    PRIMARY KEY (%s)\n)", s.Table, strings.Join(s.Columns, ",\n    "), s.Key)
}

// CreateUnkeyed is the statement that creates the table for AddKey to finish.
func (s *Shape) CreateUnkeyed() string {
	return fmt.Sprintf("CREATE TABLE %s (%s)", s.Table, strings.Join(s.Columns, ", "))
}

// AddKey is the statement that gives the table its key after a load.
func (s *Shape) AddKey() string {
	return fmt.Sprintf("ALTER TABLE %s ADD PRIMARY KEY (%s)", s.Table, s.Key)
}

// CopyFrom is the statement that loads what a Reader yields.
func (s *Shape) CopyFrom() string {
	return "COPY " + s.Table + " FROM STDIN (FORMAT csv, HEADER)"
}

// Script returns the request as a script for pgbench.
func (r Request) Script(variables []Variable) string {
	var script strings.Builder
	for _, v := range variables {
		if v.mention().MatchString(string(r)) {
			fmt.Fprintf(&script, "\\set %s %s\n", v.Name, v.function())
		}
	}
	return script.String() + string(r) + ";\n"
}

// Sample returns the request as a statement, with a value for each variable.
func (r Request) Sample(variables []Variable, random *rand.Rand) string {
	sql := string(r)
	for _, v := range variables {
		sql = v.mention().ReplaceAllString(sql, strconv.FormatInt(v.Draw(random), 10))
	}
	return sql
}

// Prepared returns the request with a parameter for each variable that it mentions, and those variables.
func (r Request) Prepared(variables []Variable) (sql string, parameters []Variable) {
	sql = string(r)
	for _, v := range variables {
		if v.mention().MatchString(sql) {
			parameters = append(parameters, v)
			sql = v.mention().ReplaceAllLiteralString(sql, "$"+strconv.Itoa(len(parameters)))
		}
	}
	return sql, parameters
}

func (v Variable) mention() *regexp.Regexp { return regexp.MustCompile(":" + v.Name + `\b`) }
