package calendar

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
)

// Interval is a length of time as it was written.
type Interval struct {
	Micros              int64
	Days, Months, Years int32
	// Infinite is the sign of an infinity, or 0.
	Infinite int64
}

// Qualifier is what an interval type's fields say about reading it.
type Qualifier struct {
	// Last is the unit of a final number that has none.
	Last Unit
	// MinutesFirst makes 1:02 a minute and two seconds.
	MinutesFirst bool
	// SignLeads makes a minus sign at the start apply to all, if there is no other sign.
	SignLeads bool
}

// DaysPerMonth is a month's length where no date settles it.
const DaysPerMonth = 30

const maxIntervalBytes = 256

// ReadInterval reads an interval in PostgreSQL's form ("1 day 2 hours ago"),
// SQL's ("1-2 3 4:05") or ISO 8601's ("P1DT2H").
func ReadInterval(input string, qualifier Qualifier) (Interval, error) {
	var sum tally
	err := sum.addWords(input, qualifier)
	if errors.Is(err, errSyntax) {
		sum = tally{}
		err = sum.addISO(input)
	}
	if errors.Is(err, errFieldRange) {
		return Interval{}, pgerr.New(pgerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, input)
	}
	if err != nil {
		return Interval{}, describe(err, "interval", input)
	}
	return sum.Interval, nil
}

// A tally adds up the quantities of an interval.
type tally struct {
	Interval
	Checked
}

// A quantity keeps its parts apart so that a large one stays exact.
type quantity struct {
	whole    int64
	fraction float64
}

// add adds a quantity. Its fraction spills into the smaller fields, but that of
// a year no further than months.
func (t *tally) add(q quantity, unit Unit) error {
	switch {
	case unit == NoUnit || unit == Quarters || unit > Millennia:
		return errSyntax
	case unit < Days:
		t.Micros = t.Add(t.Micros, t.Scale(q.whole, unit.Micros()))
		t.addMicros(q.fraction * float64(unit.Micros()))
	case unit == Days:
		t.addTo(&t.Days, q.whole)
		t.addMicros(q.fraction * Day)
	case unit == Weeks:
		t.addTo(&t.Days, t.Scale(q.whole, 7))
		t.addDays(q.fraction * 7)
	case unit == Months:
		t.addTo(&t.Months, q.whole)
		t.addDays(q.fraction * DaysPerMonth)
	default:
		years := unit.Months() / 12
		t.addTo(&t.Years, t.Scale(q.whole, years))
		t.addTo(&t.Months, int64(math.RoundToEven(q.fraction*float64(years)*12)))
	}
	return t.err()
}

func (t *tally) err() error {
	if t.Overflowed {
		return errFieldRange
	}
	return nil
}

func (t *tally) addTo(field *int32, n int64) {
	*field = t.Narrow(int64(*field) + int64(t.Narrow(n)))
}

func (t *tally) addDays(days float64) {
	whole, fraction := math.Modf(days)
	t.addTo(&t.Days, int64(whole))
	t.addMicros(fraction * Day)
}

func (t *tally) addMicros(micros float64) {
	whole, fraction := math.Modf(micros)
	if math.Abs(fraction) > 0.5 {
		whole += math.Copysign(1, fraction)
	}
	t.Micros = t.Add(t.Micros, int64(whole))
}

// A phrase reads tokens from right to left, because a unit follows its number.
type phrase struct {
	*tally
	Qualifier
	unit Unit // of the next number
	// awaitsNumber says that unit was written out, and so must be used.
	awaitsNumber, ago bool
	used              unitSet
}

type unitSet uint32

const (
	secondUnits unitSet = 1<<Microseconds | 1<<Milliseconds | 1<<Seconds
	clockUnits          = secondUnits | 1<<Minutes | 1<<Hours
)

func (t *tally) addWords(input string, qualifier Qualifier) error {
	var buffer [maxTokens]token
	tokens, err := tokenize(buffer[:0], input, maxIntervalBytes)
	p := phrase{tally: t, Qualifier: qualifier, unit: qualifier.Last}
	if qualifier.SignLeads {
		spreadSign(tokens)
	}
	for i := len(tokens) - 1; i >= 0 && err == nil; i-- {
		if tokens[i].shape == shapeWord {
			err = p.addWord(tokens[i].text, i == len(tokens)-1)
		} else {
			err = p.addValue(tokens[i])
		}
	}
	if err != nil {
		return err
	}
	if p.used == 0 || p.awaitsNumber {
		return errSyntax
	}
	if p.ago {
		t.Micros = t.Sub(0, t.Micros)
		t.Days, t.Months, t.Years = t.Narrow(-int64(t.Days)), t.Narrow(-int64(t.Months)), t.Narrow(-int64(t.Years))
	}
	return t.err()
}

func spreadSign(tokens []token) {
	signed := func(t token) bool { return t.text[0] == '-' || t.text[0] == '+' }
	if len(tokens) == 0 || tokens[0].text[0] != '-' || slices.ContainsFunc(tokens[1:], signed) {
		return
	}
	for i, t := range tokens {
		if i > 0 && t.shape != shapeWord {
			tokens[i] = token{shapeSigned, "-" + t.text}
		}
	}
}

func (p *phrase) use(units unitSet) error {
	if p.used&units != 0 {
		return errSyntax
	}
	p.used |= units
	return nil
}

