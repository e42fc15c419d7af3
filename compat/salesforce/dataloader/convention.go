package dataloader

import (
	"fmt"
	"slices"
	"strings"
)

// reading is one of the two ways to take a value such as 01/02/2024 or 1.234.
type reading int

const (
	monthFirst, dayFirst       reading = 0, 1
	decimalPoint, decimalComma reading = 0, 1
)

// convention works out which reading a file uses, from the values that allow only one.
//
// A value that allows both is read in the likelier way so far, and the load goes on
// uncommitted. If that proves wrong it starts again, with what it has learned. If the
// file proves neither reading, or both, nothing is committed.
type convention struct {
	flag  string
	names [2]string
	// given is set if the user has chosen.
	given  bool
	chosen reading
	// proofs has the first value that allows only each reading.
	proofs [2]sighting
	// used tells which readings this pass has given to values that allow both. doubt is the
	// first such value, and guess the first that needs a proof.
	used         [2]bool
	doubt, guess sighting
}

// sighting is a value in the file. It has no line if there has been none.
type sighting struct {
	line  int64
	value string
}

func (s *sighting) note(line int64, value string) {
	if s.line == 0 {
		s.line, s.value = line, strings.Clone(value)
	}
}

func (s sighting) String() string { return fmt.Sprintf("%s on line %d", shown(s.value), s.line) }

func newConvention(flag, choice string, names [2]string) (*convention, error) {
	at := slices.Index(names[:], strings.ToLower(choice))
	if at < 0 && choice != "" {
		return nil, fmt.Errorf("%s must be %s or %s, not %q", flag, names[0], names[1], choice)
	}
	return &convention{flag: flag, names: names, given: at >= 0, chosen: reading(max(at, 0))}, nil
}

// prove takes a value that allows one reading, and fails if the user has chosen the other.
func (c *convention) prove(only reading, line int64, value string) error {
	if c.given && only != c.chosen {
		return fmt.Errorf("%s does not agree with %s", shown(value), c.option())
	}
	if c.proofs[only].line == 0 {
		c.proofs[only].note(line, value)
		c.chosen = only
	}
	return nil
}

// choose takes a value that allows both. The first reading needs no proof if it is standard.
func (c *convention) choose(line int64, value string, standard bool) reading {
	if !c.given {
		c.used[c.chosen] = true
		if c.doubt.note(line, value); !standard {
			c.guess.note(line, value)
		}
	}
	return c.chosen
}

// verdict returns errMisread if the pass must start again, or says why it cannot be committed.
func (c *convention) verdict(ended bool) error {
	first, second := c.proofs[0].line > 0, c.proofs[1].line > 0
	switch {
	case c.doubt.line > 0 && first && second:
		return c.refusal(c.doubt, fmt.Sprintf("the file has both %s and %s", c.proofs[0], c.proofs[1]))
	case c.used[1-c.chosen]:
		return errMisread
	case ended && c.guess.line > 0 && !first && !second:
		return c.refusal(c.guess, "nothing in the file settles it")
	}
	return nil
}

func (c *convention) refusal(value sighting, why string) error {
	return fmt.Errorf("%s can be read in two ways, and %s; give %s %s or %[3]s %[5]s", value, why, c.flag, c.names[0], c.names[1])
}

func (c *convention) startAgain() { c.used = [2]bool{} }

// matters reports whether a part of the file might be read otherwise without the rest.
func (c *convention) matters() bool { return c.given || c.guess.line > 0 || c.chosen != 0 }

// remark is added to the reasons in an error file, so that recall can read it as its source was.
func (c *convention) remark() string {
	if !c.matters() {
		return ""
	}
	return " [" + c.option() + "]"
}

func (c *convention) recall(reason string, line int64) {
	for way, name := range c.names {
		if option := c.flag + " " + name; !c.given && strings.Contains(reason, " ["+option+"]") {
			_ = c.prove(reading(way), line, option) // only a given reading can be contradicted
		}
	}
}

// option is the flag that reads a part of the file as the whole was read.
func (c *convention) option() string { return c.flag + " " + c.names[c.chosen] }
