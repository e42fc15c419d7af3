package session

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/bind"
	"cairn/sql/optimize"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// compiled is a statement made ready to run. It never changes, and sessions
// share it through the plan cache. With neither plan nor utility it is empty.
type compiled struct {
	plan *plan.Statement
	// explain is set if the plan is to be explained.
	explain *plan.ExplainOptions
	// utility is a statement that runs from its syntax tree.
	utility parse.Statement

	// params has the types of the client's parameters.
	params []types.Type
	// results is nil if no rows are returned.
	results []plan.Result

	// catalog and planKey are the schema and the settings that it was made for.
	catalog *catalog.Catalog
	planKey string
	// pins are the literals that another statement must repeat to share it.
	pins []pin
	// bytes estimates its memory. It is 0 if it is not for sharing.
	bytes int
}

// pin is the text of one of a statement's literals.
type pin struct {
	index int
	text  string
}

// target returns the table that running the statement writes, or nil.
func (c *compiled) target() *catalog.Table {
	if c.plan == nil || len(c.plan.Targets) == 0 || c.explain != nil && !c.explain.Analyze {
		return nil
	}
	return c.plan.Targets[0].Table
}

// compile returns p compiled for the given schema, from the cache if it can.
func (s *Session) compile(p *prepared, tables *catalog.Catalog) (*compiled, error) {
	if p.cacheable {
		s.cacheKey = p.appendCacheKey(append(s.cacheKey[:0], s.settings.current.planKey...))
		if c := s.engine.plans.get(tables, s.cacheKey, p.shape.Literals); c != nil {
			return c, s.refuseIfFailed(c.utility.Node)
		}
	}
	started := time.Now()
	stmt, err := p.parse()
	if err != nil {
		return nil, err
	}
	c := &compiled{catalog: tables, planKey: s.settings.current.planKey, params: slices.Clone(p.paramTypes)}
	if stmt.Node == nil {
		return c, nil
	}
	if err := s.refuseIfFailed(stmt.Node); err != nil {
		return nil, err
	}
	share := p.cacheable
	switch node := stmt.Node.GetNode().(type) {
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt,
		*pg.Node_DeleteStmt, *pg.Node_CopyStmt:
		err = s.planInto(c, p, stmt, share)
	case *pg.Node_ExplainStmt:
		if share, err = false, s.compileExplain(c, p, stmt); err == nil {
			c.explain.Planning = time.Since(started)
		}
	case *pg.Node_TransactionStmt, *pg.Node_VariableSetStmt:
		c.utility = parse.Statement{Node: stmt.Node}
	case *pg.Node_VariableShowStmt:
		c.utility, share = stmt, false
		c.results, err = s.showResults(node.VariableShowStmt)
	default:
		c.utility, share = stmt, false
	}
	if err == nil {
		err = checkParamsKnown(c.params)
	}
	if err == nil && share {
		c.pinLiterals(p.shape)
		s.engine.plans.put(s.cacheKey, c)
	}
	return c, err
}

func (p *prepared) appendCacheKey(key []byte) []byte {
	// The count of parameters also ends the settings, whose last has no zero byte.
	key = binary.BigEndian.AppendUint32(key, uint32(len(p.paramTypes)))
	for _, t := range p.paramTypes {
		oid := uint32(0)
		if t.Def != nil {
			oid = t.OID
		}
		key = binary.BigEndian.AppendUint32(key, oid)
	}
	return append(append(key, byte(types.Truth(p.takesParams))), p.shape.Key...)
}

func (s *Session) refuseIfFailed(node *pg.Node) error {
	if s.tx.state == txFailed && !endsTransaction(node) {
		return errInFailedTransaction
	}
	return nil
}

// planInto binds and optimizes a statement. With lift, literals become parameters.
func (s *Session) planInto(c *compiled, p *prepared, stmt parse.Statement, lift bool) (err error) {
	env := bind.Env{
		Catalog: c.catalog, SearchPath: s.settings.current.searchPath, Types: new(s.env()),
		ParamTypes: c.params, AllowParams: p.takesParams,
	}
	if lift {
		env.Literals = p.shape.Literals
	}
	if c.plan, err = bind.Statement(env, stmt.Node); err != nil {
		return err
	}
	c.params, c.results = c.plan.Params[:len(c.plan.Params)-len(c.plan.Literals)], c.plan.Results
	if c.plan.Copy != nil {
		c.results = nil
	}
	level := s.settings.current.level
	if stmt.AllowFiltering {
		level = catalog.LevelOff
	}
	return optimize.Statement(c.plan, optimize.Options{Level: level})
}

// env returns the settings that values are read and written under.
func (s *Session) env() types.Env {
	env := s.settings.current.env
	env.Now = s.tx.start
	return env
}

func checkParamsKnown(params []types.Type) error {
	if i := slices.IndexFunc(params, func(t types.Type) bool { return t.Def == nil }); i >= 0 {
		return pgerr.New(pgerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	return nil
}

// What a plan takes in memory, roughly.
const (
	planBaseBytes       = 4 << 10
	planBytesPerKeyByte = 48
	planBytesPerLiteral = 256
)

// pinLiterals notes the literals that did not become parameters, and the size.
func (c *compiled) pinLiterals(shape parse.Shape) {
	lifted := make([]bool, len(shape.Literals))
	if c.plan != nil {
		for _, literal := range c.plan.Literals {
			lifted[literal.Index] = true
		}
	}
	c.bytes = planBaseBytes + planBytesPerKeyByte*len(shape.Key) + planBytesPerLiteral*len(shape.Literals)
	for i, literal := range shape.Literals {
		if !lifted[i] {
			c.pins = append(c.pins, pin{i, strings.Clone(literal.Text)})
			c.bytes += 2 * len(literal.Text)
		}
	}
}

// serves reports whether c fits a statement of its shape that has these literals.
func (c *compiled) serves(literals []parse.Literal) bool {
	for _, pin := range c.pins {
		if literals[pin.index].Text != pin.text {
			return false
		}
	}
	return true
}
