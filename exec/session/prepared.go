package session

import (
	"slices"
	"time"

	"cairn/catalog"
	"cairn/sql/budget"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
	"cairn/storage/txn"
)

// prepared is one statement of a client's, and its latest compiled form.
type prepared struct {
	text string
	// parsed is set if text has been parsed already, and may hold other statements.
	parsed *parse.Statement
	// shape is filled if cacheable.
	shape     parse.Shape
	cacheable bool
	// sample locates the cells of the row that was last parsed in place of shape.Rows.
	sample []int32
	// takesParams is set for the extended protocol. paramTypes has a zero Type for
	// each parameter whose type is still to be inferred.
	takesParams bool
	paramTypes  []types.Type
	compiled    *compiled
	// stored is set once the client may have asked for its columns and kept them.
	stored bool
	// storedAt is when it was given a name.
	storedAt time.Time
	// foundPlan is set if a plan has come from the cache.
	foundPlan bool
	memory    budget.Tab
}

// newPrepared returns a statement that has not been compiled.
func (s *Session) newPrepared(text string) *prepared {
	p := s.sparePrepared
	if s.sparePrepared = nil; p == nil {
		p = &prepared{shape: parse.Shape{MayGrow: s.hasRoomForShape}}
	}
	p.text, p.cacheable = text, p.shape.Scan(text)
	for _, name := range p.shape.LongNames {
		s.notify(parse.TruncationNotice(name))
	}
	return p
}

// recycle keeps the memory of a statement that has been dropped, unless a portal
// may still be using it.
func (s *Session) recycle(p *prepared) {
	if p == nil {
		return
	}
	p.memory.Release()
	if cap(s.cacheKey) > s.idleBytes()/4 {
		s.cacheKey = nil
	}
	if len(s.portals) > 0 || p.shape.Bytes() > s.idleBytes()/4 {
		return
	}
	p.shape.Forget()
	*p = prepared{shape: p.shape, paramTypes: p.paramTypes[:0]}
	s.sparePrepared = p
}

