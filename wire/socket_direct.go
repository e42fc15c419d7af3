//go:build linux && !race

package wire

import (
	"cmp"
	"io"
	"net"
	"syscall"
	"unsafe"
)

// directConn reads and writes a socket without telling Go's scheduler. These calls never
// block, but one that wakes the client lasts long enough to be taken for one that does.
// The scheduler then wakes another thread, which costs a tenth of a one-row query.
//
// The race detector would miss the order that the bytes impose, so it gets the plain way.
type directConn struct {
	raw           syscall.RawConn
	receive, send transfer
}

// transfer is the state of one direction, kept so that a call allocates nothing.
type transfer struct {
	rest  []byte
	errno syscall.Errno
	try   func(fd uintptr) (done bool)
}

// direct returns the quickest way to the bytes of a connection. Its deadlines still hold.
func direct(conn net.Conn) io.ReadWriter {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	c := &directConn{raw: raw}
	c.receive.try = func(fd uintptr) bool { return c.receive.call(syscall.SYS_READ, fd) }
	c.send.try = func(fd uintptr) bool { return c.send.call(syscall.SYS_WRITE, fd) }
	return c
}

// call reports false if the socket is not ready.
func (t *transfer) call(trap, fd uintptr) bool {
	n, _, errno := syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(&t.rest[0])), uintptr(len(t.rest)))
	if t.errno = errno; errno == 0 {
		t.rest = t.rest[n:]
	}
	return errno != syscall.EAGAIN
}

// move transfers some of p, which is not empty, once wait finds the socket ready.
func (t *transfer) move(p []byte, wait func(func(uintptr) bool) error) (n int, err error) {
	t.rest = p
	if err = wait(t.try); err == nil && t.errno != 0 {
		err = t.errno
	}
	n, t.rest = len(p)-len(t.rest), nil
	return n, err
}

func (c *directConn) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	n, err := c.receive.move(p, c.raw.Read)
	if n == 0 {
		err = cmp.Or(err, io.EOF)
	}
	return n, err
}

func (c *directConn) Write(p []byte) (written int, err error) {
	for n := 0; written < len(p) && err == nil; written += n {
		n, err = c.send.move(p[written:], c.raw.Write)
	}
	return written, err
}
