package main

import (
	"encoding/csv"
	"errors"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEachSubcommandHasExamplesThatItAccepts(t *testing.T) {
	var visit func(command *cobra.Command)
	visit = func(command *cobra.Command) {
		for _, child := range command.Commands() {
			visit(child)
		}
		if command.HasSubCommands() {
			return
		}
		for example := range strings.SplitSeq(command.Example, "\n") {
			if err := accepts(command.CommandPath(), example); err != nil {
				t.Errorf("%s, example %q: %v", command.CommandPath(), example, err)
			}
		}
	}
	visit(newRootCommand())
}

func accepts(path, example string) error {
	if !strings.HasPrefix(example, "  "+path) {
		return errors.New("it is not of this command")
	}
	reader := csv.NewReader(strings.NewReader(strings.TrimSpace(example)))
	reader.Comma = ' '
	words, err := reader.Read()
	if err != nil {
		return err
	}
	command, rest, err := newRootCommand().Find(words[1:])
	if err != nil {
		return err
	}
	return errors.Join(command.ParseFlags(rest), command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags())
}
