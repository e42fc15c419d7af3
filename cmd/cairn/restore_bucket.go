package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"cairn/storage/bucket"
	"cairn/storage/tier"
	"cairn/storage/txn"
)

// restorePublished restores from the object store of a server, which is at location.
func restorePublished(command *cobra.Command, place bucket.Bucket, location, dataDir, at string, takeOver bool) (err error) {
	var restored *txn.Checkpoint
	switch {
	case at != "":
		return errors.New("cannot use --at with a server's object store, which keeps only the newest checkpoint: cairn backup keeps older ones")
	case takeOver:
		restored, err = tier.TakeOver(command.Context(), place, location, dataDir)
	default:
		restored, err = tier.Restore(command.Context(), place, dataDir)
	}
	if err != nil {
		return err
	}
	report := fmt.Sprintf("Restored the checkpoint of %s to %s.\n", restored.Time.Format(time.RFC3339), dataDir)
	if takeOver {
		report += fmt.Sprintf("It is now the only writer of %s. Serve it with --object-store.\n", place)
	}
	_, err = fmt.Fprint(command.OutOrStdout(), report)
	return err
}