// parse returns a statement's tree, which has no node if the text is empty.
func (s *Session) parse(p *prepared) (parse.Statement, error) {
	if p.parsed != nil {
		return *p.parsed, nil
	}
	text := p.text
	if p.sample = nil; p.isListed() {
		text, p.sample = p.shape.Sample(text)
	}
	statements, err := parse.Within(s.interrupts.ctx, &s.memory.request, text)
	switch {
	case err != nil || len(statements) == 0:
		return parse.Statement{}, err
	case len(statements) > 1:
		return parse.Statement{}, pgerr.New(pgerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
	default:
		return statements[0], nil
	}
}

var errResultChanged = func() error {
	changed := pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type")
	// Drivers tell by this that preparing again will help.
	changed.Routine = "RevalidateCachedQuery"
	return changed
}()

// revalidate makes p.compiled fit the schema of view, and the current settings.
func (s *Session) revalidate(p *prepared, view *txn.View) error {
	tables, err := s.conn.Catalog(view)
	if err != nil {
		return err
	}
	c := p.compiled
	if c == nil || c.borrowsResults || c.plan != nil && (!c.fits(tables, s.settings.current) || c.sizes.Stale(view)) {
		if c, err = s.compile(p, tables, view); err != nil {
			return err
		}
		if p.stored && !c.borrowsResults && !slices.EqualFunc(c.results, p.compiled.results, sameResult) {
			return errResultChanged
		}
		p.compiled, p.paramTypes = c, append(p.paramTypes[:0], c.params...)
	}
	return nil
}

func (c *compiled) fits(tables *catalog.Catalog, current *settings) bool {
	return c.catalog == tables && c.planKey == current.planKey
}

func sameResult(a, b plan.Result) bool { return a.Name == b.Name && a.Type.Identical(b.Type) }

// revalidateNow is revalidate for the newest schema.
func (s *Session) revalidateNow(p *prepared) error {
	view, err := s.lockedView(p)
	if view != nil {
		view.Release()
	}
	return err
}

func (s *Session) newestCatalog() (*catalog.Catalog, error) {
	view := s.txn.Newest()
	defer view.Release()
	return s.conn.Catalog(view)
}

// Prepare makes a prepared statement. An OID of 0 asks for the parameter's type
// to be inferred.
func (s *Session) Prepare(name, text string, paramOIDs []uint32) (err error) {
	s.enter(text)
	defer s.leave(&err)
	s.markStatementStart()
	s.beginStatement()
	if name == "" {
		s.CloseStatement("")
	}
	p := s.newPrepared(text)
	p.takesParams = true
	for _, oid := range paramOIDs {
		t, err := s.declaredType(oid)
		if err != nil {
			return err
		}
		p.paramTypes = append(p.paramTypes, t)
	}
	if err := s.revalidateNow(p); err != nil {
		return err
	}
	if err := s.checkLiterals(p); err != nil {
		return err
	}
	if name == "" {
		if err := s.keepPrepared(p, false); err != nil {
			return err
		}
		s.unnamed, p.stored = p, true
		return nil
	}
	return s.storePrepared(name, p)
}

func (s *Session) storePrepared(name string, p *prepared) error {
	if s.prepared[name] != nil {
		return pgerr.New(pgerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	if err := s.keepPrepared(p, true); err != nil {
		return err
	}
	s.prepared[name], p.stored, p.storedAt = p, true, time.Now()
	return nil
}

func (s *Session) declaredType(oid uint32) (types.Type, error) {
	if oid == 0 || oid == types.Unknown.OID {
		return types.Type{}, nil
	}
	t, ok := types.ByOID(oid)
	if !ok {
		tables, err := s.newestCatalog()
		if err != nil {
			return t, err
		}
		t, ok = tables.TypeByOID(oid)
	}
	if !ok || t.Category == types.CategoryPseudo {
		return types.Type{}, pgerr.Unsupported("a parameter of the type with OID %d", oid)
	}
	return t, nil
}

// currentTypes returns a copy of a list of types, with those that users have
// declared as they are now: an enum may have gained a label.
func currentTypes(list []types.Type, tables *catalog.Catalog) []types.Type {
	list = slices.Clone(list)
	for i, t := range list {
		if t.Def == nil {
			continue
		}
		if current, found := tables.TypeByOID(t.OID); found && t.Category != types.CategoryPseudo {
			list[i] = current.WithMod(t.Mod)
		}
	}
	return list
}

// checkLiterals reads the lifted literals now, so that a bad one fails Prepare.
func (s *Session) checkLiterals(p *prepared) error {
	if p.compiled.plan == nil || len(p.compiled.plan.Literals) == 0 && p.compiled.plan.Listed == nil {
		return nil
	}
	r := s.takeRunner(p.compiled)
	defer s.runners.put(r, s.idleBytes())
	defer r.memory.Release()
	return r.readLiterals(p)
}

func (s *Session) findPrepared(name string) (*prepared, error) {
	if name == "" {
		if s.unnamed == nil {
			return nil, pgerr.New(pgerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
		}
		return s.unnamed, nil
	}
	p := s.prepared[name]
	if p == nil {
		return nil, pgerr.New(pgerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
	}
	return p, nil
}

// StatementParams returns the types of a prepared statement's parameters.
func (s *Session) StatementParams(name string) (params []types.Type, err error) {
	defer s.leave(&err)
	p, err := s.findPrepared(name)
	if err != nil {
		return nil, err
	}
	if p.compiled.results != nil {
		err = s.refuseIfFailed(nil)
	}
	return p.compiled.params, err
}

// StatementResults returns a prepared statement's result columns, which are nil
// if it returns no rows.
func (s *Session) StatementResults(name string) (results []plan.Result, err error) {
	s.enter("")
	defer s.leave(&err)
	p, err := s.findPrepared(name)
	if err != nil || p.compiled.results == nil {
		return nil, err
	}
	s.text = p.text
	s.markStatementStart()
	s.beginStatement()
	err = s.revalidateNow(p)
	return p.compiled.results, err
}

// CloseStatement drops a prepared statement, if it exists.
func (s *Session) CloseStatement(name string) {
	if name == "" {
		s.recycle(s.unnamed)
		s.unnamed = nil
	} else if p := s.prepared[name]; p != nil {
		p.memory.Release()
		delete(s.prepared, name)
	}
}
