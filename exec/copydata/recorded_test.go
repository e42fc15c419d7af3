package copydata

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

var (
	recordFrom  = flag.String("record", "", "record "+recordedPath+" from the PostgreSQL 17 at this `URL`")
	recordCases = flag.Int("cases", 60, "how many inputs -record makes up for each dialect")
)

// Each line holds a dialect, an input and what PostgreSQL made of it.
const (
	recordedPath   = "testdata/postgres.txt"
	recordedFormat = "%s %q %q\n"
)

// dialect is a table and the options of COPY, for us and as SQL.
type dialect struct {
	name, sql string
	options   plan.CopyOptions
	columns   []plan.Result
}

var dialects = func() []dialect {
	a, b, n := plan.Result{Name: "a", Type: types.Text}, plan.Result{Name: "b", Type: types.Text}, plan.Result{Name: "b", Type: types.Int4}
	one, two, mixed := []plan.Result{a}, []plan.Result{a, b}, []plan.Result{a, n}
	text := plan.CopyOptions{Delimiter: '\t', Null: `\N`}
	csv := plan.CopyOptions{Format: plan.CopyCSV, Delimiter: ',', Quote: '"', Escape: '"'}
	textHeader, textCustom, csvHeader, csvMatch, csvEscape, csvForced := text, text, csv, csv, csv, csv
	textHeader.Header, textHeader.MatchHeader = true, true
	textCustom.Delimiter, textCustom.Null = '|', ""
	csvHeader.Header = true
	csvMatch.Header, csvMatch.MatchHeader = true, true
	csvEscape.Delimiter, csvEscape.Quote, csvEscape.Escape = ';', '\'', '\\'
	csvForced.Null, csvForced.ForceNotNull, csvForced.ForceNull = "x", []bool{true, false}, []bool{true, true}
	return []dialect{
		{"text0", "FORMAT text", text, nil},
		{"text1", "FORMAT text", text, one},
		{"text", "FORMAT text", text, mixed},
		{"text-match", "HEADER MATCH", textHeader, two},
		{"text-custom", "DELIMITER '|', NULL ''", textCustom, two},
		{"csv1", "FORMAT csv", csv, one},
		{"csv", "FORMAT csv", csv, mixed},
		{"csv-header", "FORMAT csv, HEADER", csvHeader, two},
		{"csv-match", "FORMAT csv, HEADER MATCH", csvMatch, two},
		{"csv-escape", `FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\'`, csvEscape, two},
		{"csv-forced", "FORMAT csv, NULL 'x', FORCE_NOT_NULL (a), FORCE_NULL (a, b)", csvForced, two},
		{"binary", "FORMAT binary", plan.CopyOptions{Format: plan.CopyBinary}, mixed},
	}
}()

func dialectNamed(name string) dialect {
	return dialects[slices.IndexFunc(dialects, func(d dialect) bool { return d.name == name })]
}

func TestAgainstPostgreSQL(t *testing.T) {
	if *recordFrom != "" {
		record(t)
	}
	for _, c := range recorded(t) {
		for _, bufferBytes := range []int{1, 5, 16, chunkBytes} {
			if got := c.dialect.outcome(c.input, bufferBytes); got != c.outcome {
				t.Errorf("%s %q in buffers of %d:\n got %q\nwant %q", c.dialect.name, c.input, bufferBytes, got, c.outcome)
				break
			}
		}
	}
}

type recordedCase struct {
	dialect        dialect
	input, outcome string
}

func recorded(t testing.TB) (cases []recordedCase) {
	file, err := os.ReadFile(recordedPath)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		var name, input, outcome string
		if _, err := fmt.Sscanf(line, recordedFormat, &name, &input, &outcome); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		cases = append(cases, recordedCase{dialectNamed(name), input, outcome})
	}
	return cases
}

// outcome is the error that reading input gives, or else its rows, written
// first in the text format and then in the dialect.
func (d dialect) outcome(input string, bufferBytes int) string {
	rows, _, err := d.read(strings.NewReader(input), bufferBytes)
	if err != nil {
		e := pgerr.From(err)
		return describeError(string(e.Code), e.Message, e.Hint, e.Where)
	}
	return dialect{options: dialectNamed("text").options, columns: d.columns}.write(rows) + "=" + d.write(rows)
}

