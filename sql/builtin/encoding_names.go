package builtin

import (
	"slices"
	"strings"

	"cairn/sql/types"
)

// encodingNames lists PostgreSQL's character sets by number. Cairn's is always UTF8.
var encodingNames = strings.Fields(`SQL_ASCII EUC_JP EUC_CN EUC_KR EUC_TW EUC_JIS_2004 UTF8 MULE_INTERNAL
	LATIN1 LATIN2 LATIN3 LATIN4 LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 WIN1256 WIN1258 WIN866 WIN874 KOI8R WIN1251 WIN1252
	ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8 WIN1250 WIN1253 WIN1254 WIN1255 WIN1257 KOI8U SJIS BIG5 GBK UHC GB18030 JOHAB SHIFT_JIS_2004`)

// encodingWidths has the most bytes in a character, where that is more than one.
var encodingWidths = map[string]int64{
	"EUC_JP": 3, "EUC_CN": 3, "EUC_KR": 3, "EUC_TW": 4, "EUC_JIS_2004": 3, "UTF8": 4, "MULE_INTERNAL": 4,
	"SJIS": 2, "BIG5": 2, "GBK": 2, "UHC": 2, "GB18030": 4, "JOHAB": 3, "SHIFT_JIS_2004": 2,
}

func encodingNameFunctions() []*Func {
	setting := func(name, parameter string) *Func {
		return stable(func0(name, types.Name, func(ctx *Context) (string, error) { return ctx.Session.Setting(parameter) }))
	}
	return []*Func{
		setting("getdatabaseencoding", "server_encoding"), setting("pg_client_encoding", "client_encoding"),
		stable(func1("pg_encoding_to_char", types.Int4, types.Name, pure1(encodingName))),
		stable(func1("pg_char_to_encoding", types.Name, types.Int4, pure1(encodingNumber))),
		func1("pg_encoding_max_length", types.Int4, types.Int4, func(_ *Context, number int64) (int64, error) {
			if encodingName(number) == "" {
				return 0, errNull
			}
			return max(encodingWidths[encodingName(number)], 1), nil
		}),
	}
}

func encodingName(number int64) string {
	if number < 0 || number >= int64(len(encodingNames)) {
		return ""
	}
	return encodingNames[number]
}

func encodingNumber(name string) int64 {
	plain := strings.NewReplacer("-", "", "_", "", "UNICODE", "UTF8")
	name = plain.Replace(strings.ToUpper(name))
	return int64(slices.IndexFunc(encodingNames, func(known string) bool { return plain.Replace(known) == name }))
}
