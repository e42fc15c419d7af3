package remote

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/catalog"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// A cursor asks for few rows at first, since few may be wanted, and then for more
// each time, until a fetch is large enough to hide the round trip.
const (
	firstFetchRows = 128
	fetchGrowth    = 8
	fetchBytes     = 8 << 20
	// batchBytes ends a batch of wide rows early.
	batchBytes = 4 << 20
	// maxQueuedBytes bounds the rows that wait while another cursor has the line.
	maxQueuedBytes = 2 * maxRowBytes
	// valueBytes is about what a value costs beyond its own bytes.
	valueBytes = 16
)

// Query is what a cursor reads.
type Query struct {
	SQL string
	// Args are constants of built-in types.
	Args    []*types.Vector
	Results []Result
	// Table, if set, is the foreign table that is read. It is for options and messages.
	Table *catalog.Table
	// Env is what text is read under.
	Env *types.Env
	// Wanted, if positive, is how many rows are likely to be read.
	Wanted int64
}

// Result is a column of a Query.
type Result struct {
	Name   string
	Type   types.Type
	Binary bool
}

// Cursor streams the rows of a query, as a portal on the server.
type Cursor struct {
	link   *Link
	query  Query
	portal string
	// fetch is the latest request for rows, and fetchRows how many it asked for.
	fetch              *request
	fetchRows, maxRows int
	rows, bytes        int64
	complete           bool
	err                error

	// queue has the rows that have arrived. Its last batch takes more if filling is set.
	queue                  []*types.Batch
	filling                bool
	lastBytes, queuedBytes int
	// given is the batch that Next last returned, and spare one that is free again.
	given, spare *types.Batch
	arena        types.Arena
}

// Open starts a query. The cursor must be closed.
func (l *Link) Open(ctx context.Context, query Query) (*Cursor, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.readyForQuery(ctx); err != nil {
		return nil, err
	}
	l.lastCursor++
	c := &Cursor{link: l, query: query, portal: "cairn_" + strconv.Itoa(l.lastCursor), fetchRows: firstFetchRows}
	if c.maxRows = intOption(l.server.Options, "fetch_size", fetchBytes); query.Table != nil {
		c.maxRows = intOption(query.Table.Foreign.Options, "fetch_size", c.maxRows)
	}
	if query.Wanted > 0 {
		c.fetchRows = int(min(query.Wanted, firstFetchRows))
	}
	parse := &pgproto3.Parse{Query: query.SQL}
	bind := &pgproto3.Bind{DestinationPortal: c.portal, ParameterFormatCodes: []int16{pgproto3.BinaryFormat}}
	for _, arg := range query.Args {
		var value []byte
		if !arg.IsNull(0) {
			value = arg.Type.AppendBinary(query.Env, []byte{}, arg, 0)
		}
		parse.ParameterOIDs, bind.Parameters = append(parse.ParameterOIDs, arg.Type.Underlying().OID), append(bind.Parameters, value)
	}
	for _, result := range query.Results {
		bind.ResultFormatCodes = append(bind.ResultFormatCodes, int16(types.Truth(result.Binary)))
	}
	if err := c.ask(ctx, parse, bind); err != nil {
		return nil, err
	}
	l.cursors, l.exposed = append(l.cursors, c), true
	return c, nil
}

func (c *Cursor) ask(ctx context.Context, before ...pgproto3.FrontendMessage) error {
	c.fetch = &request{sql: c.query.SQL, take: c.take}
	execute := &pgproto3.Execute{Portal: c.portal, MaxRows: uint32(min(c.fetchRows, c.maxRows))}
	return c.link.send(ctx, c.fetch, append(before, execute, &pgproto3.Sync{})...)
}

