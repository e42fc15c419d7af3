package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// setFromEnvironment gives each flag that the command line lacks the value of its variable,
// such as CAIRN_MAX_CONNECTIONS. An empty variable counts as unset.
func setFromEnvironment(flags *pflag.FlagSet) (failure error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "CAIRN_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed {
			if err := flags.Set(flag.Name, value); err != nil {
				failure = cmp.Or(failure, fmt.Errorf("$%s: %w", variable, err))
			}
		}
	})
	return failure
}
