package wire

import (
	"crypto/rand"
	"crypto/subtle"
	"sync"

	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/exec/session"
)

const cancelKeyBytes = 4

// cancelRegistry finds the session that a CancelRequest names.
type cancelRegistry struct {
	targets sync.Map // process id to cancelTarget
}

type cancelTarget struct {
	key     []byte
	session *session.Session
}

// add returns what a client must present to cancel the session's statements.
func (r *cancelRegistry) add(s *session.Session) *pgproto3.BackendKeyData {
	data := &pgproto3.BackendKeyData{ProcessID: uint32(s.BackendPID()), SecretKey: make([]byte, cancelKeyBytes)}
	_, _ = rand.Read(data.SecretKey)
	r.targets.Store(data.ProcessID, cancelTarget{data.SecretKey, s})
	return data
}

func (r *cancelRegistry) remove(s *session.Session) { r.targets.Delete(uint32(s.BackendPID())) }

// cancel acts on a request if its key is right. The sender is never told.
func (r *cancelRegistry) cancel(request *pgproto3.CancelRequest) {
	found, _ := r.targets.Load(request.ProcessID)
	if target, ok := found.(cancelTarget); ok && subtle.ConstantTimeCompare(target.key, request.SecretKey) == 1 {
		target.session.Cancel()
	}
}