// Next returns a batch that is not empty, or nil at the end. It is valid until the
// next call. Rows end only where the server says that they do.
func (c *Cursor) Next(ctx context.Context) (*types.Batch, error) {
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	c.given, c.spare = nil, cmp.Or(c.given, c.spare)
	for {
		var err error
		switch arriving := c.link.pending == c.fetch; {
		case c.err != nil || c.fetch.err != nil:
			return nil, cmp.Or(c.err, c.fetch.err)
		case len(c.queue) > 1 || len(c.queue) == 1 && (!c.filling || !arriving):
			c.given = c.queue[0]
			if c.queue = slices.Delete(c.queue, 0, 1); len(c.queue) == 0 {
				c.filling, c.queuedBytes = false, 0
			}
			return c.given, nil
		case arriving:
			err = c.link.receive(ctx)
		case c.complete:
			return nil, nil
		default:
			if err = c.link.ready(ctx); err == nil {
				c.fetchRows = int(max(1, min(int64(c.fetchRows)*fetchGrowth, fetchBytes*c.rows/max(1, c.bytes))))
				err = c.ask(ctx)
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

// take reports whether a batch is full.
func (c *Cursor) take(message pgproto3.BackendMessage) (full bool) {
	switch message := message.(type) {
	case *pgproto3.CommandComplete:
		c.complete = true
	case *pgproto3.DataRow:
		if c.err == nil {
			if err := c.addRow(message.Values); err != nil {
				c.fail(err)
			}
			return !c.filling
		}
	}
	return false
}

func (c *Cursor) addRow(values [][]byte) error {
	if len(values) != max(1, len(c.query.Results)) {
		return c.link.wrongColumnCount()
	}
	if !c.filling {
		c.queue, c.lastBytes = append(c.queue, c.emptyBatch()), 0
	}
	batch, bytes := c.queue[len(c.queue)-1], valueBytes*len(values)
	for i, out := range batch.Columns {
		if values[i] == nil {
			out.AppendNull()
		} else if err := c.parse(values[i], c.query.Results[i].Binary, out); err != nil {
			return c.inColumn(pgerr.From(err), i)
		}
		bytes += len(values[i])
	}
	batch.Rows++
	c.rows, c.bytes, c.lastBytes, c.queuedBytes = c.rows+1, c.bytes+int64(bytes), c.lastBytes+bytes, c.queuedBytes+bytes
	if c.filling = batch.Rows < types.BatchRows && c.lastBytes < batchBytes; c.queuedBytes > maxQueuedBytes {
		return pgerr.New(pgerr.OutOfMemory, "out of memory").
			WithDetail(`The rows of one fetch from server "%s" need more than %d MB.`, c.link.server.Name, maxQueuedBytes>>20).
			WithHint("Give the foreign table a small fetch_size.")
	}
	return nil
}

func (c *Cursor) emptyBatch() (batch *types.Batch) {
	if batch, c.spare = c.spare, nil; batch != nil {
		batch.Reset()
		return batch
	}
	batch = &types.Batch{}
	for _, result := range c.query.Results {
		batch.Columns = append(batch.Columns, types.NewVector(result.Type))
	}
	return batch
}

func (c *Cursor) parse(value []byte, binary bool, out *types.Vector) error {
	input := types.Freeze(value)
	if out.Type.Rep == types.RepText {
		// The vector may keep its input, and the next message overwrites this one.
		input = c.arena.Clone(input)
	}
	if binary {
		return out.Type.ParseBinary(c.query.Env, input, out)
	}
	if err := types.CheckText(input); err != nil {
		return err
	}
	return out.Type.ParseText(c.query.Env, input, out)
}

func (c *Cursor) inColumn(err *pgerr.Error, i int) error {
	if c.query.Table != nil {
		err.AddContext(`column "` + c.query.Results[i].Name + `" of foreign table "` + c.query.Table.Name + `"`)
	}
	return err
}

// fail drops the rows that have arrived, and those that are still to.
func (c *Cursor) fail(err error) { c.err, c.queue = cmp.Or(c.err, err), nil }

var errClosed = pgerr.New(pgerr.InvalidCursorState, "the cursor is closed")

// Close waits for nothing. The server hears of it with the next request.
func (c *Cursor) Close() {
	l := c.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.cursors, c); i >= 0 {
		l.cursors, l.closed = slices.Delete(l.cursors, i, i+1), append(l.closed, c.portal)
	}
	c.fail(errClosed)
}
