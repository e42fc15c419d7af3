package wire

import (
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"cairn/sql/pgerr"
)

const scramMechanism = "SCRAM-SHA-256"

// authenticate runs the SCRAM exchange. The user is the one of the startup
// packet; the name within the exchange is ignored, as PostgreSQL ignores it.
func (c *conn) authenticate(user string) error {
	credentials, err := c.server.engine.Credentials(user)
	if err != nil {
		return err
	}
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return credentials, nil })
	if err != nil {
		return err
	}
	conversation := server.NewConversation()

	var first pgproto3.SASLInitialResponse
	if err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: []string{scramMechanism}}, &first); err != nil {
		return err
	}
	if first.AuthMechanism != scramMechanism {
		return fatal(pgerr.ProtocolViolation, "client selected an invalid SASL authentication mechanism")
	}
	var response pgproto3.SASLResponse
	if response.Data = first.Data; len(response.Data) == 0 {
		// A client may wait for an empty challenge before it begins.
		if err := c.ask(&pgproto3.AuthenticationSASLContinue{}, &response); err != nil {
			return err
		}
	}
	challenge, err := conversation.Step(string(response.Data))
	if err != nil {
		return fatal(pgerr.ProtocolViolation, "malformed SCRAM message")
	}

	if err := c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, &response); err != nil {
		return err
	}
	signature, err := conversation.Step(string(response.Data))
	if err != nil || !conversation.Valid() {
		return fatal(pgerr.InvalidPassword, `password authentication failed for user "%s"`, user)
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	c.send(&pgproto3.AuthenticationOk{})
	return nil
}

// ask sends a step of the exchange and reads the client's answer.
func (c *conn) ask(question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
	c.send(question)
	if err := c.flush(); err != nil {
		return err
	}
	kind, err := c.in.next()
	switch {
	case err != nil:
		return err
	case kind == 'X':
		return errDisconnected
	case kind != 'p':
		return fatal(pgerr.ProtocolViolation, "expected SASL response, got message type %d", kind)
	}
	body, err := c.in.body(maxSmallBytes)
	if err != nil {
		return err
	}
	if answer.Decode(body) != nil {
		return errMalformed
	}
	return nil
}
