package main

// The grammar makes only statements with one right answer. Nothing in it can
// overflow or divide by zero, since which rows reach an expression is the
// planner's choice. Equal values look alike (numerics have two decimals wherever
// they are compared, floats are exact), since which of them stands for a group is
// the planner's choice too.

// sqlType is a type of the grammar. Its name is also its place holder in a
// template: {int} stands for an expression of that type.
type sqlType struct {
	name     string
	literals []string
	// templates build an expression of this type from others.
	templates []string
	// aggregates are templates too. {order} stands for a total order.
	aggregates []string
	// canonical makes equal values look alike. It is empty if they do already.
	canonical string
}

var grammar = []sqlType{
	{
		name:     "int",
		literals: []string{"0", "1", "2", "3", "4", "5", "7", "12", "-1", "-3"},
		templates: []string{
			"({int} + {int})", "({int} - {int})", "({int} * {int} % 100)", "({int} / nullif({int}, 0))", "({int} % nullif({int}, 0))",
			"(- {int})", "abs({int})", "({int} & {int})", "length({text})", "strpos({text}, {text})", "ascii({text})", "({bool})::int",
			"({numeric} % 1000)::int", "({bigint} % 1000)::int", "({date} - {date})", "extract(dow FROM {date})::int", "gcd({int}, {int})",
			"cardinality({int[]})", "({int[]})[{int}]", "array_position({int[]}, {int})", "(({jsonb}) @> ({jsonb}))::int",
			"num_nulls({int}, {text})", "width_bucket({numeric}, 0, 10, 5)",
		},
		aggregates: []string{"min({int})", "max({int})", "bit_or({int})", "bit_and({int})"},
	},
	{
		name:       "bigint",
		literals:   []string{"0", "1", "2", "5", "-2", "5000000000"},
		templates:  []string{"({bigint} + {int})", "({bigint} - {bigint})", "({bigint} / 3)", "({int})::bigint", "({bigint} % 7)"},
		aggregates: []string{"count(*)", "count({int})", "count(DISTINCT {text})", "sum({int})", "sum(DISTINCT {int})", "max({bigint})"},
	},
	{
		name:     "numeric",
		literals: []string{"0.00", "1.00", "1.50", "2.00", "-0.25", "3.14", "99.99"},
		templates: []string{
			"({numeric} + {numeric})", "({numeric} - {int})", "({numeric} * {numeric})", "({numeric} / nullif({numeric}, 0))",
			"({numeric} % nullif({numeric}, 0))", "round({numeric}, 1)", "trunc({numeric})", "ceil({numeric})", "sqrt(abs({numeric}))",
			"({bigint})::numeric", "extract(month FROM {timestamptz})", "extract(epoch FROM {timestamptz} - {timestamptz})", "sign({numeric})",
		},
		aggregates: []string{
			"sum({numeric})", "avg({numeric})", "avg({int})", "sum({bigint})", "min({numeric})", "var_samp({int})", "stddev_pop({numeric})",
		},
		canonical: "round(%s, 2)",
	},
	{
		name:       "float8",
		literals:   []string{"0", "1", "0.5", "-1.25", "3", "'NaN'", "'Infinity'"},
		templates:  []string{"({float8} + {float8})", "({float8} - {int})", "({float8} * 2)", "floor({float8})", "({int})::float8", "abs({float8})"},
		aggregates: []string{"sum({float8})", "max({float8})"},
		canonical:  "(%s + 0)",
	},
	{
		name:     "text",
		literals: []string{"''", "'a'", "'ab'", "'abc'", "'B'", "'b'", "'a b'", "' x '", "'%'", "'12'", "'日本'"},
		templates: []string{
			"({text} || {text})", "({text} || {int})", "upper({text})", "lower({text})", "btrim({text})", "reverse({text})", "left({text}, {int})",
			"substr({text}, {int}, 2)", "replace({text}, {text}, {text})", "lpad({text}, {int} % 8, '*')", "split_part({text}, ' ', 1)",
			"concat({text}, {int}, {bool})", "concat_ws('-', {text}, {date})", "({int})::text", "({timestamptz})::text", "({text})::char(3)::text",
			"regexp_replace({text}, '[ab]+', '<\\&>', 'g')", "format('%s=%L', {text}, {int})", "to_char({timestamptz}, 'YYYY-MM-DD HH24 Dy')",
			"array_to_string({int[]}, ',', '?')", "({jsonb} ->> 'a')", "jsonb_typeof({jsonb})", "ROW({int}, {text})::text", "left(md5({text}), 3)",
		},
		aggregates: []string{"min({text})", "max({text})", "left(string_agg({text}, ',' ORDER BY {order}), 40)"},
	},
	{
		name:     "bool",
		literals: []string{"true", "false"},
		templates: []string{
			"({bool} AND {bool})", "({bool} OR {bool})", "({bool} OR {bool})", "(NOT {bool})", "({bool} IS NOT TRUE)",
			"({int} < {numeric})", "({int} = {bigint})", "({int} >= {float8})", "({date} <= {timestamptz})",
			"({text} LIKE 'a%')", "({text} NOT ILIKE '_b%')", "({text} ~ '^[a-c]+$')", "starts_with({text}, {text})",
			"(({int}, {text}) > ({int}, {text}))", "(({int}, {int}) IN ((1, 2), ({int}, 3), (0, 0)))",
			"({int} = ANY ({int[]}::int[]))", "({int} <> ALL ({int[]}::int[]))", "({int[]} && {int[]})", "({int[]} @> {int[]})", "({jsonb} ? 'a')",
		},
		aggregates: []string{"bool_and({bool})", "bool_or({bool})"},
	},
	{
		name:       "date",
		literals:   []string{"'2020-01-31'", "'2020-02-29'", "'2020-03-01'", "'2021-03-28'", "'1999-12-31'"},
		templates:  []string{"({date} + {int} % 400)", "({timestamptz})::date", "({date} + interval '1 month')::date"},
		aggregates: []string{"min({date})"},
	},
	{
		name:     "timestamptz",
		literals: []string{"'2020-01-31 23:30:00+00'", "'2020-02-29 00:00:00+00'", "'2021-03-28 00:59:59.5+00'", "'2021-10-31 01:00:00+00'"},
		templates: []string{
			"({timestamptz} + interval '1 day')", "({timestamptz} - {int} % 50 * interval '90 minutes')", "date_trunc('month', {timestamptz})",
			"date_trunc('week', {timestamptz})", "({date})::timestamptz", "({timestamptz} AT TIME ZONE 'Asia/Kolkata' AT TIME ZONE 'UTC')",
		},
		aggregates: []string{"max({timestamptz})"},
	},
	{
		name:       "int[]",
		literals:   []string{"'{}'", "'{1}'", "'{1,2}'", "'{2,1,2}'", "'{3,NULL}'"},
		templates:  []string{"ARRAY[{int}, {int}]", "({int[]} || {int})", "({int[]} || {int[]})", "({int[]})[1:2]", "array_remove({int[]}, {int})"},
		aggregates: []string{"(array_agg({int} ORDER BY {order}))[1:5]", "max({int[]})"},
	},
	{
		name:     "jsonb",
		literals: []string{`'{}'`, `'{"a": 1}'`, `'{"a": "b", "c": [1, 2]}'`, `'[1, {"a": null}]'`, `'"a"'`, `'null'`, `'2'`},
		templates: []string{
			"jsonb_build_object('a', {int}, 'b', {text})", "jsonb_build_array({bool}, {jsonb})", "to_jsonb({int[]})", "({jsonb} -> 'c')",
			"({jsonb} -> 1)", "({jsonb} #> '{c,0}')", "({jsonb} || {jsonb})", "jsonb_strip_nulls({jsonb})",
		},
		aggregates: []string{"(jsonb_agg({text} ORDER BY {order}) -> 1)"},
	},
}

