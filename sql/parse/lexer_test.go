package parse

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
)

var samples = []string{
	"SELECT * FROM history__b WHERE account__c = '001000000000000042' ORDER BY account__c DESC, changed_at__c DESC LIMIT 1;",
	`select 'it''s', E'a\\\'b\n', e'\x41', $$a'b$$, $t$ $$ $t$, U&'\0041', b'01', x'ff', n'x', "a""'b", u&"a"`,
	"select 'a' -- note\n 'b', 'c' /* 'd' /* nested */ */ 'e', 'f'\n'g'",
	"select 1, -2, - /**/ 3, 1.5, .5, 5., 1e5, 1e-5, 1..2, 0x1F, 1_000, 1_0.0_1, a$1, $1, t.x, a<-1, a@-1, a::int",
	"select 2147483647, 2147483648, 9223372036854775808, 007; -- done",
	"B''''", "select 1a", "select 'open", "select /* open", "select $x$ open", "select 1*/*c*/2, 1--2\n, $1.5, 1e",
}

// FuzzLexer holds the lexer to PostgreSQL's scanner on all that the guard and the
// key rely on: where words, brackets, comments and literals are, and what the
// literals say.
func FuzzLexer(f *testing.F) {
	for _, sql := range samples {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if !utf8.ValidString(sql) || strings.Contains(sql, "\x00") {
			return
		}
		var shape Shape
		cacheable := shape.Scan(sql)
		scanned, err := pg.Scan(sql)
		if err != nil {
			return
		}
		var want, got []int
		for _, token := range scanned.GetTokens() {
			if !isSymbol(sql[token.GetStart()]) {
				want = append(want, int(token.GetStart()))
			}
		}
		l := lexer{sql: sql}
		for kind := l.next(); kind != endToken; kind = l.next() {
			if kind == invalidToken {
				t.Fatalf("%q: invalid at %d", sql, l.start)
			}
			if !isSymbol(sql[l.start]) {
				got = append(got, l.start)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q: tokens start at %v, want %v", sql, got, want)
		}
		if cacheable {
			checkLiterals(t, sql, shape.Literals, scanned.GetTokens())
		}
	})
}

func isSymbol(c byte) bool { return byteClass[c] == operatorByte || c == '+' || c == '-' }

func checkLiterals(t *testing.T, sql string, literals []Literal, tokens []*pg.ScanToken) {
	t.Helper()
	for _, literal := range literals {
		i := slices.IndexFunc(tokens, func(token *pg.ScanToken) bool { return token.GetStart() == literal.Location })
		want := sql[tokens[i].GetStart():tokens[i].GetEnd()]
		if tokens[i].GetToken() == pg.Token_SCONST {
			node, err := Expr(want)
			if err != nil {
				t.Fatalf("%q: %v", want, err)
			}
			want = node.GetAConst().GetSval().GetSval()
		}
		if literal.Text != want {
			t.Fatalf("%q: literal %q, want %q", sql, literal.Text, want)
		}
	}
}

func TestKeys(t *testing.T) {
	// Statements share a key if and only if they are in the same group.
	groups := [][]string{
		{"select 1", "select 2147483647", "select 000000000000007"},
		{"select 2147483649", "select 9223372036854775807"},
		{"select 1.5", "select 1e3", "select 9223372036854775809"},
		{"select 'a'", "select 'it''s'", `select E'\n'`, "select $q$x$q$"},
		{"select 1 /* a */", "select 2 /* b */"},
		{"select 2147483648"}, {"select 9223372036854775808"}, {"select -1", "select -2"},
		{"select 0x10"}, {"select 0x11"}, {`select E'\x41'`}, {`select E'\x42'`}, {`select "a"`}, {`select "b"`},
		{"select a1"}, {"select a2"}, {"select $1"}, {"select $2"}, {"select a/**/1"},
	}
	var shape Shape
	var keys [][]byte
	for _, group := range groups {
		for i, sql := range group {
			if !shape.Scan(sql) {
				t.Fatalf("%s is not cacheable", sql)
			}
			if i == 0 {
				keys = append(keys, bytes.Clone(shape.Key))
			}
			if at := slices.IndexFunc(keys, func(key []byte) bool { return bytes.Equal(key, shape.Key) }); at != len(keys)-1 {
				t.Errorf("%s has the key of group %d", sql, at)
			}
		}
	}
	for _, sql := range []string{"", " ; -- nothing", "select 1; select 2", "select 'open", "select '\xff'", "select '\x00'", "select 1x"} {
		if shape.Scan(sql) {
			t.Errorf("%q is cacheable", sql)
		}
	}
}

func TestScanDoesNotAllocate(t *testing.T) {
	var shape Shape
	if allocations := testing.AllocsPerRun(10, func() { shape.Scan(samples[0]) }); allocations > 0 {
		t.Errorf("Scan made %v allocations", allocations)
	}
}

func BenchmarkScan(b *testing.B) {
	var shape Shape
	for b.Loop() {
		shape.Scan(samples[0])
	}
}
