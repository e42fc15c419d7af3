package table

import (
	"cmp"
	"context"
	"io"

	"cairn/sql/pgerr"
	"cairn/storage/keys"
)

// Verify reads each block of the table from the disk, which tests its checksum, and
// decodes each stored row. It fails unless the keys of each layer ascend.
func (v *View) Verify(ctx context.Context) error {
	for _, l := range v.layers {
		for _, segment := range l.segments {
			if err := segment.verifyBlocks(ctx); err != nil {
				return err
			}
		}
		if err := (&View{schema: v.schema, layers: []*layer{l}}).verifyRows(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Segment) verifyBlocks(ctx context.Context) error {
	found, file := 0, s.filedUnder()
	err := s.store.kv.Walk(blockKey(file, 0), blockKey(file, uint32(len(s.cached))), func(_, _ []byte) ([]byte, error) {
		found++
		return nil, context.Cause(ctx)
	})
	if err == nil && s.HasMoved() {
		_, err = s.copyMoved(ctx, io.Discard)
	} else if err == nil && found != len(s.cached) {
		return pgerr.New(pgerr.DataCorrupted, "segment %d has %d of its %d blocks", s.id, found, len(s.cached))
	}
	return err
}

func (v *View) verifyRows(ctx context.Context) error {
	var scanner Scanner
	var last, key []byte
	rows := v.schema.NewBatch()
	for scanner.Open(v, []keys.Span{keys.All}, ScanOptions{Cancel: ctx, forFold: true}); ; {
		count, err := scanner.Next()
		if count == 0 || err != nil {
			return err
		}
		if err := cmp.Or(context.Cause(ctx), scanner.Columns(rows)); err != nil {
			return err
		}
		for at := range count {
			if last, key = key, v.schema.AppendKey(last[:0], rows, at); len(last) > 0 && string(key) <= string(last) {
				return pgerr.New(pgerr.DataCorrupted, "the keys of layer %d are out of order", v.layers[0].id)
			}
		}
	}
}
