package wire

import (
	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/exec/session"
	"cairn/sql/pgerr"
)

// extended handles a message of the extended query protocol.
func (c *conn) extended(kind byte) error {
	limitBytes := maxSmallBytes
	if kind == 'P' || kind == 'B' {
		limitBytes = maxLargeBytes
	}
	body, err := c.in.body(limitBytes)
	if err != nil {
		return err
	}
	switch kind {
	case 'P':
		return c.parse(body)
	case 'B':
		return c.bind(body)
	case 'D':
		return c.describe(body)
	case 'E':
		return c.execute(body)
	default:
		return c.close(body)
	}
}

func (c *conn) parse(body []byte) error {
	var message pgproto3.Parse
	if message.Decode(body) != nil {
		return errMalformed
	}
	if err := c.session.Prepare(message.Name, message.Query, message.ParameterOIDs); err != nil {
		return err
	}
	c.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *conn) bind(body []byte) error {
	var message pgproto3.Bind
	if message.Decode(body) != nil {
		return errMalformed
	}
	err := c.session.Bind(session.Binding{
		Portal:        message.DestinationPortal,
		Statement:     message.PreparedStatement,
		Params:        message.Parameters,
		ParamFormats:  message.ParameterFormatCodes,
		ResultFormats: message.ResultFormatCodes,
	})
	if err != nil {
		return err
	}
	c.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) describe(body []byte) error {
	var message pgproto3.Describe
	if message.Decode(body) != nil {
		return errMalformed
	}
	switch message.ObjectType {
	case 'S':
		params, err := c.session.StatementParams(message.Name)
		if err != nil {
			return err
		}
		c.describeParams(params)
		results, err := c.session.StatementResults(message.Name)
		if err != nil {
			return err
		}
		c.describeRows(results, nil)
	case 'P':
		results, formats, err := c.session.PortalResults(message.Name)
		if err != nil {
			return err
		}
		c.describeRows(results, formats)
	default:
		return pgerr.New(pgerr.ProtocolViolation, "invalid DESCRIBE message subtype %d", message.ObjectType)
	}
	return nil
}

func (c *conn) execute(body []byte) error {
	var message pgproto3.Execute
	if message.Decode(body) != nil {
		return errMalformed
	}
	return c.session.Execute(message.Portal, int64(int32(message.MaxRows)))
}

func (c *conn) close(body []byte) error {
	var message pgproto3.Close
	if message.Decode(body) != nil {
		return errMalformed
	}
	switch message.ObjectType {
	case 'S':
		c.session.CloseStatement(message.Name)
	case 'P':
		c.session.ClosePortal(message.Name)
	default:
		return pgerr.New(pgerr.ProtocolViolation, "invalid CLOSE message subtype %d", message.ObjectType)
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}
