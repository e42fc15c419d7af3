package calendar

import "slices"

// ReadClock reads a time of day, which may come with a date and a zone. The date
// serves only to find the offset from UTC. An error says that input is not a typeName.
func (r Reader) ReadClock(input, typeName string) (clock, offset int64, err error) {
	var buffer [maxTokens]token
	d := clockDraft{draft: draft{Reader: r}}
	tokens, err := tokenize(buffer[:0], input, maxMomentBytes)
	for i := 0; i < len(tokens) && err == nil; i++ {
		if i == 0 && startsWithDate(tokens) {
			err = d.addDate(tokens[0].text)
		} else {
			err = d.addToken(tokens[i])
		}
	}
	if err == nil {
		clock, offset, err = d.finishClock()
	}
	if err != nil {
		return 0, 0, describe(err, typeName, input)
	}
	return clock, offset, nil
}

func startsWithDate(tokens []token) bool {
	if len(tokens) < 2 {
		return false
	}
	endsInZone := tokens[len(tokens)-1].shape == shapeCompound
	return tokens[0].shape == shapeCompound && (endsInZone || tokens[1].shape == shapeClock)
}

// A clockDraft is a draft in which numbers are times, and most words of dates are mistakes.
type clockDraft struct {
	draft
	// needsDate is set by the name of a zone whose offset has changed.
	needsDate bool
}

func (d *clockDraft) addToken(t token) (err error) {
	switch {
	case t.shape == shapeWord && abbreviations()[t.text].zone != nil:
		return d.addWord(t.text)
	case t.shape == shapeWord && keywords[t.text].role != roleNone:
		return d.addClockKeyword(keywords[t.text])
	case d.label.role != roleNone || t.shape == shapeClock || t.shape == shapeSigned:
		return d.add(t)
	case t.shape == shapeNumber && len(t.text) >= len("HHMM") && t.text[2] > '5':
		return errFieldRange
	case t.shape == shapeNumber:
		return d.addPackedClock(t.text)
	case isDigit(t.text[0]):
		return d.addClockWithOffset(t.text)
	}
	zone, ok := FindZone(t.text)
	switch {
	case !ok && t.shape == shapeWord:
		return errSyntax
	case !ok:
		return unknownZone(t.text)
	}
	d.needsDate = slices.ContainsFunc(zone.periods, func(p period) bool { return p.offset != zone.periods[0].offset })
	return d.addZone(zone, true, hasZone)
}

func (d *clockDraft) addClockWithOffset(text string) error {
	had := d.has
	d.has |= hasDate // so that six digits are not taken for one
	err := d.addPackedWithOffset(text)
	d.has = d.has&^hasDate | had
	return err
}

func (d *clockDraft) addClockKeyword(word keyword) error {
	switch word.role {
	case roleClockFollows:
		d.label = word
		return nil
	case roleMonth, roleWeekday, roleToday, roleEpoch, roleInfinity:
		return errSyntax
	default:
		return d.addKeyword(word)
	}
}

func (d *clockDraft) finishClock() (clock, offset int64, err error) {
	if !d.hasAll(hasClock) || d.needsDate && !d.hasAll(hasDate) {
		return 0, 0, errSyntax
	}
	if d.has&hasDate == 0 {
		today, _ := Split(d.Zone.Local(d.Now))
		d.date, d.exactYear, d.has = DateOf(today), true, d.has|hasDate
	}
	moment, err := d.finish()
	if err != nil {
		return 0, 0, err
	}
	if moment.Clock > Day || d.pastHour > Hour {
		return 0, 0, errFieldRange
	}
	if moment.Zone == nil {
		moment.Zone = d.Zone
	}
	local, _ := Join(max(MinDay, min(moment.Day, EndTimestamp/Day-1)), moment.Clock)
	return moment.Clock, local - moment.Zone.Instant(local) + moment.Offset, nil
}