// In these templates {T} stands for one type, any.
var (
	ofAnyType = []string{
		"coalesce({T}, {T})", "nullif({T}, {T})", "greatest({T}, {T})", "least({T}, {T}, {T})",
		"CASE WHEN {bool} THEN {T} WHEN {bool} THEN {T} END", "CASE {int} WHEN 1 THEN {T} ELSE {T} END",
	}
	comparisons = []string{
		"({T} = {T})", "({T} = {T})", "({T} <> {T})", "({T} < {T})", "({T} <= {T})", "({T} > {T})", "({T} >= {T})",
		"({T} BETWEEN {T} AND {T})", "({T} IN ({T}, {T}))", "({T} NOT IN ({T}, {T}, {T}))",
		"({T} IS NULL)", "({T} IS NOT NULL)", "({T} IS DISTINCT FROM {T})",
	}
	// These depend on the order of the rows, which then has to be total.
	positionalWindows = []string{"lag({T})", "lead({T}, 2, {T})", "first_value({T})", "last_value({T})", "nth_value({T}, 2)"}
	rowFrames         = []string{
		"", "ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING", "ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING", "ROWS UNBOUNDED PRECEDING",
		"ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING", "ROWS BETWEEN 2 PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW",
	}
	// These are for an order by one integer.
	peerFrames = []string{
		"", "RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING", "GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES",
		"RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING EXCLUDE GROUP", "GROUPS BETWEEN 1 FOLLOWING AND 2 FOLLOWING",
	}
)
