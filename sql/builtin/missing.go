package builtin

import (
	"slices"
	"strings"
)

// A name that ends in * stands for all that start so.
var missingFunctions = strings.Fields(`
	array_* json_* jsonb_* regexp_* regr_* covar_* percentile_* stddev* var_* bit_* range_* lo_*
	pg_* has_* txid_* ts_* inet_* enum_* xml* xpath*
	acos acosd acosh asin asind asinh atan atan2 atan2d atand atanh cos cosd cosh cot cotd sin sind
	sinh tan tand tanh degrees radians erf erfc factorial gcd lcm min_scale trim_scale width_bucket
	random_normal setseed any_value corr mode variance
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
	convert convert_from convert_to format get_bit get_byte set_bit set_byte is_normalized normalize
	parse_ident quote_ident quote_literal quote_nullable string_to_table to_ascii unistr
	to_char to_date to_number to_timestamp make_time overlaps timeofday
	to_json to_jsonb row_to_json to_tsquery to_tsvector plainto_tsquery websearch_to_tsquery
	generate_subscripts trim_array num_nonnulls num_nulls gen_random_uuid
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
