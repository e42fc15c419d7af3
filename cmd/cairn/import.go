package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"cairn/catalog"
	"cairn/compat/salesforce"
)

func newImportCommand() *cobra.Command {
	var (
		client  clientFlags
		options salesforce.Options
		asSQL   bool
	)
	command := &cobra.Command{
		Use:   "import PATH",
		Short: "Create or update the big objects and permission sets of a Salesforce project",
		Long: "Reads a project folder, one metadata file or a zip, in source format or Metadata API format, and brings the\n" +
			"database to it in one transaction. Big objects become tables and permission sets become roles; all else is\n" +
			"passed over. It drops nothing that the project lacks unless --prune is given.",
		Example: "  cairn import force-app --dry-run\n  cairn import unpackaged.zip",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			project, err := salesforce.Read(args[0])
			if err != nil {
				return err
			}
			return client.run(command.Context(), func(conn *pgx.Conn) error {
				report, err := salesforce.Import(command.Context(), conn, project, options)
				if err != nil {
					return err
				}
				for _, warning := range report.Warnings {
					command.PrintErrln("warning:", warning)
				}
				_, err = io.WriteString(command.OutOrStdout(), importReport(report, options.DryRun, asSQL))
				return err
			})
		},
	}
	client.register(command)
	command.Flags().StringVar(&options.Schema, "schema", catalog.PublicSchema, "the schema of the big objects")
	command.Flags().BoolVar(&options.Prune, "prune", false, "drop the schema's big objects, fields and permission sets that the project lacks, with their data")
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "show what would change, and change nothing")
	command.Flags().BoolVar(&asSQL, "sql", false, "show the statements instead of a summary")
	return command
}

func importReport(report salesforce.Report, dryRun, asSQL bool) string {
	var out strings.Builder
	subject, remark := "", ""
	if asSQL {
		remark = "-- "
	}
	for _, step := range report.Steps {
		if step.Subject != subject {
			subject = step.Subject
			out.WriteString(remark + subject + "\n")
		}
		if asSQL {
			out.WriteString(step.SQL + ";\n")
		} else if step.Summary != "" {
			out.WriteString("  " + step.Summary + "\n")
		}
	}
	for _, kept := range report.Kept {
		out.WriteString(remark + "Not in the project, and kept without --prune: " + kept + "\n")
	}
	outcome := "The changes are committed."
	switch {
	case len(report.Steps) == 0:
		outcome = "Nothing to do: there are no changes."
	case dryRun:
		outcome = "This was a dry run, which changed nothing."
	}
	fmt.Fprintf(&out, "%sRead %s and %s. %s\n", remark,
		salesforce.Count(report.Objects, "big object"), salesforce.Count(report.PermissionSets, "permission set"), outcome)
	return out.String()
}
