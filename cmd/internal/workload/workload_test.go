package workload

import (
	"bytes"
	"encoding/csv"
	"io"
	"math/rand/v2"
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
	variables := []Variable{{"n", 7, 7}, {"name", 9, 9}, {"unused", 1, 2}}
	if got := request.Sample(variables, rand.New(rand.NewPCG(1, 0))); got != "SELECT 7, 9" {
		t.Errorf("sample is %q", got)
	}
	if got := request.Script(variables); got != "\\set n random(7, 7)\n\\set name random(9, 9)\nSELECT :n, :name;\n" {
		t.Errorf("script is %q", got)
	}
}
