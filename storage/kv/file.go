package kv

import (
	"context"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
)

// FileWriter writes ascending keys to a compressed file of their own, and then
// adds it to the store whole. If no other key of the store lies among them, the
// file goes straight to the bottom level and is never compacted.
type FileWriter struct {
	store  *Store
	temp   *scratchFile
	writer *sstable.Writer
}

// pageCompression is zstd at its fastest level, for the blocks that it shrinks by enough to repay
// undoing it at every read.
var pageCompression = func() sstable.CompressionProfile {
	profile := *sstable.BalancedCompression
	profile.Name, profile.AdaptiveReductionCutoffPercent, profile.MinReductionPercent = "Pages", 0, 15
	return profile
}()

// NewFileWriter starts a file, which must be ingested or discarded.
func (s *Store) NewFileWriter() (*FileWriter, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	temp, err := s.newScratchFile("write pages")
	if err != nil {
		return nil, err
	}
	options := s.options.MakeWriterOptions(0, s.db.TableFormat())
	options.Compression = &pageCompression
	writer := sstable.NewWriter(objstorageprovider.NewFileWritable(temp), options)
	return &FileWriter{store: s, temp: temp, writer: writer}, nil
}

// Set adds a key and its value.
func (w *FileWriter) Set(key, value []byte) error {
	return Failure("write pages", w.writer.Set(key, value))
}

// Size is about how many bytes the file has on disk so far.
func (w *FileWriter) Size() int64 { return int64(w.writer.Raw().EstimatedSize()) }

// Ingest syncs the file and makes its keys part of the store, durably.
func (w *FileWriter) Ingest() error {
	err := w.writer.Close()
	if err == nil {
		err = w.store.write("write pages", func() error { return w.store.db.Ingest(context.Background(), []string{w.temp.path}) })
	}
	if err != nil {
		w.remove()
	}
	return Failure("write pages", err)
}

// Discard abandons the file.
func (w *FileWriter) Discard() {
	_ = w.writer.Close() // what it could not write is not wanted
	w.remove()
}

// remove can ignore failure, because the next start empties the folder.
func (w *FileWriter) remove() { _ = w.store.fs.Remove(w.temp.path) }
