package table

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"cairn/storage/object"
	"cairn/storage/page"
)

// savedGeneration is recent rows in a checkpoint: a chain of objects, each with the
// records that changed after the one before, and a tail that is too small for an object.
// A later record replaces an earlier one outright, whatever its operation.
type savedGeneration struct {
	id      uint64
	masks   string
	objects []object.Name
	tail    string
	// chained is the rows of the objects alone, if they are in memory and there are any.
	chained *recent
}

const (
	maxTailBytes = 8 << 10
	// maxChain bounds the objects of a generation, which is then written whole again.
	maxChain = 32
)

func (c *Checkpoint) saveGeneration(l *layer, before *savedGeneration) *savedGeneration {
	saved := &savedGeneration{id: l.id, masks: string(l.appendMasks(nil))}
	if before != nil && len(before.objects) < maxChain && l.recent.keepsKeysOf(before.chained) {
		saved.objects, saved.chained = slices.Clip(before.objects), before.chained
	}
	// The name follows from the rows, so a second backup need not copy them again.
	change, hash, size := rowsChange{saved.chained, l.recent}, sha256.New(), 0
	hash.Write(binary.AppendUvarint(binary.AppendUvarint(nil, l.id), uint64(l.recent.bytes)))
	for block := range change.blocks {
		hash.Write(block)
		if size += len(block); size <= maxTailBytes {
			saved.tail += string(block)
		}
	}
	if size > maxTailBytes {
		name := object.Name(hash.Sum(nil))
		saved.objects, saved.chained, saved.tail = append(saved.objects, name), l.recent, ""
		c.objects = append(c.objects, Object{Name: name, rows: change})
	}
	return saved
}

// keepsKeysOf reports whether no record of older, which may be nil, has been cleared.
func (r *recent) keepsKeysOf(older *recent) bool {
	if older == nil || older == r {
		return true
	}
	kept := 0
	r.pairWith(older, func(_, _ record, found bool) bool {
		if found {
			kept++
		}
		return true
	})
	return kept == older.tree.Len()
}

// pairWith visits each record beside the one with its key in older, which may be nil.
func (r *recent) pairWith(older *recent, visit func(now, old record, found bool) bool) {
	if older == nil {
		older = newRecent(r.layout)
	}
	olds := older.tree.Iter()
	defer olds.Release()
	more := olds.First()
	r.tree.Scan(func(now record) bool {
		for more && olds.Item().key() < now.key() {
			more = olds.Next()
		}
		if more && olds.Item().key() == now.key() {
			return visit(now, olds.Item(), true)
		}
		return visit(now, record{}, false)
	})
}

// rowsChange is the records of newer that differ from older, which may be nil.
type rowsChange struct{ older, newer *recent }

// blocks yields the records, encoded. A block is valid until the next.
func (c rowsChange) blocks(yield func(block []byte) bool) {
	if c.older == c.newer {
		return
	}
	var block []byte
	wanted := true
	c.newer.pairWith(c.older, func(now, old record, found bool) bool {
		if !found || now != old {
			block = now.append(block)
		}
		if len(block) >= 4*page.BlockBytes {
			wanted, block = yield(block), block[:0]
		}
		return wanted
	})
	if len(block) > 0 {
		yield(block)
	}
}

func (g *savedGeneration) append(buf []byte) []byte {
	buf = appendString(appendString(binary.AppendUvarint(buf, g.id), g.masks), g.tail)
	buf = binary.AppendUvarint(buf, uint64(len(g.objects)))
	for _, name := range g.objects {
		buf = appendName(buf, name)
	}
	return buf
}

func (d *decoder) generation() *savedGeneration {
	g := &savedGeneration{id: d.uvarint(), masks: d.string(), tail: d.string()}
	for range d.count() {
		g.objects = append(g.objects, d.name())
	}
	return g
}

// load gives l the generation's rows. It reads no object that before, if not nil, has loaded.
func (g *savedGeneration) load(l *layer, before *savedGeneration, source Source) error {
	unread := g.objects
	if before != nil && before.chained != nil && len(before.objects) <= len(unread) && slices.Equal(before.objects, unread[:len(before.objects)]) {
		l.recent, unread = (&layer{recent: before.chained}).fork().recent, unread[len(before.objects):]
	}
	for _, name := range unread {
		if _, err := source.read(name, func(block []byte) error { return l.recent.replace(string(block)) }); err != nil {
			return err
		}
	}
	if len(g.objects) > 0 {
		g.chained, l.recent = l.recent, l.fork().recent
	}
	in := decoder{data: g.masks}
	if l.masks, l.maskedRows = in.masks(); in.failed {
		return errMalformedCheckpoint()
	}
	return l.recent.replace(g.tail)
}

// replace sets encoded records.
func (r *recent) replace(records string) error {
	for in := (decoder{data: records}); in.data != ""; {
		next := in.record()
		if in.failed {
			return errMalformedCheckpoint()
		}
		r.bytes += int64(len(next.data)) + recordOverheadBytes
		r.tree.Set(next)
	}
	return nil
}
