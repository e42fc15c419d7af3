package exec

import (
	"time"

	"cairn/catalog"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// history gathers the changes to a table's tracked columns. When the write ends it yields
// them, as an operator, to an ordinary insert into the archive.
type history struct {
	builder *builder
	node    *plan.History
	table   *catalog.Table
	// env makes text forms the same whatever the session's settings.
	env *types.Env
	// fresh has the entries that are yet to join the rest.
	fresh   *types.Batch
	entries *rowBuffer
	insert  *insert
	// text and key are scratch.
	text, key []byte
}

func (b *builder) history(node *plan.History, of *catalog.Table) (_ *history, err error) {
	h := &history{
		builder: b, node: node, table: of, env: types.DefaultEnv(),
		fresh: b.newRows(node.Insert.Table), entries: b.newRowBuffer(node.Insert.Input.Output()),
	}
	h.insert, err = b.insertFrom(node.Insert, h)
	return h, err
}

// add notes an entry for each tracked value that differs between rows that are locked. The
// clock is read only now, so a row's entries are dated in the order of its updates.
func (h *history) add(before, after *types.Batch) error {
	now, author := types.TimestampOf(time.Now()), h.builder.run().Session.User()
	h.env.Names = h.builder.run().Env.Names
	for row := range after.Rows {
		parent := ""
		for _, position := range h.node.Columns {
			old, updated := h.form(before.Columns[position], row), h.form(after.Columns[position], row)
			if old == updated {
				continue
			}
			if parent == "" {
				parent = h.keyText(after, row)
			}
			h.appendEntry(now, [...]textOrNull{
				catalog.HistoryType: {text: h.table.Name}, catalog.HistoryParent: {text: parent}, catalog.HistoryID: {text: h.newID()},
				catalog.HistoryField: {text: h.table.Columns[position].Name}, catalog.HistoryOldValue: old, catalog.HistoryNewValue: updated,
				catalog.HistoryAuthor: {text: author},
			})
			if h.fresh.Rows == types.BatchRows {
				if err := h.keepFresh(); err != nil {
					return err
				}
			}
		}
	}
	return h.keepFresh()
}

type textOrNull struct {
	text string
	null bool
}

func (h *history) form(v *types.Vector, row int) textOrNull {
	switch {
	case v.IsNull(row):
		return textOrNull{null: true}
	case v.Type.Category == types.CategoryString:
		return textOrNull{text: v.Text(row)}
	}
	h.text = v.Type.AppendText(h.env, h.text[:0], v, row)
	return textOrNull{text: h.builder.frame.Arena.String(h.text)}
}

// keyText writes a key of several columns as a row is written.
func (h *history) keyText(rows *types.Batch, row int) string {
	if len(h.node.Key) == 1 {
		return h.form(rows.Columns[h.node.Key[0]], row).text
	}
	h.key = append(h.key[:0], '(')
	for _, position := range h.node.Key {
		start, v := len(h.key), rows.Columns[position]
		h.key = append(types.QuoteField(h.env, v.Type.AppendText(h.env, h.key, v, row), start), ',')
	}
	h.key[len(h.key)-1] = ')'
	return h.builder.frame.Arena.String(h.key)
}

// newID returns a record id that no other entry has. Later ones sort after earlier ones.
func (h *history) newID() string {
	const prefix, digits = "017", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	id, number := h.builder.frame.Arena.Alloc(types.ShortIDLength), int(h.builder.run().Txn.DB().NewRowIDs(1))
	for at := len(id) - 1; at >= len(prefix); at-- {
		id[at], number = digits[number%len(digits)], number/len(digits)
	}
	copy(id, prefix)
	return types.LongID(types.Freeze(id))
}

func (h *history) appendEntry(date int64, fields [catalog.HistoryAuthor + 1]textOrNull) {
	for position, v := range h.fresh.Columns {
		switch field := fields[position]; {
		case position == catalog.HistoryDate:
			v.Ints = append(v.Ints, date)
		case field.null:
			v.AppendNull()
		default:
			v.Texts = append(v.Texts, field.text)
		}
	}
	h.fresh.Rows++
}

func (h *history) keepFresh() error {
	if h.fresh.Rows == 0 {
		return nil
	}
	defer h.fresh.Reset()
	return h.entries.add(h.fresh, nil)
}

// write moves the entries to the archive.
func (h *history) write() error {
	if h.entries.head.Rows == 0 {
		return nil
	}
	defer h.insert.Close()
	if err := h.insert.Open(); err != nil {
		return err
	}
	_, err := h.insert.Next()
	return err
}

func (h *history) Open() error                 { return nil }
func (h *history) Next() (*types.Batch, error) { return h.entries.next() }
func (h *history) Close()                      { h.entries.reset() }

// writeHistory stores what t and others have gathered.
func (t *target) writeHistory(others []*target) error {
	if t.history == nil {
		return nil
	}
	for _, other := range others {
		if err := other.history.write(); err != nil {
			return err
		}
	}
	return t.history.write()
}
