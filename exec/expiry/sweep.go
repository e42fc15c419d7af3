// Package expiry finds and locks the rows of a table that are past its retention.
//
// It reads one column, of only the pages whose least value is old enough, and gives the
// rows as runs of neighbours, so that a long run can be deleted as one range. It never
// waits for a lock: a row that another transaction holds is left for the next sweep.
package expiry

import (
	"context"

	"cairn/storage/keys"
	"cairn/storage/txn"
)

// Rule says which rows have expired: those whose value in a column is less than Cutoff.
type Rule struct {
	Table uint32
	// Column is the position of a column that is stored as integers.
	Column int
	Cutoff int64
	// ReadsRows is set if deleting a range takes work for each of its rows.
	ReadsRows bool
}

// A step is small enough that a writer who needs one of its rows waits for some
// milliseconds, and large enough that its commit is a small part of it.
const (
	maxStepRows = 16 << 10
	// maxStepRangeRows takes its place for long runs, if their rows need not be read.
	maxStepRangeRows = 1 << 20
	// maxStepRanges bounds the locks on ranges, which every writer of the table searches.
	maxStepRanges = txn.MaxSpanLocks
	// longRunRows is the fewest rows that are worth a range.
	longRunRows = 256
)

// Runs is expired rows that are locked. Its spans hold no others.
type Runs struct {
	Spans []keys.Span
	Rows  int64
}

// Sweep goes through a table in key order. The zero value is at its start.
type Sweep struct {
	from string
	// contested is the end of a run that could not be locked whole, and so is taken row by row.
	contested string
	finder    finder
}

// Done reports whether the sweep has come to the end of the table.
func (s *Sweep) Done() bool { return s.from == keys.Max }

// Next locks the next expired rows for tx, which should delete them and commit. The long
// runs are those that are worth deleting as ranges.
func (s *Sweep) Next(ctx context.Context, tx *txn.Txn, rule Rule) (long, short Runs, err error) {
	view := tx.Newest()
	defer view.Release()
	s.finder.rule, s.finder.rows = rule, view.Table(rule.Table)
	runs, err := s.find(ctx)
	if err != nil {
		return long, short, err
	}
	if runs = s.lock(tx, runs); tx.ChangedSince(view, rule.Table) {
		newest := tx.Newest()
		defer newest.Release()
		s.finder.rows = newest.Table(rule.Table)
		if runs, err = s.confirm(ctx, runs); err != nil {
			return long, short, err
		}
	}
	for _, r := range runs {
		into := &short
		if r.rows >= longRunRows {
			into = &long
		}
		into.Spans, into.Rows = append(into.Spans, r.Span), into.Rows+r.rows
	}
	return long, short, nil
}

// find returns as many runs as make a step, and moves past them.
func (s *Sweep) find(ctx context.Context) (runs []run, err error) {
	rest, longest := keys.Span{Start: s.from, End: keys.Max}, int64(maxStepRangeRows)
	switch {
	case s.from < s.contested:
		rest.End, longest = s.contested, 1
	case s.finder.rule.ReadsRows:
		longest = maxStepRows
	}
	var rangeRows, singleRows, ranges int64
	s.from = rest.End
	err = s.finder.each(ctx, rest, longest, func(r run) bool {
		if runs = append(runs, r); r.rows > 1 {
			ranges++
		}
		if r.rows >= longRunRows && !s.finder.rule.ReadsRows {
			rangeRows += r.rows
		} else {
			singleRows += r.rows
		}
		full := rangeRows >= maxStepRangeRows || singleRows >= maxStepRows || ranges == maxStepRanges
		if full {
			s.from = r.End
		}
		return !full
	})
	return runs, err
}

// lock returns the runs that it could lock. It stops at a contested one, and moves back to it.
func (s *Sweep) lock(tx *txn.Txn, runs []run) (locked []run) {
	id := s.finder.rule.Table
	for _, r := range runs {
		switch {
		case r.rows == 1 && tx.TryLockRow(id, r.Start, txn.ForUpdate), r.rows > 1 && tx.TryLockSpan(id, r.Span, txn.ForUpdate):
			locked = append(locked, r)
		case r.rows > 1:
			s.from, s.contested = r.Start, r.End
			return locked
		}
	}
	return locked
}

// confirm returns the parts of locked runs that are still expired, after writes that came before the locks.
func (s *Sweep) confirm(ctx context.Context, runs []run) (confirmed []run, err error) {
	for i := 0; i < len(runs) && err == nil; i++ {
		err = s.finder.each(ctx, runs[i].Span, maxStepRangeRows, func(r run) bool {
			confirmed = append(confirmed, r)
			return true
		})
	}
	return confirmed, err
}
