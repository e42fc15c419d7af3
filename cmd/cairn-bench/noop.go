package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/cmd/internal/workload"
)

// measureCeiling sends the same traffic to a server that does nothing but answer, always
// with the rows of one typical request. No server could be faster under that client. It runs once.
func (b *bench) measureCeiling(ctx context.Context, m *measure, request workload.Request, t traffic) error {
	var answers []*pgconn.Result
	for _, sql := range b.samples(request, 25) {
		answer, err := b.postgres().query(ctx, sql)
		if err != nil {
			return err
		}
		answers = append(answers, answer)
	}
	slices.SortFunc(answers, func(x, y *pgconn.Result) int { return cmp.Compare(answerBytes(x), answerBytes(y)) })
	address, stop, err := startNoOp(answers[len(answers)/2])
	if err != nil {
		return err
	}
	defer stop()
	_, port, _ := net.SplitHostPort(address)
	rate, err := b.pgbench(ctx, &server{name: "the no-op server", port: port}, t, lasting(b.duration))
	if err == nil {
		m.reference = []float64{rate}
		b.announce("%-10s  %s: %s", "no-op", m.name, m.unit.format(rate))
	}
	return err
}

func answerBytes(answer *pgconn.Result) (size int) {
	for _, row := range answer.Rows {
		for _, value := range row {
			size += len(value)
		}
	}
	return size
}

// noOp holds the replies of a server that has one answer to every query, ready to send.
type noOp struct{ greeting, parsed, bound, columns, rows, ready []byte }

// startNoOp serves an answer on loopback, without a login, until stop is called.
func startNoOp(answer *pgconn.Result) (address string, stop func(), err error) {
	replies, err := newNoOp(answer)
	if err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return "", nil, err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go replies.serve(conn)
		}
	}()
	return listener.Addr().String(), func() { _ = listener.Close() }, nil
}

func newNoOp(answer *pgconn.Result) (replies *noOp, err error) {
	encode := func(messages ...pgproto3.BackendMessage) (encoded []byte) {
		for _, message := range messages {
			var failure error
			encoded, failure = message.Encode(encoded)
			err = errors.Join(err, failure)
		}
		return encoded
	}
	var columns pgproto3.RowDescription
	for _, f := range answer.FieldDescriptions {
		columns.Fields = append(columns.Fields,
			pgproto3.FieldDescription{Name: []byte(f.Name), DataTypeOID: f.DataTypeOID, DataTypeSize: f.DataTypeSize, TypeModifier: f.TypeModifier})
	}
	var rows []pgproto3.BackendMessage
	for _, row := range answer.Rows {
		rows = append(rows, &pgproto3.DataRow{Values: row})
	}
	ready := &pgproto3.ReadyForQuery{TxStatus: 'I'}
	replies = &noOp{
		greeting: encode(&pgproto3.AuthenticationOk{}, &pgproto3.ParameterStatus{Name: "server_version", Value: "17.0"}, ready),
		parsed:   encode(&pgproto3.ParseComplete{}),
		bound:    encode(&pgproto3.BindComplete{}),
		columns:  encode(&columns),
		rows:     encode(append(rows, &pgproto3.CommandComplete{CommandTag: []byte(answer.CommandTag.String())})...),
		ready:    encode(ready),
	}
	return replies, err
}

// serve answers one client until it leaves, or sends what pgbench would not.
func (n *noOp) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	backend := pgproto3.NewBackend(conn, conn)
	if _, err := backend.ReceiveStartupMessage(); err != nil {
		return
	}
	for out, complete := slices.Clone(n.greeting), true; ; {
		if complete {
			if _, err := conn.Write(out); err != nil {
				return
			}
			out, complete = out[:0], false
		}
		message, _ := backend.Receive() // which is nil after an error
		switch message.(type) {
		case *pgproto3.Parse:
			out = append(out, n.parsed...)
		case *pgproto3.Bind:
			out = append(out, n.bound...)
		case *pgproto3.Describe:
			out = append(out, n.columns...)
		case *pgproto3.Execute:
			out = append(out, n.rows...)
		case *pgproto3.Query:
			out, complete = append(append(append(out, n.columns...), n.rows...), n.ready...), true
		case *pgproto3.Sync:
			out, complete = append(out, n.ready...), true
		default:
			return
		}
	}
}
