package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/spf13/cobra"

	"cairn/storage/backup"
	"cairn/storage/bucket"
	"cairn/storage/object"
)

func newBackupCommand() *cobra.Command {
	var client clientFlags
	var quick bool
	command := &cobra.Command{
		Use:   "backup DEST",
		Short: "Back up a running server",
		Long: `Copy every database and role of a running server, as of one moment, to a folder or
to s3://bucket/prefix. It needs a superuser.

Another backup to the same place copies only what has changed. All that a backup
needs is read back and verified, and whatever is damaged is copied again.`,
		Example: "  cairn backup /backups/cairn\n  cairn backup s3://archive/cairn",
		Args:    cobra.ExactArgs(1),
		RunE: withArchive(func(command *cobra.Command, archive backup.Archive) error {
			return client.run(command.Context(), func(conn *pgx.Conn) error {
				taken, err := archive.Take(command.Context(), backupServer{conn.PgConn()}.send, quick)
				if err != nil {
					return err
				}
				for _, fault := range taken.Repaired {
					command.PrintErrf("Not reused: %v\n", fault)
				}
				_, err = fmt.Fprintf(command.OutOrStdout(), "Made and verified backup %s in %s: copied %s of %s.\n",
					taken.ID, archive.Bucket, formatBytes(taken.CopiedBytes), formatBytes(taken.Bytes))
				return err
			})
		}),
	}
	client.register(command)
	command.Flags().BoolVar(&quick, "quick", false, "verify only what is copied now, and not what earlier backups left")
	return command
}

// withArchive opens the archive that is a command's argument.
func withArchive(run func(*cobra.Command, backup.Archive) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		place, err := bucket.Open(command.Context(), args[0])
		if err != nil {
			return err
		}
		err = run(command, backup.Archive{Bucket: place, OnWait: func() {
			command.PrintErrf("Waiting for another process that is using %s. One that was killed counts for a minute.\n", place)
		}})
		if err != nil && command.Context().Err() != nil {
			return fmt.Errorf("%s was interrupted, and can be run again", command.Name())
		}
		return err
	}
}

// backupServer is the other end of CALL cairn.backup.
type backupServer struct{ conn *pgconn.PgConn }

// send exchanges the messages itself, because CopyTo takes no parameter.
func (s backupServer) send(ctx context.Context, held []byte, receive backup.Receiver) error {
	if _, err := s.conn.Exec(ctx, "SET statement_timeout = 0; SET transaction_timeout = 0; SET idle_session_timeout = 0").ReadAll(); err != nil {
		return err
	}
	out := s.conn.Frontend()
	out.SendParse(&pgproto3.Parse{Query: "CALL cairn.backup($1::bytea)"})
	out.SendBind(&pgproto3.Bind{ParameterFormatCodes: []int16{pgx.BinaryFormatCode}, Parameters: [][]byte{held}})
	out.SendExecute(&pgproto3.Execute{})
	out.SendSync(&pgproto3.Sync{})
	for err := out.Flush(); ; {
		var message pgproto3.BackendMessage
		if err == nil {
			message, err = s.conn.ReceiveMessage(ctx)
		}
		if err != nil {
			return err
		}
		switch message := message.(type) {
		case *pgproto3.CopyData:
			err = receiveBackupRow(message.Data, receive)
		case *pgproto3.ErrorResponse:
			return pgconn.ErrorResponseToPgError(message)
		case *pgproto3.ReadyForQuery:
			return nil
		}
	}
}

// receiveBackupRow takes a row of binary COPY: a count of 2 bytes, then a name and a piece,
// each after a length of 4. The header comes with the first row, and the trailer alone.
func receiveBackupRow(row []byte, receive backup.Receiver) error {
	const header, trailer = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff"
	const nameAt, pieceAt = 2 + 4, 2 + 4 + len(object.Name{}) + 4
	switch row = bytes.TrimPrefix(row, []byte(header)); {
	case string(row) == trailer:
		return nil
	case len(row) < pieceAt:
		return errors.New("the server sent a malformed piece of the backup")
	default:
		return receive(object.Name(row[nameAt:]), row[pieceAt:])
	}
}

func formatBytes(bytes int64) string {
	size, units := float64(bytes)/1024, "kMGTP"
	for ; size >= 1000; units = units[1:] {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %cB", size, units[0])
}
