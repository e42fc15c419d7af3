package catalog

import (
	"regexp"
	"strconv"
	"strings"
)

// ViewQuery is the stored query of a view or materialized view. Its text never
// changes: its names are read through Pins, so it keeps its meaning whatever is
// later renamed, moved or added, and under any search_path.
type ViewQuery struct {
	Text string `json:"text,omitzero"`
	// Pins has an entry for each relation and user type that Text names. These
	// are what the view depends on.
	Pins []Pin `json:"pins,omitzero"`
}

// Pin is what one name in a ViewQuery referred to when it was declared.
type Pin struct {
	// Schema and Name are as written. Schema may be empty.
	Schema string `json:"schema,omitzero"`
	Name   string `json:"name,omitzero"`
	IsType bool   `json:"is_type,omitzero"`
	OID    uint32 `json:"oid,omitzero"`
	// Columns are those that the relation had, under the names that they had.
	Columns []PinnedColumn `json:"columns,omitzero"`
	// KeyUsed is set if the query groups by the table's primary key, and so reads
	// other columns ungrouped. The key then cannot be dropped.
	KeyUsed bool `json:"key_used,omitzero"`
}

// PinnedColumn is a column of a Pin.
type PinnedColumn struct {
	ID   uint16 `json:"id,omitzero"`
	Name string `json:"name,omitzero"`
	// Used is set if the query refers to the column, which then can neither be
	// dropped nor change its type.
	Used bool `json:"used,omitzero"`
}

var pinnedOID = regexp.MustCompile(`'(\d+)'::regclass|` + OIDSchema + `\."(\d+)"`)

// PinnedOIDs lists the relations and types that stored text names.
func PinnedOIDs(text string) (oids []uint32) {
	if !strings.Contains(text, "regclass") && !strings.Contains(text, OIDSchema) {
		return nil
	}
	for _, match := range pinnedOID.FindAllStringSubmatch(text, -1) {
		if oid, err := strconv.ParseUint(match[1]+match[2], 10, 32); err == nil {
			oids = append(oids, uint32(oid))
		}
	}
	return oids
}
