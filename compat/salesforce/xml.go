package salesforce

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Bounds on the shape of a file, since a few bytes of XML can stand for many of memory.
const (
	maxDepth    = 64
	maxElements = 500_000
)

// decode reads a file whose outermost element is root. Tags that into lacks are passed over.
func decode(content []byte, root string, into any) error {
	text := xml.NewDecoder(transform.NewReader(bytes.NewReader(content), unicode.BOMOverride(transform.Nop)))
	// What comes out is UTF-8, or else an error, whatever the file declares.
	text.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	decoder := xml.NewTokenDecoder(&boundedTokens{text: text, root: root})
	err := decoder.Decode(into)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("the file has no <%s>", root)
	}
	for err == nil {
		_, err = decoder.Token()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = fmt.Errorf("the file is not well-formed XML: %s", syntax.Msg)
	}
	line, _ := text.InputPos()
	return fmt.Errorf("line %d: %w", line, err)
}

// boundedTokens passes on the tokens of a document that has one root and keeps to the bounds.
type boundedTokens struct {
	text            *xml.Decoder
	root            string
	depth, elements int
}

func (b *boundedTokens) Token() (xml.Token, error) {
	token, err := b.text.Token()
	switch element := token.(type) {
	case xml.EndElement:
		b.depth--
	case xml.StartElement:
		b.depth++
		b.elements++
		switch {
		case b.depth == 1 && b.elements > 1:
			return nil, fmt.Errorf("<%s> comes after the end of <%s>", element.Name.Local, b.root)
		case b.depth == 1 && element.Name.Local != b.root:
			return nil, fmt.Errorf("the file has <%s> where <%s> belongs", element.Name.Local, b.root)
		case b.depth > maxDepth || b.elements > maxElements:
			return nil, fmt.Errorf("the file has more than %d elements, or more than %d within each other", maxElements, maxDepth)
		}
	}
	return token, err
}

// text is the content of a tag, without the white space that formatters put around it.
type text string

// UnmarshalXML refuses a second value, which would silently replace the first.
func (t *text) UnmarshalXML(decoder *xml.Decoder, start xml.StartElement) error {
	var content string
	if err := decoder.DecodeElement(&content, &start); err != nil {
		return err
	}
	value := text(strings.TrimSpace(content))
	if *t != "" && *t != value {
		return fmt.Errorf("<%s> is given twice, as %.40q and %.40q", start.Name.Local, *t, value)
	}
	*t = value
	return nil
}

func (t text) is(word string) bool { return strings.EqualFold(string(t), word) }

func (t text) number(tag string, least, greatest int) (int, error) {
	if t == "" {
		return 0, fmt.Errorf("<%s> is missing", tag)
	}
	n, err := strconv.Atoi(string(t))
	if err != nil || n < least || n > greatest {
		return 0, fmt.Errorf("<%s> is %.40q, and must be a whole number from %d to %d", tag, t, least, greatest)
	}
	return n, nil
}

// flag is a tag that is false if it is absent or empty.
type flag struct {
	written text
	set     bool
}

// UnmarshalXML reads a boolean.
func (f *flag) UnmarshalXML(decoder *xml.Decoder, start xml.StartElement) error {
	if err := f.written.UnmarshalXML(decoder, start); err != nil {
		return err
	}
	f.set = f.written.is("true") || f.written == "1"
	if !f.set && !f.written.is("false") && f.written != "0" && f.written != "" {
		return fmt.Errorf("<%s> is %.40q, and must be true or false", start.Name.Local, f.written)
	}
	return nil
}

// described has the tags that become a comment.
type described struct {
	Label       text `xml:"label"`
	Description text `xml:"description"`
}

// comment has the label as its first line, where the loader looks for it.
func (d described) comment() string {
	label := strings.Join(strings.Fields(string(d.Label)), " ")
	return strings.TrimSpace(label + "\n\n" + string(d.Description))
}
