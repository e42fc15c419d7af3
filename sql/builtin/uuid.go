package builtin

import (
	"crypto/rand"
	"encoding/binary"
	"time"

	"cairn/sql/types"
)

// The bytes of a uuid whose high bits hold its version and its variant.
const uuidVersionByte, uuidVariantByte = 6, 8

func uuidFunctions() []*Func {
	return []*Func{
		{Name: "gen_random_uuid", Result: types.UUID, Volatility: Volatile, Kernel: randomUUIDs},
		// PostgreSQL has this one in the extension uuid-ossp, which ORMs take for granted.
		{Name: "uuid_generate_v4", Result: types.UUID, Volatility: Volatile, Kernel: randomUUIDs},
		func1("uuid_extract_version", types.UUID, types.Int2, checked1(uuidVersion)),
		func1("uuid_extract_timestamp", types.UUID, types.Timestamptz, checked1(uuidTimestamp)),
	}
}

// randomUUIDs draws the bytes of a whole batch at once.
func randomUUIDs(ctx *Context, _ []*types.Vector, rows int, out *types.Vector) error {
	random := ctx.Arena.Alloc(rows * types.UUIDBytes)
	if _, err := rand.Read(random); err != nil {
		return err
	}
	for ; len(random) > 0; random = random[types.UUIDBytes:] {
		random[uuidVersionByte] = random[uuidVersionByte]&0x0F | 0x40
		random[uuidVariantByte] = random[uuidVariantByte]&0x3F | 0x80
		out.Texts = append(out.Texts, types.Freeze(random[:types.UUIDBytes]))
	}
	return nil
}

func uuidVersion(uuid string) (int64, error) {
	if uuid[uuidVariantByte]&0xC0 != 0x80 {
		return 0, errNull
	}
	return int64(uuid[uuidVersionByte] >> 4), nil
}

// uuidTimestamp reads version 1's count of tenths of a microsecond, whose low part comes first.
func uuidTimestamp(uuid string) (int64, error) {
	if version, _ := uuidVersion(uuid); version != 1 {
		return 0, errNull
	}
	fields := binary.BigEndian.Uint64(types.Bytes(uuid))
	ticks := fields&0x0FFF<<48 | fields>>16&0xFFFF<<32 | fields>>32
	return types.TimestampOf(time.Date(1582, time.October, 15, 0, 0, 0, 0, time.UTC)) + int64(ticks/10), nil
}
