package builtin

import (
	"slices"
	"strings"
)

// A name that ends in * stands for all that start so.
var missingFunctions = strings.Fields(`
	json_* jsonb_* range_* lo_* pg_* has_* txid_* ts_* inet_* xml* xpath*
	to_ascii to_tsquery to_tsvector plainto_tsquery websearch_to_tsquery setweight
	daterange int4range int8range numrange tsrange tstzrange isempty lower_inc lower_inf upper_inc upper_inf
	unicode_assigned unicode_version icu_unicode_version timeofday array_sample array_shuffle
	acldefault aclexplode col_description obj_description shobj_description format_type
	current_query current_schemas to_regproc to_regprocedure to_regoper to_regoperator to_regcollation to_regtypemod`)

// NotBuilt reports whether name is that of a well-known function of PostgreSQL's
// that Cairn lacks.
func NotBuilt(name string) bool {
	return len(Functions(name)) == 0 && slices.ContainsFunc(missingFunctions, func(missing string) bool {
		prefix, isFamily := strings.CutSuffix(missing, "*")
		return name == missing || isFamily && strings.HasPrefix(name, prefix)
	})
}
