package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
)

// loader compares cairn load with a COPY of the same file. It may take half as long again.
func (b *bench) loader(ctx context.Context) error {
	s, into := b.servers[cairnSide], b.shape.As("loaded__b")
	drop := []string{"DROP TABLE IF EXISTS " + into.Table, "VACUUM"}
	err := b.withAndWithout(b.own.add("cairn load, instead of COPY", seconds, 0.67), func(with bool) (float64, error) {
		if err := s.exec(ctx, append(drop, into.CreateTable())...); err != nil {
			return 0, err
		}
		if !with {
			return timed(func() error { return copyFile(ctx, s, into, b.dataPath(), b.rows) })
		}
		command := exec.CommandContext(ctx, b.cairnPath, "load", "--url", s.connString(), into.Table, b.dataPath())
		command.Env = append(os.Environ(), "PGPASSWORD="+s.password)
		return timed(func() error {
			// It fails if any row is rejected.
			if output, err := command.CombinedOutput(); err != nil {
				return fmt.Errorf("cairn load failed: %w\n%s", err, output)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return s.exec(ctx, drop...)
}