func (p *phrase) addWord(text string, last bool) error {
	word, unit := keywords[text], FieldNamed(text)
	switch {
	case p.awaitsNumber:
		return errSyntax
	case word.role == roleNoise:
		p.unit = p.Last
	case text == "ago" && last:
		p.ago, p.unit = true, NoUnit
	case word.role == roleInfinity && last:
		p.Infinite, p.unit = word.value, NoUnit
		return p.use(^unitSet(0))
	case unit == NoUnit || unit >= Epoch:
		return errSyntax
	default:
		p.unit, p.awaitsNumber = unit, true
	}
	return nil
}

func (p *phrase) addValue(t token) error {
	p.awaitsNumber = false
	if strings.Contains(t.text, ":") {
		if err := p.setClock(t.text); err == nil {
			p.unit = Days
			return p.use(clockUnits)
		} else if t.shape == shapeClock {
			return err
		}
	}
	q, err := p.readQuantity(t.text)
	if err == nil {
		err = p.add(q, p.unit)
	}
	if err != nil {
		return err
	}
	units := unitSet(1) << p.unit
	if p.unit == Seconds && q.fraction != 0 {
		units = secondUnits
	}
	if p.unit == Hours {
		p.unit = Days
	}
	return p.use(units)
}

func (p *phrase) setClock(text string) error {
	hours, pastHour, err := parseClock(strings.TrimLeft(text, "+-"), p.MinutesFirst)
	if err != nil {
		return err
	}
	if p.Micros = p.Add(p.Scale(hours, Hour), pastHour); text[0] == '-' {
		p.Micros = -p.Micros
	}
	return p.err()
}

// readQuantity reads a number, or YEARS-MONTHS, which sets the unit.
func (p *phrase) readQuantity(text string) (q quantity, err error) {
	var rest string
	if q.whole, rest, err = leadingInt(text, 64); err != nil {
		return q, err
	}
	sign := int64(1)
	if text[0] == '-' {
		sign = -1
	}
	if peek(rest) != '-' {
		q.fraction, err = parseFraction(rest)
		q.fraction *= float64(sign)
		return q, err
	}
	months, rest, err := leadingInt(rest[1:], 32)
	if err != nil || uint64(months) > 11 {
		return q, errFieldRange
	}
	if rest != "" {
		return q, errSyntax
	}
	p.unit = Months
	return quantity{whole: p.Add(p.Scale(q.whole, 12), sign*months)}, nil
}

// An isoHalf describes one side of the T in an ISO 8601 duration. It is written
// with designators (1Y2M3D), with separators (1-2-3) or packed (00010203).
type isoHalf struct {
	designators  map[byte]Unit
	fields       [3]Unit
	separator    byte
	packedDigits int
	// packedFraction is the unit of a fraction after the packed form.
	packedFraction Unit
}

var (
	isoDate  = isoHalf{map[byte]Unit{'Y': Years, 'M': Months, 'W': Weeks, 'D': Days}, [3]Unit{Years, Months, Days}, '-', 8, Days}
	isoClock = isoHalf{map[byte]Unit{'H': Hours, 'M': Minutes, 'S': Seconds}, [3]Unit{Hours, Minutes, Seconds}, ':', 6, Microseconds}
)

func (t *tally) addISO(input string) error {
	if len(input) < 2 || input[0] != 'P' {
		return errSyntax
	}
	half := &isoDate
	for text := range strings.SplitSeq(input[1:], "T") {
		if err := t.addISOHalf(text, half); err != nil {
			return err
		}
		half = &isoClock
	}
	return nil
}

func (t *tally) addISOHalf(text string, half *isoHalf) error {
	for first := true; text != ""; first = false {
		q, rest, err := leadingISONumber(text)
		if err != nil {
			return err
		}
		if first && (rest == "" || rest[0] == half.separator) {
			unsigned := strings.TrimPrefix(text, "-")
			if rest == "" && len(unsigned)-len(strings.TrimLeft(unsigned, digits)) == half.packedDigits {
				return t.addISOPacked(q, half)
			}
			return t.addISOSeparated(text, half)
		}
		if err := t.add(q, half.designators[peek(rest)]); err != nil {
			return err
		}
		text = rest[1:]
	}
	return nil
}

func (t *tally) addISOPacked(q quantity, half *isoHalf) error {
	return errors.Join(
		t.add(quantity{whole: q.whole / 10000}, half.fields[0]),
		t.add(quantity{whole: q.whole / 100 % 100}, half.fields[1]),
		t.add(quantity{whole: q.whole % 100}, half.fields[2]),
		t.add(quantity{fraction: q.fraction}, half.packedFraction),
	)
}

func (t *tally) addISOSeparated(text string, half *isoHalf) error {
	for _, unit := range half.fields {
		q, rest, err := leadingISONumber(text)
		if err == nil {
			err = t.add(q, unit)
		}
		if err != nil || rest == "" {
			return err
		}
		if rest[0] != half.separator {
			break
		}
		text = rest[1:]
	}
	return errSyntax
}

func leadingISONumber(text string) (q quantity, rest string, err error) {
	const limit = 1e15 // a float64 holds whole numbers exactly up to here
	rest = strings.TrimLeft(strings.TrimPrefix(text, "-"), digits+".")
	if c := peek(rest); c == 'e' || c == 'E' {
		rest = strings.TrimLeft(strings.TrimLeft(rest[1:], "+-"), digits)
	}
	number, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	if err != nil {
		return q, "", errSyntax
	}
	if math.Abs(number) > limit {
		return q, "", errFieldRange
	}
	whole, fraction := math.Modf(number)
	return quantity{int64(whole), fraction}, rest, nil
}
