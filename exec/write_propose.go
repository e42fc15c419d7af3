package exec

import (
	"encoding/binary"

	"cairn/exec/eval"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/keys"
	"cairn/storage/row"
	"cairn/storage/spill"
)

// A proposal is a row that an INSERT wants to write, as a sorter's record.
//
//	key    the row's key, then its place in the input
//	value  the columns that the key cannot give back, then a flag for each column
//	       that may hold a default
const placeBytes = 8

func withoutPlace(key []byte) []byte { return key[:len(key)-placeBytes] }

// proposalLayout says where a proposal keeps each column.
type proposalLayout struct {
	// inValue lists the table's columns that the value holds.
	inValue []int
	// defaulted lists the table's columns that have a flag.
	defaulted []int
}

func layOutProposals(node *plan.Insert) (layout proposalLayout) {
	for position, column := range node.Table.Columns {
		if !node.Table.InKey(position) || !keys.Exact(column.Type) {
			layout.inValue = append(layout.inValue, position)
		}
		if node.Defaulted != nil && node.Defaulted[position] != nil {
			layout.defaulted = append(layout.defaulted, position)
		}
	}
	return layout
}

// proposer turns the input of an Insert into sorted proposals.
type proposer struct {
	*target
	layout            proposalLayout
	values, defaulted []eval.Expr
	// A merge's constraints apply to the merged row, so here only its key is checked.
	merges bool

	rows       types.Batch
	inValue    []*types.Vector
	key, value []byte

	sorter           *spill.Sorter
	bytes, lastPlace int64
}

// maxSortBytes is a proposer's largest buffer. A larger one saves a little
// merging, and loses more by outgrowing the processor's cache.
const maxSortBytes = 32 << 20

func (b *builder) proposer(node *plan.Insert) (_ *proposer, err error) {
	p := &proposer{layout: layOutProposals(node), merges: node.OnConflict == plan.MergeRow}
	p.rows.Columns = make([]*types.Vector, len(node.Values))
	if p.target, err = b.target(&node.Target); err != nil {
		return nil, err
	}
	if p.values, err = b.compiler.CompileList(node.Values, node.Input.Output()); err != nil {
		return nil, err
	}
	p.defaulted, err = b.compiler.CompileList(node.Defaulted, node.Input.Output())
	return p, err
}

func (p *proposer) start() {
	run := p.builder.run()
	p.sorter, p.bytes, p.lastPlace = run.newSorter(min(run.MemoryBytes, maxSortBytes)), 0, 0
}

// add proposes a batch of input. places is nil if it follows the last batch.
func (p *proposer) add(input *types.Batch, places []int64) error {
	if err := p.evaluate(input); err != nil {
		return err
	}
	all := types.AllRows(input.Rows)
	if !p.merges {
		if err := p.check(&p.rows, all); err != nil {
			return err
		}
	} else if failure := p.checkNotNull(&p.rows, all, true); failure != nil {
		return failure
	}
	keyed := p.table.HasDeclaredKey()
	for at := range input.Rows {
		if p.lastPlace++; places != nil {
			p.lastPlace = places[at]
		}
		if p.key = p.key[:0]; keyed {
			p.key = p.schema.AppendKey(p.key, &p.rows, at)
		}
		if len(p.key) > maxKeyBytes {
			return &rowError{at, p.checkKeySize(len(p.key))}
		}
		p.key = binary.BigEndian.AppendUint64(p.key, uint64(p.lastPlace))
		p.value = row.AppendAll(p.value[:0], p.inValue, at)
		p.bytes += int64(len(p.key) + len(p.value))
		if err := p.sorter.Add(p.key, p.value); err != nil {
			return err
		}
	}
	return nil
}

// unnumbered stands for the hidden column until the rows are sorted.
var unnumbered = types.ConstantOf(types.Int8, int64(0))

func (p *proposer) evaluate(input *types.Batch) (err error) {
	p.rows.Rows = input.Rows
	for position, value := range p.values {
		if value == nil {
			p.rows.Columns[position] = unnumbered
		} else if p.rows.Columns[position], err = value.Eval(input, nil); err != nil {
			return err
		}
	}
	p.inValue = p.inValue[:0]
	for _, position := range p.layout.inValue {
		p.inValue = append(p.inValue, p.rows.Columns[position])
	}
	for _, position := range p.layout.defaulted {
		flags, err := p.defaulted[position].Eval(input, nil)
		if err != nil {
			return err
		}
		p.inValue = append(p.inValue, flags)
	}
	return nil
}

// proposals is a batch of sorted proposals, decoded.
type proposals struct {
	// rows holds whole rows. A resolver adds its own after the proposed ones.
	rows *types.Batch
	// defaulted has the flags of each column that has them, and otherwise nil.
	defaulted []*types.Vector
	keys      []string
	places    []int64

	// fromKey receives each key field, and fromValue each part of the value.
	fromKey, fromValue []*types.Vector
	arena              types.Arena
}

func newProposals(t *target, layout proposalLayout) *proposals {
	p := &proposals{rows: t.newRows(), defaulted: make([]*types.Vector, len(t.table.Columns))}
	for _, field := range t.table.Key {
		v := p.rows.Columns[field.Column]
		if !keys.Exact(v.Type) {
			v = t.builder.frame.NewVector(v.Type) // read only to get past it
		}
		p.fromKey = append(p.fromKey, v)
	}
	for _, position := range layout.inValue {
		p.fromValue = append(p.fromValue, p.rows.Columns[position])
	}
	for _, position := range layout.defaulted {
		p.defaulted[position] = t.builder.frame.NewVector(types.Bool)
		p.fromValue = append(p.fromValue, p.defaulted[position])
	}
	return p
}

// read decodes a batch, from the current record on. It reports whether the
// iterator then stands on another. Rows with no key of their own are numbered
// from firstRowID by their places.
func (p *proposals) read(t *target, sorted *spill.Iterator, firstRowID int64) (more bool) {
	for _, v := range p.fromKey {
		v.Reset()
	}
	for _, v := range p.fromValue {
		v.Reset()
	}
	p.keys, p.places, more = p.keys[:0], p.places[:0], true
	for bytes := 0; more && len(p.keys) < types.BatchRows && bytes < maxDecodedBytes; more = sorted.Next() {
		key, value := withoutPlace(sorted.Key()), sorted.Value()
		place := int64(binary.BigEndian.Uint64(sorted.Key()[len(key):]))
		if len(key) == 0 {
			var numbered [16]byte
			key = keys.AppendInt(numbered[:0], firstRowID+place)
		}
		kept := p.arena.Alloc(len(key) + len(value))
		copy(kept[copy(kept, key):], value)
		rest := types.Freeze(kept[:len(key)])
		p.keys, p.places, bytes = append(p.keys, rest), append(p.places, place), bytes+len(kept)
		for i, field := range t.table.Key {
			rest = keys.Decode(rest, keys.Direction(field.Desc), p.fromKey[i])
		}
		row.DecodeAll(types.Freeze(kept[len(key):]), p.fromValue)
	}
	p.rows.Rows = len(p.keys)
	return more
}
