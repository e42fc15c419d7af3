package jsonquery

import (
	"cmp"
	"regexp"
	"slices"

	"cairn/sql/calendar"
	"cairn/sql/jsondoc"
	"cairn/sql/jsonpath"
	"cairn/sql/pgerr"
	"cairn/sql/types"
)

// momentKind is a type of date or time. Of two that can be compared, the greater holds both.
type momentKind int

const (
	date momentKind = iota
	timestamp
	timestampTZ
	timeOfDay
	timeTZ
)

var (
	momentTypes   = [...]types.Type{types.Date, types.Timestamp, types.Timestamptz, types.Time, types.Timetz}
	momentMethods = []string{"date", "timestamp", "timestamp_tz", "time", "time_tz"}
	momentPattern = regexp.MustCompile(`^\s*(\d{3,}-\d+-\d+)?(?:(?:^|[ T])(\d+:\d+:\d+(?:\.\d+)?) *([+-]\d+(?::\d+)?|[A-Za-z]+)?)?\s*$`)
)

func (k momentKind) hasDay() bool  { return k <= timestampTZ }
func (k momentKind) hasZone() bool { return k == timestampTZ || k == timeTZ }

// moment is a date or time as its clock shows it, and that clock's offset from UTC.
type moment struct {
	kind          momentKind
	local, offset int64
}

func (q *Query) datetime(n *jsonpath.Node, item Item) (Item, error) {
	if !item.isString() {
		return item, notApplicable(pgerr.InvalidJSONDatetimeArgument, n, "a string")
	}
	wanted := momentKind(slices.Index(momentMethods, n.Name))
	if wanted < 0 && len(n.Args) > 0 {
		return item, pgerr.Unsupported("a template in the jsonpath item method .datetime()")
	}
	m, ok := q.readMoment(item.Value.Content())
	if !ok || wanted >= 0 && !m.kind.convertsTo(wanted) {
		err := pgerr.New(pgerr.InvalidJSONDatetimeArgument, `%s format is not recognized: "%s"`, n.Name, item.Value.Content())
		if wanted < 0 {
			err.Hint = "Use a datetime template argument to specify the input data format."
		}
		return item, err
	}
	var err error
	if wanted >= 0 {
		m, err = q.convert(m, wanted)
	}
	for _, digits := range integerArguments(n) {
		m.local = types.RoundTimestamp(m.local, min(digits, 6))
	}
	return Item{Value: jsondoc.StringOf(m.String()), moment: &m}, err
}

// readMoment takes the kind of an ISO date or time from the parts that it has.
func (q *Query) readMoment(text string) (m moment, ok bool) {
	parts := momentPattern.FindStringSubmatch(text)
	if parts == nil || parts[1]+parts[2] == "" {
		return m, false
	}
	day, clock, zone := parts[1], parts[2], parts[3]
	if clock != "" {
		value := q.parse(types.Timetz, clock+" "+cmp.Or(zone, "+00"))
		if value == nil {
			return m, false
		}
		m.kind = timeOfDay + momentKind(types.Truth(zone != ""))
		m.local, m.offset = types.SplitTimetz(value.Int(0))
	}
	if day != "" {
		value := q.parse(types.Timestamp, day)
		if value == nil {
			return m, false
		}
		m.kind, m.local = max(m.kind-(timeOfDay-timestamp), date), m.local+value.Int(0)
	}
	return m, m.local < calendar.Day || day != ""
}

func (k momentKind) convertsTo(to momentKind) bool {
	return k.hasDay() == to.hasDay() || k == timestampTZ || k == timestamp && to == timeOfDay
}

func (q *Query) convert(m moment, to momentKind) (moment, error) {
	if m.kind.hasZone() != to.hasZone() && !q.UseZone {
		return m, pgerr.New(pgerr.FeatureNotSupported, "cannot convert value from %s to %s without time zone usage",
			momentTypes[m.kind].Name, momentTypes[to].Name).WithHint("Use *_tz() function for time zone support.")
	}
	zone := q.Env.Zone
	switch instant := m.local - m.offset; {
	case m.kind == to:
	case m.kind == timestampTZ:
		m.local, m.offset = zone.Local(instant), zone.Offset(instant)
	case to == timestampTZ:
		m.offset = m.local - zone.Instant(m.local)
	case to == timeTZ:
		m.offset = zone.Offset(q.Env.Now)
	}
	if _, clock := calendar.Split(m.local); to == date {
		m.local -= clock
	} else if !to.hasDay() {
		m.local = clock
	}
	if m.kind = to; !to.hasZone() {
		m.offset = 0
	}
	return m, nil
}

func (q *Query) compareMoments(a, b moment) (int, error) {
	kind := max(a.kind, b.kind)
	a, aErr := q.convert(a, kind)
	b, bErr := q.convert(b, kind)
	order := cmp.Compare(a.local-a.offset, b.local-b.offset)
	if kind == timeTZ {
		order = cmp.Or(order, cmp.Compare(b.offset, a.offset))
	}
	return order, cmp.Or(aErr, bErr)
}

func (m moment) String() string {
	var text []byte
	day, clock := calendar.Split(m.local)
	if m.kind.hasDay() {
		if text, _ = calendar.AppendDate(text, day); m.kind == date {
			return string(text)
		}
		text = append(text, 'T')
	}
	if text = calendar.AppendClock(text, uint64(clock)); !m.kind.hasZone() {
		return string(text)
	}
	if text = calendar.AppendOffset(text, m.offset); m.offset%calendar.Hour == 0 {
		text = append(text, ":00"...)
	}
	return string(text)
}
