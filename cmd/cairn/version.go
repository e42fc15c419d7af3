package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"cairn/storage/txn"
)

// release is the number of the changelog's first entry.
const release = "0.1.0"

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the release and its storage format",
		Example: "  cairn version",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "cairn %s\nstorage format %d\nbuilt with %s for %s/%s%s\n",
				release, txn.FormatVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH, builtFrom())
			return err
		},
	}
}

// builtFrom names the commit, if the build was made in a clone.
func builtFrom() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return " from " + setting.Value
			}
		}
	}
	return ""
}
