package wire

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"strings"
	"time"

	"cairn/compat/pgcatalog"
	"cairn/sql/pgerr"
)

const (
	// tlsHandshakeByte begins a TLS handshake, and no startup packet of a legal length.
	tlsHandshakeByte = 0x16
	alpnProtocol     = "postgresql"
)

var errTLSRequired = fatal(pgerr.InvalidAuthorization, "this server requires SSL").
	WithDetail("It listens beyond loopback, and the connection is not encrypted.").
	WithHint("Connect with sslmode=require or verify-full, or start the server with --allow-cleartext.")

// acceptDirectTLS encrypts the connection if the client begins with a handshake.
func (c *conn) acceptDirectTLS() error {
	first, err := c.in.in.Peek(1)
	switch {
	case err != nil:
		return errDisconnected
	case first[0] != tlsHandshakeByte:
		return nil
	case c.server.Certificate == nil:
		return errDisconnected // the client could not read an error
	}
	arrived, _ := c.in.in.Peek(c.in.in.Buffered())
	c.socket.ahead = bytes.Clone(arrived)
	if err := c.encrypt(); err != nil {
		return err
	}
	// Without ALPN the client may believe that it speaks to another kind of server.
	if c.secure.ConnectionState().NegotiatedProtocol != alpnProtocol {
		return fatal(pgerr.ProtocolViolation, "received direct SSL connection request without ALPN protocol negotiation extension")
	}
	return nil
}

// acceptSSLRequest says yes, and encrypts the connection.
func (c *conn) acceptSSLRequest() error {
	unencrypted := c.in.in.Buffered()
	c.buf = append(c.buf, 'S')
	if err := c.flush(); err != nil {
		return err
	}
	if err := c.encrypt(); err != nil || unencrypted == 0 {
		return err
	}
	return fatal(pgerr.ProtocolViolation, "received unencrypted data after SSL request").
		WithDetail("The client did not wait for the answer, or someone else has written to the connection.")
}

// encrypt runs the handshake, and drops all input that was read before it.
func (c *conn) encrypt() error {
	c.certificate = c.server.Certificate()
	secure := tls.Server(&c.socket, &tls.Config{
		Certificates: []tls.Certificate{*c.certificate},
		NextProtos:   []string{alpnProtocol},
		MinVersion:   tls.VersionTLS12,
		// A resumed session shows no certificate for SCRAM to bind to.
		SessionTicketsDisabled: true,
		// Small first records suit browsers, and cost a result a system call each.
		DynamicRecordSizingDisabled: true,
	})
	if err := secure.Handshake(); err != nil {
		if !errors.Is(err, io.EOF) && c.life.Err() == nil {
			c.server.logger.Warn("could not accept a TLS connection", "client", c.socket.RemoteAddr().String(), "error", err)
		}
		return errDisconnected
	}
	c.secure, c.writer.socket = secure, secure
	c.in.in.Reset(secure)
	return nil
}

// endTLS tells the client that the end of the stream is meant.
func (c *conn) endTLS() {
	if c.secure == nil || c.err != nil {
		return
	}
	// CloseWrite sets a deadline of its own, which is longer.
	defer time.AfterFunc(farewellTimeout, func() { _ = c.socket.Close() }).Stop()
	_ = c.secure.CloseWrite()
}

func (c *conn) encryption() pgcatalog.Encryption {
	if c.secure == nil {
		return pgcatalog.Encryption{}
	}
	state := c.secure.ConnectionState()
	described := pgcatalog.Encryption{
		Version: strings.Replace(tls.VersionName(state.Version), " ", "v", 1), Cipher: tls.CipherSuiteName(state.CipherSuite), Bits: 256,
	}
	if strings.Contains(described.Cipher, "AES_128") {
		described.Bits = 128
	}
	return described
}
