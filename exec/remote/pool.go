// Package remote reads other PostgreSQL servers, for foreign tables.
//
// A session has a connection for each user mapping that it has used. A transaction
// reads each through one read-only, repeatable-read transaction there, so all of its
// scans of a server see one snapshot.
package remote

import (
	"context"
	"slices"
	"sync"

	"cairn/catalog"
	"cairn/sql/pgerr"
)

// Pool is a session's connections. The zero value is ready to use. Link is for any
// goroutine of a statement, and the other methods are for when none runs.
type Pool struct {
	mu    sync.Mutex
	links []*Link
}

// Link returns the connection that a role has to a server, within its transaction.
func (p *Pool) Link(ctx context.Context, server *catalog.Server, role *catalog.Actor) (*Link, error) {
	position := server.MappingOf(role.OID)
	if position < 0 {
		position = server.MappingOf(catalog.Public)
	}
	if position < 0 {
		return nil, pgerr.New(pgerr.UndefinedObject, `user mapping not found for user "%s", server "%s"`, role.Name, server.Name)
	}
	mapping := server.Mappings[position]
	// A server that trusts this machine must not thereby trust every role on it.
	byPassword := !role.Superuser && IsOn(mapping.Options, "password_required", true)
	if byPassword && mapping.Options.Get("password") == "" {
		return nil, pgerr.New(pgerr.ProhibitedSQLStatement, "password or GSSAPI delegated credentials required").
			WithDetail("Non-superusers must delegate GSSAPI credentials or provide a password in the user mapping.")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.links, func(l *Link) bool {
		return l.mapping.OID == mapping.OID && l.role == role.Name && l.byPassword == byPassword
	}); i >= 0 {
		// A connection that has been idle may be dead, or made with other options.
		l := p.links[i]
		if l.inTransaction || l.madeFor(server, mapping) && l.begin(ctx) == nil {
			return l, nil
		}
		l.close()
		p.links = slices.Delete(p.links, i, i+1)
	}
	l, err := connect(ctx, server, mapping, role.Name, byPassword)
	if err != nil {
		return nil, err
	}
	if err := l.begin(ctx); err != nil {
		l.close()
		return nil, err
	}
	p.links = append(p.links, l)
	return l, nil
}

// EndTransaction ends the transactions on the other servers, and waits for none.
func (p *Pool) EndTransaction() {
	if len(p.links) > 0 {
		p.links = slices.DeleteFunc(p.links, func(l *Link) bool { return !l.end() })
	}
}

// Retire has the connections closed when the transaction ends.
func (p *Pool) Retire() {
	for _, l := range p.links {
		l.keep = false
	}
}
