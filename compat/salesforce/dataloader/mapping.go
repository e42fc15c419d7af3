package dataloader

import (
	"fmt"
	"strings"

	"github.com/magiconair/properties"
)

// Mapping says which fields the columns of a file fill, as a .sdl file does.
type Mapping struct {
	// targets has the fields of each column by its name in lower case. One with none is skipped.
	targets   map[string][]string
	constants []constant
}

// constant gives fields the same value in every row.
type constant struct {
	value   string
	targets []string
}

// Skip leaves out a column.
func (m *Mapping) Skip(column string) {
	if m.targets == nil {
		m.targets = map[string][]string{}
	}
	m.targets[fold(column)] = nil
}

// ParseMapping reads a .sdl file.
func ParseMapping(sdl []byte) (Mapping, error) {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	lines, err := loader.LoadBytes([]byte(strings.TrimPrefix(string(sdl), byteOrderMark)))
	if err != nil {
		return Mapping{}, fmt.Errorf("could not read the mapping: %w", err)
	}
	m := Mapping{targets: map[string][]string{}}
	for _, column := range lines.Keys() {
		list, _ := lines.Get(column)
		targets := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
		if len(column) >= len(`""`) && column[0] == '"' && column[len(column)-1] == '"' {
			m.constants = append(m.constants, constant{column[1 : len(column)-1], targets})
		} else {
			m.targets[fold(column)] = targets
		}
	}
	return m, nil
}
