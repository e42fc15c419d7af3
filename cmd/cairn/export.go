package main

import (
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"cairn/compat/salesforce/dataloader"
)

func newExportCommand() *cobra.Command {
	var client clientFlags
	var query, output string
	command := &cobra.Command{
		Use:   "export {OBJECT | --query SQL}",
		Short: "Write an object or a query as CSV that load and Data Loader read back",
		Example: "  cairn export Interaction__b --output interactions.csv\n" +
			"  cairn export --query \"SELECT * FROM Interaction__b WHERE Account__c = '001A000001abcDE'\"",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if (len(args) == 0) == (query == "") {
				return errors.New("give either an object or --query; see cairn export --help")
			}
			return client.run(command.Context(), func(conn *pgx.Conn) (err error) {
				if query == "" {
					if query, err = dataloader.QueryOf(command.Context(), conn, args[0]); err != nil {
						return err
					}
				}
				return exportTo(command, output, func(out io.Writer) (int64, error) {
					return dataloader.Export(command.Context(), conn, query, out)
				})
			})
		},
	}
	client.register(command)
	command.Flags().StringVarP(&query, "query", "q", "", "the query to run instead of reading a whole object")
	command.Flags().StringVarP(&output, "output", "o", standardStream, "the file to write, or - for standard output")
	return command
}

func exportTo(command *cobra.Command, output string, export func(io.Writer) (rows int64, err error)) error {
	if output == standardStream {
		_, err := export(command.OutOrStdout())
		return err
	}
	file := &pendingFile{path: output, hint: "choose another place with --output"}
	defer func() { _ = file.Reset() }()
	rows, err := export(file)
	if err == nil {
		err = file.finish()
	}
	if err == nil {
		newScreen(command.OutOrStdout()).say("%s written to %s.", countRows(rows), output)
	}
	return err
}
