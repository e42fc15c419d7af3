package builtin

import (
	"crypto/md5" //nolint:gosec // SQL's md5() is a checksum.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

func encodingFunctions() []*Func {
	text, bytea := types.Text, types.Bytea
	digest := func(name string, sum func([]byte) []byte) *Func {
		return func1(name, bytea, bytea, func(ctx *Context, data string) (string, error) {
			return ctx.Arena.String(sum(types.Bytes(data))), ctx.canceled()
		})
	}
	functions := []*Func{
		func1("md5", text, text, md5Hex),
		func1("md5", bytea, text, md5Hex),
		digest("sha224", func(data []byte) []byte { return new(sha256.Sum224(data))[:] }),
		digest("sha256", func(data []byte) []byte { return new(sha256.Sum256(data))[:] }),
		digest("sha384", func(data []byte) []byte { return new(sha512.Sum384(data))[:] }),
		digest("sha512", func(data []byte) []byte { return new(sha512.Sum512(data))[:] }),
		func2("encode", bytea, text, text, encode),
		func2("decode", text, text, bytea, decode),
	}
	for name, base := range map[string]int{"to_hex": 16, "to_oct": 8, "to_bin": 2} {
		functions = append(functions,
			func1(name, types.Int4, text, pure1(func(a int64) string { return strconv.FormatUint(uint64(uint32(a)), base) })),
			func1(name, types.Int8, text, pure1(func(a int64) string { return strconv.FormatUint(uint64(a), base) })))
	}
	return functions
}

func md5Hex(ctx *Context, data string) (string, error) {
	sum := md5.Sum(types.Bytes(data)) //nolint:gosec // See the import.
	return types.Freeze(hex.AppendEncode(ctx.Arena.Alloc(2 * md5.Size)[:0], sum[:])), ctx.canceled()
}

func encode(ctx *Context, data, format string) (string, error) {
	switch strings.ToLower(format) {
	case "hex":
		buf, err := ctx.newText(hex.EncodedLen(len(data)))
		if err != nil {
			return "", err
		}
		return types.Freeze(hex.AppendEncode(buf, types.Bytes(data))), nil
	case "base64":
		return encodeBase64(ctx, types.Bytes(data))
	case "escape":
		return encodeEscaped(ctx, data)
	}
	return "", unknownEncoding(format)
}

func unknownEncoding(format string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `unrecognized encoding: "%s"`, format)
}

// encodeBase64 ends each full line of 76 characters with a newline.
func encodeBase64(ctx *Context, data []byte) (string, error) {
	const lineBytes = 57
	buf, err := ctx.newText(base64.StdEncoding.EncodedLen(len(data)) + len(data)/lineBytes)
	if err != nil {
		return "", err
	}
	for ; len(data) >= lineBytes; data = data[lineBytes:] {
		buf = append(base64.StdEncoding.AppendEncode(buf, data[:lineBytes]), '\n')
	}
	return types.Freeze(base64.StdEncoding.AppendEncode(buf, data)), nil
}

func encodeEscaped(ctx *Context, data string) (string, error) {
	const firstPlain, lastPlain = 0x01, 0x7F
	size := len(data) + strings.Count(data, `\`)
	for _, c := range types.Bytes(data) {
		if c < firstPlain || c > lastPlain {
			size += len("000")
		}
	}
	buf, err := ctx.newText(size)
	if err != nil {
		return "", err
	}
	return types.Freeze(types.AppendEscaped(buf, data, firstPlain, lastPlain)), nil
}

func decode(ctx *Context, text, format string) (string, error) {
	if err := ctx.admitText(len(text)); err != nil {
		return "", err
	}
	switch strings.ToLower(format) {
	case "hex":
		return types.DecodeHex(text)
	case "base64":
		return decodeBase64(text)
	case "escape":
		return types.DecodeEscaped(text)
	}
	return "", unknownEncoding(format)
}

// decodeBase64 skips white space, and reads on after padding, which package
// base64 would refuse.
func decodeBase64(text string) (string, error) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	decoded := make([]byte, 0, base64.StdEncoding.DecodedLen(len(text)))
	group, symbols, groupBytes := 0, 0, 3
	for _, char := range text {
		value := strings.IndexRune(alphabet, char)
		switch {
		case char == ' ' || char == '\t' || char == '\n' || char == '\r':
			continue
		case char == '=' && groupBytes == 3:
			if groupBytes = symbols - 1; groupBytes < 1 {
				return "", pgerr.New(pgerr.InvalidParameterValue, `unexpected "=" while decoding base64 sequence`)
			}
		case char != '=' && value < 0:
			return "", pgerr.New(pgerr.InvalidParameterValue, `invalid symbol "%c" found while decoding base64 sequence`, char)
		}
		group = group<<6 | max(value, 0)
		if symbols++; symbols == 4 {
			decoded = append(decoded, []byte{byte(group >> 16), byte(group >> 8), byte(group)}[:groupBytes]...)
			group, symbols = 0, 0
		}
	}
	if symbols != 0 {
		return "", pgerr.New(pgerr.InvalidParameterValue, "invalid base64 end sequence").
			WithHint("Input data is missing padding, is truncated, or is otherwise corrupted.")
	}
	return types.Freeze(decoded), nil
}
