package dataloader

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"cairn/sql/pgerr"
	"cairn/sql/types"
)

const (
	batchBytes = 8 << 20
	// siftParts is into how many parts refused rows are cut.
	siftParts = 4
	// maxOrphanBytes bounds the rows that wait for a parent further down the file.
	maxOrphanBytes = 64 << 20
)

// sifter writes a file of which the server refuses some rows. It tries a batch under a
// savepoint, and cuts one that fails into parts until the rows at fault stand alone. So
// a row is judged after all those before it, whichever constraint it breaks.
type sifter struct {
	*pass
	// settle ends the last try. It is sent with the next, to save a round trip.
	settle string
	buf    []byte
	// orphans were refused for a foreign key that a later row may satisfy.
	orphans     []heldRow
	orphanBytes int
}

// heldRow is a record, and its form for COPY.
type heldRow struct {
	line         int64
	raw, encoded string
}

// refusalOf returns an error that some row's values have caused, and otherwise nil.
func refusalOf(err error) *pgconn.PgError {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	// These are faults of data, of a constraint, of a view's check option, and a key that is too long.
	classes := []string{"22", "23", "44", string(pgerr.ProgramLimitExceeded)}
	if !ok || !slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(failure.Code, class) }) {
		return nil
	}
	return failure
}

func (p *pass) sift(ctx context.Context) (err error) {
	s := &sifter{pass: p, settle: "SAVEPOINT try;"}
	var rows []heldRow
	var arena types.Arena
	for !p.ended && err == nil {
		rows = rows[:0]
		s.buf, err = p.encode(ctx, s.buf[:0], batchBytes, func(r *record, row []byte) {
			rows = append(rows, heldRow{r.line, arena.Clone(r.raw), arena.String(row)})
		})
		if err == nil && p.sql.findStored != "" {
			rows, err = s.rejectStored(ctx, rows)
		}
		if err == nil {
			err = s.write(ctx, rows, p.object.selfReferring)
		}
		if err == nil && p.ended {
			err = s.adoptOrphans(ctx)
		}
		if err == nil {
			err = p.flushRejects()
		}
	}
	if err == nil {
		_, err = p.conn.Exec(ctx, s.settle)
	}
	return err
}

// rejectStored finds with one query the rows whose key is taken, as all are when a file is
// loaded twice, and returns the others.
func (s *sifter) rejectStored(ctx context.Context, rows []heldRow) ([]heldRow, error) {
	s.buf = s.buf[:0]
	for i, row := range rows {
		s.buf = append(append(s.buf, strings.TrimSuffix(row.encoded, "\n")...), s.header.separator)
		s.buf = append(strconv.AppendInt(s.buf, int64(i), 10), '\n')
	}
	_, err := s.conn.PgConn().CopyFrom(ctx, bytes.NewReader(s.buf), s.settle+s.sql.stageKeys)
	var stored []int
	if s.settle = "ROLLBACK TO try;"; err == nil {
		found, _ := s.conn.Query(ctx, s.sql.findStored, pgx.QueryExecModeSimpleProtocol) // the rows carry the error
		stored, err = pgx.CollectRows(found, pgx.RowTo[int])
	}
	if _, declined := errors.AsType[*pgconn.PgError](err); declined {
		// The role may not read, or a key is bad. Trying the rows finds the same faults.
		return rows, nil
	}
	for _, i := range stored {
		s.rejects.add(rows[i].line, rows[i].raw, "duplicate key: the table already has this row, which --replace would update")
		rows[i] = heldRow{}
	}
	return slices.DeleteFunc(rows, func(row heldRow) bool { return row.line == 0 }), err
}

// write writes or rejects each row, unless it may wait as an orphan.
func (s *sifter) write(ctx context.Context, rows []heldRow, mayWait bool) error {
	if len(rows) == 0 {
		return nil
	}
	err := s.try(ctx, rows)
	refusal := refusalOf(err)
	switch row := rows[0]; {
	case refusal == nil:
		return err
	case len(rows) > 1:
		for part := range slices.Chunk(rows, (len(rows)+siftParts-1)/siftParts) {
			if err := s.write(ctx, part, mayWait); err != nil {
				return err
			}
		}
	case mayWait && pgerr.Code(refusal.Code) == pgerr.ForeignKeyViolation && s.orphanBytes < maxOrphanBytes:
		s.orphans = append(s.orphans, heldRow{row.line, strings.Clone(row.raw), strings.Clone(row.encoded)})
		s.orphanBytes += len(row.raw) + len(row.encoded)
	default:
		s.rejects.add(row.line, row.raw, withDetail(refusal.Message, refusal.Detail))
	}
	return nil
}

func (s *sifter) try(ctx context.Context, rows []heldRow) error {
	s.buf = s.buf[:0]
	for _, row := range rows {
		s.buf = append(s.buf, row.encoded...)
	}
	err := s.send(ctx, s.settle, bytes.NewReader(s.buf), func() int64 { return int64(len(rows)) })
	if s.settle = "RELEASE try; SAVEPOINT try;"; err != nil {
		s.settle = "ROLLBACK TO try;"
	}
	return err
}

// adoptOrphans tries them again for as long as that writes any. They go last first, since
// each one's parent was further down.
func (s *sifter) adoptOrphans(ctx context.Context) error {
	for mayWait := true; len(s.orphans) > 0; {
		waiting := s.orphans
		s.orphans, s.orphanBytes = nil, 0
		slices.Reverse(waiting)
		if err := s.write(ctx, waiting, mayWait); err != nil {
			return err
		}
		mayWait = len(s.orphans) < len(waiting)
	}
	return nil
}
