package workload

import (
	"bytes"
	"encoding/csv"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func generate(t *testing.T, shape *Shape, rows int, seed uint64) []byte {
	t.Helper()
	data, err := io.ReadAll(shape.NewReader(rows, seed))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestShapesYieldCSVWithDistinctKeys(t *testing.T) {
	for _, shape := range Shapes {
		for _, rows := range []int{0, 1, 5000} {
			records, err := csv.NewReader(bytes.NewReader(generate(t, shape, rows, 1))).ReadAll()
			if err != nil || len(records) != rows+1 || len(records[0]) != len(shape.Columns) {
				t.Fatalf("%s: %d lines for %d rows: %v", shape.Name, len(records), rows, err)
			}
			keys := map[string]bool{}
			for _, record := range records {
				keys[strings.Join(record[:strings.Count(shape.Key, ",")+1], ", ")] = true
			}
			if len(keys) != len(records) || !keys[shape.Key] {
				t.Errorf("%s: %d distinct keys on %d lines", shape.Name, len(keys), len(records))
			}
		}
	}
}

func TestOnlyTheSeedChangesTheData(t *testing.T) {
	for _, shape := range Shapes {
		data := generate(t, shape, 200, 1)
		if err := iotest.TestReader(shape.NewReader(200, 1), data); err != nil {
			t.Errorf("%s: %v", shape.Name, err)
		}
		if bytes.Equal(data, generate(t, shape, 200, 2)) {
			t.Errorf("%s ignores the seed", shape.Name)
		}
	}
}

func TestRequestVariables(t *testing.T) {
	request := Request("SELECT :n, :name")
	variables := []Variable{between("unused", 1, 2), between("n", 7, 7), {Name: "name", Low: 9, High: 9, Skewed: true}}
	if got := request.Sample(variables, rand.New(rand.NewPCG(1, 0))); got != "SELECT 7, 9" {
		t.Errorf("sample is %q", got)
	}
	if got := request.Script(variables); got != "\\set n random(7, 7)\n\\set name random_zipfian(9, 9, 1.1)\nSELECT :n, :name;\n" {
		t.Errorf("script is %q", got)
	}
	if sql, parameters := request.Prepared(variables); sql != "SELECT $1, $2" || !slices.Equal(parameters, variables[1:]) {
		t.Errorf("prepared, it is %q of %v", sql, parameters)
	}
}

func TestPartsMakeUpTheWhole(t *testing.T) {
	header, whole, _ := bytes.Cut(generate(t, History, 300, 1), []byte("\n"))
	reader := History.NewReader(300, 1)
	var joined []byte
	for _, rows := range []int{100, 0, 200} {
		part, err := io.ReadAll(reader.Next(rows))
		first, rest, _ := bytes.Cut(part, []byte("\n"))
		if err != nil || !bytes.Equal(first, header) {
			t.Fatalf("a part starts with %q: %v", first, err)
		}
		joined = append(joined, rest...)
	}
	if !bytes.Equal(joined, whole) {
		t.Error("the parts differ from the whole")
	}
}

func TestOneAccountLeadsTheSkewedShape(t *testing.T) {
	if rows := bytes.Count(generate(t, Skewed, 10_000, 1), []byte("\n001000000000000001,")); rows < 1500 || rows > 3500 {
		t.Errorf("the first of 100 accounts has %d rows of 10,000", rows)
	}
}
