package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
)

// passwordFile, in the data folder, holds a password that the server made up.
const passwordFile = "password"

// restrictToOwner closes an existing data folder to other users. Storage creates
// a new one closed.
func restrictToOwner(dir string, logger *slog.Logger) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("could not open data folder %q: %w", dir, err)
	case !info.IsDir():
		return fmt.Errorf("data folder %q is not a folder", dir)
	case info.Mode().Perm()&0o077 == 0:
		return nil
	}
	// Changing the mode of a folder that serves other ends would break those.
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("could not open data folder %q: %w", dir, err)
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != "lost+found" }) {
		return fmt.Errorf("data folder %q is not empty and is open to other users; run chmod 700 on it, or name a new folder", dir)
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return fmt.Errorf("could not close data folder %q to other users: %w", dir, err)
	}
	logger.Info("closed the data folder to other users", "data", dir)
	return nil
}

// newPassword makes up a password. It is on disk before the role that needs it.
func newPassword(dir string, logger *slog.Logger) (string, error) {
	password, path := rand.Text(), filepath.Join(dir, passwordFile)
	if err := writeDurably(path, password+"\n"); err != nil {
		return "", fmt.Errorf("could not write the password file: %w", err)
	}
	logger.Info(`made a password for the superuser "postgres"`, "file", path)
	return password, nil
}

func writeDurably(path, content string) error {
	// A file left by an interrupted start would keep its mode.
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
