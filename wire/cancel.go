package wire

import (
	"crypto/rand"
	"crypto/subtle"
	"sync"

	"github.com/jackc/pgx/v5/pgproto3"
)

const cancelKeyBytes = 4

// registry has the connections that have logged in.
type registry struct {
	conns sync.Map // process id to *conn
}

// add returns what a client must present to cancel the session's statements.
func (r *registry) add(c *conn) *pgproto3.BackendKeyData {
	_, _ = rand.Read(c.cancelKey[:])
	pid := uint32(c.session.BackendPID())
	r.conns.Store(pid, c)
	return &pgproto3.BackendKeyData{ProcessID: pid, SecretKey: c.cancelKey[:]}
}

func (r *registry) remove(c *conn) { r.conns.Delete(uint32(c.session.BackendPID())) }

func (r *registry) all(yield func(*conn) bool) {
	r.conns.Range(func(_, found any) bool { return yield(found.(*conn)) })
}

// cancel acts on a request if its key is right. The sender is never told.
func (r *registry) cancel(request *pgproto3.CancelRequest) {
	found, _ := r.conns.Load(request.ProcessID)
	if c, ok := found.(*conn); ok && subtle.ConstantTimeCompare(c.cancelKey[:], request.SecretKey) == 1 {
		c.session.Cancel()
	}
}
