package dataloader

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"cairn/sql/calendar"
	"cairn/sql/types"
)

const (
	// exportSettings undo any defaults of the role or database that would not read back.
	exportSettings = "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 1"
	flushBytes     = 128 << 10
)

// QueryOf returns the query that reads all of an object.
func QueryOf(ctx context.Context, conn *pgx.Conn, objectName string) (string, error) {
	name, _, err := findObject(ctx, conn, objectName)
	return "SELECT * FROM " + name, err
}

// Export writes the result of a query as CSV, and returns the number of rows. The query
// cannot change anything.
func Export(ctx context.Context, conn *pgx.Conn, query string, out io.Writer) (rows int64, err error) {
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, exportSettings); err != nil {
			return err
		}
		// Closing a result reads the rest of it, which is not wanted if it cannot be written.
		reading, abandon := context.WithCancel(ctx)
		defer abandon()
		result := conn.PgConn().ExecParams(reading, query, nil, nil, nil, nil)
		if rows, err = writeResult(result, out); err != nil {
			abandon()
			_, _ = result.Close()
		}
		return err
	})
	return rows, err
}

func writeResult(result *pgconn.ResultReader, out io.Writer) (rows int64, err error) {
	var buf []byte
	var formats []func(buf, value []byte) []byte
	for _, column := range result.FieldDescriptions() {
		buf, formats = append(appendCell(buf, column.Name), ','), append(formats, formatOf(column.DataTypeOID))
	}
	if formats == nil {
		_, err := result.Close()
		return 0, cmp.Or(err, errors.New("the query has no columns to export"))
	}
	buf[len(buf)-1] = '\n'
	for ; result.NextRow(); rows++ {
		if buf = appendExported(buf, result.Values(), formats); len(buf) >= flushBytes {
			if _, err := out.Write(buf); err != nil {
				return rows, err
			}
			buf = buf[:0]
		}
	}
	if _, err = result.Close(); err == nil {
		_, err = out.Write(buf)
	}
	return rows, err
}

func appendExported(buf []byte, values [][]byte, formats []func(buf, value []byte) []byte) []byte {
	start := len(buf)
	for i, value := range values {
		if i > 0 {
			buf = append(buf, ',')
		}
		if value != nil {
			buf = formats[i](buf, value)
		}
	}
	if len(buf)-start < len(values) {
		// A row of nothing but NULLs would be passed over as empty.
		buf = append(buf, nullMark...)
	}
	return append(buf, '\n')
}

func formatOf(oid uint32) func(buf, value []byte) []byte {
	switch oid {
	case types.Timestamptz.OID:
		return appendInstant
	case types.Timestamp.OID:
		return func(buf, value []byte) []byte {
			return bytes.TrimSuffix(appendInstant(buf, value), []byte("Z"))
		}
	case types.Bool.OID:
		return func(buf, value []byte) []byte {
			if string(value) == "t" {
				return append(buf, "true"...)
			}
			return append(buf, "false"...)
		}
	}
	return func(buf, value []byte) []byte { return appendCell(buf, types.Freeze(value)) }
}

// appendInstant writes 2024-01-31T23:01:01.000Z, with more digits if there are any.
func appendInstant(buf, value []byte) []byte {
	local, offset, _, ok := calendar.ReadISO(types.Freeze(value))
	day, clock := calendar.Split(local - offset)
	dated, bc := calendar.AppendDate(buf, day)
	if !ok || bc {
		return append(buf, value...)
	}
	micros, digits := clock%calendar.Second, 6
	buf = append(calendar.AppendClock(append(dated, 'T'), uint64(clock-micros)), '.')
	if micros%calendar.Millisecond == 0 {
		micros, digits = micros/calendar.Millisecond, 3
	}
	return append(calendar.AppendPadded(buf, uint64(micros), digits), 'Z')
}