func describeError(code, message, hint, where string) string {
	return strings.Join([]string{code, message, hint, where}, " | ")
}

func record(t *testing.T) {
	conn, err := pgconn.Connect(t.Context(), *recordFrom)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	var file []byte
	random := rand.New(rand.NewPCG(1, 0))
	for _, d := range dialects {
		var columns []string
		for _, column := range d.columns {
			columns = append(columns, column.Name+" "+column.Type.String())
		}
		execute(t, conn, "DROP TABLE IF EXISTS pg_temp.t; CREATE TEMP TABLE t ("+strings.Join(columns, ", ")+")")
		for range *recordCases {
			input := d.makeUpInput(random)
			if strings.HasPrefix(d.outcome(input, chunkBytes), string(pgerr.ProgramLimitExceeded)) {
				continue // PostgreSQL's limit on a row is higher
			}
			file = fmt.Appendf(file, recordedFormat, d.name, input, d.postgresOutcome(t, conn, input))
		}
	}
	if err := os.WriteFile(recordedPath, file, 0o600); err != nil {
		t.Fatal(err)
	}
}

func execute(t *testing.T, conn *pgconn.PgConn, sql string) {
	if err := conn.Exec(t.Context(), sql).Close(); err != nil {
		t.Fatal(err)
	}
}

func (d dialect) postgresOutcome(t *testing.T, conn *pgconn.PgConn, input string) string {
	execute(t, conn, "TRUNCATE t")
	_, err := conn.CopyFrom(t.Context(), strings.NewReader(input), "COPY t FROM STDIN ("+d.sql+")")
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return describeError(e.Code, e.Message, e.Hint, e.Where)
	}
	outputOptions, _, _ := strings.Cut(strings.Replace(d.sql, " MATCH", "", 1), ", FORCE")
	var asText, asDialect strings.Builder
	_, textErr := conn.CopyTo(t.Context(), &asText, "COPY t TO STDOUT")
	_, dialectErr := conn.CopyTo(t.Context(), &asDialect, "COPY t TO STDOUT ("+outputOptions+")")
	if err := errors.Join(err, textErr, dialectErr); err != nil {
		t.Fatal(err)
	}
	return asText.String() + "=" + asDialect.String()
}

// makeUpInput writes a few good rows, and then damages them in up to two places.
func (d dialect) makeUpInput(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	rows := d.newRows()
	for range random.IntN(4) {
		for _, v := range rows.Columns {
			switch {
			case random.IntN(6) == 0:
				v.AppendNull()
			case v.Type.Is(types.Int4):
				v.Ints = append(v.Ints, random.Int64N(100))
			default:
				v.Texts = append(v.Texts, pick("", "x", "é", "a b", `\.`, `\N`, "1\n2", "1\r\n2", "\r", `"`, `'\`, ",;|\t", "\b\f\v\x01", strings.Repeat("€", 34)))
			}
		}
		rows.Rows++
	}
	input, lineEnd := d.write(rows), pick("\n", "\n", "\r\n", "\r")
	if d.options.Format != plan.CopyBinary {
		input = strings.ReplaceAll(input, "\n", lineEnd) + pick("", "", "", `\.`+lineEnd, `\.`+pick("", "\n", "\r", "\r\n", "\r\r", "x\n"))
	}
	for range random.IntN(3) {
		at := random.IntN(len(input) + 1)
		rest := input[min(at+random.IntN(2), len(input)):]
		if random.IntN(8) == 0 {
			rest = ""
		}
		if d.options.Format == plan.CopyBinary {
			input = input[:at] + pick("", "\x00", "\x01", "\x02", "\x05", "\xff") + rest
			continue
		}
		input = input[:at] + pick("", "\n", "\r", "\r\n", string(d.options.Delimiter), `"`, `""`, `'`, `\`, `\.`, `\.`+lineEnd, `\N`, "x", `"x"`, " ",
			`\101`, `\7`, `\400`, `\303\251`, `\xc3`, `\x4g`, `\xz`, `\8`, "\x00", "\xff", "\xe2\x82", "\xf0\x9f\x98\x80") + rest
	}
	return input
}
