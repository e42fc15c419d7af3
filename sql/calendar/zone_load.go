package calendar

import (
	_ "embed" // for the lists of names
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // so that zones work on a host without a zone database

	"cairn/sql/pgerr"
)

// zoneNames lists the IANA zones. Only a name from this list is handed to
// time.LoadLocation, which treats it as a path.
//
//go:embed zone_names.txt
var zoneNames string

// zoneAbbreviations has a line for each abbreviation that input may use: its
// minutes east of UTC and "dst" if it is a summer time, or else the zone whose
// history gives its meaning.
//
//go:embed zone_abbreviations.txt
var zoneAbbreviations string

const maxZoneNameBytes = 255

// ZoneNames lists the IANA zones.
func ZoneNames() []string { return strings.Fields(zoneNames) }

// namedZones loads each zone on first use, by its name in upper case.
var namedZones = sync.OnceValue(func() map[string]func() *Zone {
	zones := map[string]func() *Zone{}
	for name := range strings.FieldsSeq(zoneNames) {
		zones[strings.ToUpper(name)] = sync.OnceValue(func() *Zone {
			location, err := time.LoadLocation(name)
			if err != nil {
				return nil
			}
			return tabulate(name, location, 1800)
		})
	}
	return zones
})

type abbreviation struct {
	zone func() *Zone
	// standard says that it is a fixed offset and not a summer time.
	standard bool
}

// abbreviations is keyed by lower case.
var abbreviations = sync.OnceValue(func() map[string]abbreviation {
	all := map[string]abbreviation{}
	for line := range strings.Lines(zoneAbbreviations) {
		words := strings.Fields(line)
		name, meaning := words[0], words[1]
		minutes, err := strconv.ParseInt(meaning, 10, 64)
		varies := err != nil
		load := func() *Zone {
			if varies {
				return namedZones()[strings.ToUpper(meaning)]().abbreviated(name)
			}
			return fixedZone(name, name, minutes*Minute)
		}
		all[strings.ToLower(name)] = abbreviation{sync.OnceValue(load), len(words) == 2 && !varies}
	}
	return all
})

// FindZone returns the zone with an IANA name or a POSIX specification, in any
// letter case.
func FindZone(name string) (*Zone, bool) {
	if len(name) > maxZoneNameBytes {
		return nil, false
	}
	name = strings.ToUpper(name)
	var zone *Zone
	if load, ok := namedZones()[name]; ok {
		zone = load()
	} else {
		zone = posixZones.get(name)
	}
	return zone, zone != nil
}

// ResolveZone returns the zone that a function's argument names. Unlike a
// setting, that may be an abbreviation.
func ResolveZone(name string) (*Zone, error) {
	if known, ok := abbreviations()[strings.ToLower(name)]; ok {
		return known.zone(), nil
	}
	if zone, ok := FindZone(name); ok {
		return zone, nil
	}
	return nil, unknownZone(name)
}

// CutAbbreviation takes the longest abbreviation of a zone that text starts with.
func CutAbbreviation(text string) (zone *Zone, rest string, ok bool) {
	for length := min(len(text), significantLetters); length > 0; length-- {
		if known, ok := abbreviations()[strings.ToLower(text[:length])]; ok {
			return known.zone(), text[length:], true
		}
	}
	return nil, text, false
}

// ResolveZoneOrOffset is ResolveZone, but reads +05:30 as east of UTC, as input
// does, where POSIX has it west.
func ResolveZoneOrOffset(name string) (*Zone, error) {
	if isDigit(peek(name)) {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid input syntax for type numeric time zone: "%s"`, name).
			WithHint(`Numeric time zones must have "-" or "+" as first character.`)
	}
	switch offset, err := parseOffset(name); {
	case err == nil:
		return fixedZone(name, name, offset), nil
	case errors.Is(err, errOffsetRange):
		return nil, pgerr.New(pgerr.InvalidParameterValue, `numeric time zone "%s" out of range`, name)
	}
	return ResolveZone(name)
}

func unknownZone(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// ZoneAt returns the zone that is always an offset, in whole seconds, ahead of UTC.
func ZoneAt(offset int64) (*Zone, bool) {
	east := string(AppendOffset(nil, offset))
	west := "-" + east[1:]
	if offset < 0 {
		west = "+" + east[1:]
	}
	return FindZone("<" + east + ">" + west)
}

// zoneCache keeps recent POSIX zones. Clients can make up any number of them,
// so it starts again when it is full.
type zoneCache struct {
	mutex sync.Mutex
	zones map[string]*Zone
}

const maxCachedZones = 128

var posixZones = zoneCache{zones: map[string]*Zone{}}

func (c *zoneCache) get(spec string) *Zone {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	zone, ok := c.zones[spec]
	if !ok {
		if len(c.zones) == maxCachedZones {
			clear(c.zones)
		}
		spec = strings.Clone(spec)
		zone = posixZone(spec)
		c.zones[spec] = zone
	}
	return zone
}

var posixSyntax = sync.OnceValue(func() *regexp.Regexp {
	const (
		name   = `<[^>]*>|[^<:\d,+-][^\d,+-]*`
		offset = `[+-]?0*(?:1[0-5]\d|16[0-7]|\d?\d)(?::0*[0-5]?\d){0,2}`
		day    = `(?:[12]?\d?\d|3[0-5]\d|36[0-5])`
		rule   = `,(?:J?` + day + `|M(?:0?[1-9]|1[0-2])\.[1-5]\.[0-6])(?:/` + offset + `)?`
	)
	return regexp.MustCompile(`^(` + name + `)?(` + offset + `)(?:(` + name + `)(` + offset + `)?(` + rule + rule + `)?)?$`)
})

// posixZone reads a specification such as EST5EDT,M3.2.0,M11.1.0, or returns nil.
func posixZone(spec string) *Zone {
	parts := posixSyntax().FindStringSubmatch(spec)
	if parts == nil {
		return nil
	}
	// Go takes names of any length only in brackets, and applies such rules only
	// as the footer of a zone file, here one with no transitions of its own.
	footer := "<" + strings.Trim(parts[1], "<>") + ">" + parts[2]
	if parts[3] != "" {
		footer += "<" + strings.Trim(parts[3], "<>") + ">" + parts[4] + parts[5]
	}
	oneUnnamedType := "TZif2" + strings.Repeat("\x00", 31) + "\x00\x00\x00\x01\x00\x00\x00\x01" + strings.Repeat("\x00", 7)
	location, err := time.LoadLocationFromTZData(spec, []byte(oneUnnamedType+oneUnnamedType+"\n"+footer+"\n"))
	if err != nil {
		return nil
	}
	zone := tabulate(spec, location, 2000)
	zone.timeless = true
	return zone
}
