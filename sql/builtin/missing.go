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
	unicode_assigned unicode_version icu_unicode_version
	phraseto_tsquery array_to_tsvector multirange query_to_xml* table_to_xml* area center diameter radius
	getdatabaseencoding system_user row_security_active mxid_age oidvectortypes makeaclitem
	acldefault aclexplode shobj_description
	current_query to_regoper to_regoperator to_regcollation to_regtypemod`)

// NotBuilt reports whether name is that of a well-known function of PostgreSQL's
// that Cairn lacks.
func NotBuilt(name string) bool {
	return len(Functions(name)) == 0 && slices.ContainsFunc(missingFunctions, func(missing string) bool {
		prefix, isFamily := strings.CutSuffix(missing, "*")
		return name == missing || isFamily && strings.HasPrefix(name, prefix)
	})
}
