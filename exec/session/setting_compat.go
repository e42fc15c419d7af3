package session

import (
	"math"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
)

// fixedSettings are those that tools read, or set to the one value that they have here.
func fixedSettings() []*setting {
	only := func(name, value, about string, read valueReader) *setting {
		return &setting{name: name, initial: value, about: about, read: read, built: []string{value}}
	}
	return []*setting{
		only("array_nulls", on, "Whether NULL in the text of an array is a null.", readBool),
		only("default_with_oids", off, "Whether new tables have an OID in each row.", readBool),
		only("quote_all_identifiers", off, "Whether names are quoted even where they need not be.", readBool),
		only("transform_null_equals", off, "Whether = NULL means IS NULL.", readBool),
		{name: "block_size", initial: "8192", about: "The unit of sizes that are given in blocks."},
		{name: "fsync", initial: on, about: "Whether commits are forced to disk."},
		{name: "max_function_args", initial: "100", about: "The most arguments that a function may be given."},
		{name: "max_prepared_transactions", initial: "0", about: "The most transactions that may await a two-phase commit."},
	}
}

// adviceSettings tune parts of PostgreSQL that Cairn does not have. Applications
// set them, so they are checked and kept.
func adviceSettings() (list []*setting) {
	var unit, valueType string
	add := func(read valueReader, initial, names string) {
		for name := range strings.FieldsSeq(names) {
			list = append(list, &setting{
				name: name, initial: initial, about: "Advice that Cairn has no use for.", read: read, unit: unit, valueType: valueType,
			})
		}
	}
	// The first choice is the initial one.
	addChoice := func(name string, choices ...string) {
		add(nil, choices[0], name)
		list[len(list)-1].choices = choices
	}
	add(readBool, on, `enable_bitmapscan enable_gathermerge enable_hashagg enable_hashjoin enable_incremental_sort
		enable_indexonlyscan enable_material enable_memoize enable_mergejoin enable_nestloop
		enable_parallel_append enable_parallel_hash enable_partition_pruning enable_seqscan enable_sort enable_tidscan
		geqo parallel_leader_participation synchronize_seqscans`)
	add(readBool, off, "jit log_duration")
	addChoice("plan_cache_mode", "auto", "force_generic_plan", "force_custom_plan")
	addChoice("log_statement", "none", "ddl", "mod", "all")
	addChoice("default_toast_compression", "pglz", "lz4")
	add(quantity{min: 1, max: math.MaxInt32}.read, "8", "from_collapse_limit join_collapse_limit")
	add(quantity{min: 1, max: 10000}.read, "100", "default_statistics_target")
	add(quantity{max: 1024}.read, "2", "max_parallel_maintenance_workers")
	add(quantity{max: 1024}.read, "8", "max_parallel_workers")
	unit = "ms"
	add(milliseconds.read, "0", "client_connection_check_interval tcp_user_timeout")
	unit = "kB"
	add(kilobytes.read, "4GB", "effective_cache_size")
	add(kilobytes.read, "8MB", "temp_buffers")
	unit, valueType = "", "real"
	for name, initial := range map[string]string{
		"cpu_index_tuple_cost": "0.005", "cpu_operator_cost": "0.0025", "cpu_tuple_cost": "0.01", "cursor_tuple_fraction": "0.1",
		"parallel_setup_cost": "1000", "parallel_tuple_cost": "0.1", "random_page_cost": "4", "seq_page_cost": "1",
	} {
		add(readCost, initial, name)
	}
	return list
}

func readCost(_ *settings, name, value string) (string, error) {
	cost, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	switch {
	case err != nil || math.IsNaN(cost):
		return "", invalidValue(name, value)
	case cost < 0 || math.IsInf(cost, 0):
		return "", pgerr.New(pgerr.InvalidParameterValue, `%g is outside the valid range for parameter "%s" (0 .. 1.79769e+308)`, cost, name)
	}
	return strconv.FormatFloat(cost, 'g', 6, 64), nil
}
