package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"cairn/storage/backup"
)

func newRestoreCommand() *cobra.Command {
	var dataDir, at string
	command := &cobra.Command{
		Use:   "restore SOURCE --data DIR",
		Short: "Make a data folder from a backup",
		Long: `Make a data folder from a backup in a folder or at s3://bucket/prefix. The data folder
must be missing or empty. Roles keep the passwords that they had.`,
		Example: "  cairn restore /backups/cairn --data ./restored",
		Args:    cobra.ExactArgs(1),
		RunE: withArchive(func(command *cobra.Command, archive backup.Archive) error {
			backups, err := archive.List(command.Context())
			if err != nil {
				return err
			}
			chosen, err := backup.Choose(backups, at)
			if err == nil {
				err = archive.Restore(command.Context(), chosen, dataDir)
			}
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "Restored backup %s to %s.\n", chosen.ID, dataDir)
			return err
		}),
	}
	command.Flags().StringVar(&dataDir, "data", "./cairn-data", "the data `folder` to make")
	command.Flags().StringVar(&at, "at", "", atUsage+" (default the newest)")
	return command
}
