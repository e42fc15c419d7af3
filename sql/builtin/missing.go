package builtin

import (
	"slices"
	"strings"
)

// A name that ends in * stands for all that start so.
var missingFunctions = strings.Fields(`
	array_* json_* jsonb_* regr_* covar_* percentile_* stddev* var_* bit_* range_* lo_*
	pg_* has_* txid_* ts_* inet_* enum_* xml* xpath*
	setseed any_value corr mode variance
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
	to_ascii
	to_char to_date to_number to_timestamp make_time overlaps timeofday
	to_tsquery to_tsvector plainto_tsquery websearch_to_tsquery
	generate_subscripts trim_array
	daterange int4range int8range numrange tsrange tstzrange
	acldefault aclexplode col_description obj_description shobj_description format_type
	current_query current_schemas to_regclass to_regnamespace to_regproc to_regrole to_regtype`)

// NotBuilt reports whether name is that of a well-known function of PostgreSQL's
// that Cairn lacks.
func NotBuilt(name string) bool {
	return len(Functions(name)) == 0 && slices.ContainsFunc(missingFunctions, func(missing string) bool {
		prefix, isFamily := strings.CutSuffix(missing, "*")
		return name == missing || isFamily && strings.HasPrefix(name, prefix)
	})
}
