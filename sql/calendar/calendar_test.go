package calendar

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func goTime(instant int64) time.Time {
	return time.Unix(FloorDiv(instant, Second)-UnixEpochDay*(Day/Second), 0).UTC()
}

func TestCalendarAgreesWithGo(t *testing.T) {
	check := func(day int64) {
		want := time.Unix((day-UnixEpochDay)*(Day/Second), 0).UTC()
		date := DateOf(day)
		isoYear, isoWeek := want.ISOWeek()
		year, week := ISOWeek(day)
		if date != (Date{int64(want.Year()), int64(want.Month()), int64(want.Day())}) || !date.Valid() || date.Days() != day ||
			StartOfMonth(day) != day-date.Day+1 || Weekday(day) != int64(want.Weekday()) ||
			DayOfYear(day) != int64(want.YearDay()) || year != int64(isoYear) || week != int64(isoWeek) {
			t.Fatalf("day %d is %v, not %v (week %d of %d)", day, want, date, week, year)
		}
	}
	for day := int64(-daysPerEra); day <= 0; day++ {
		check(day)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		check(MinDay + random.Int64N(EndDay-MinDay))
	}
}

func TestZonesAgreeWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name := range strings.FieldsSeq(zoneNames) {
		zone, ok := FindZone(strings.ToLower(name))
		location, err := time.LoadLocation(name)
		if !ok || err != nil || zone.Name() != name {
			t.Fatalf("%s: found %t, %v", name, ok, err)
		}
		check := func(instant int64) {
			abbreviation, seconds := goTime(instant).In(location).Zone()
			if zone.Offset(instant) != int64(seconds)*Second || zone.Abbreviation(instant) != abbreviation {
				t.Fatalf("%s at %v: offset %d, want %d s", name, goTime(instant), zone.Offset(instant), seconds)
			}
			// A repeated local time maps to its later instant.
			local := zone.Local(instant)
			if back := zone.Instant(local); back < instant || zone.Local(back) != local {
				t.Fatalf("%s at %v: came back as %v", name, goTime(instant), goTime(back))
			}
		}
		for _, p := range zone.periods[:min(len(zone.periods)-1, 200)] {
			check(p.end - 1)
			check(p.end)
		}
		for range 100 {
			check(random.Int64N(5*era) - era)
		}
		check(MinTimestamp)
		check(EndTimestamp - 1)
	}
}

func TestAbbreviationsLoad(t *testing.T) {
	for name, known := range abbreviations() {
		if offset := known.zone().Offset(0); max(offset, -offset) > maxOffsetHours*Hour {
			t.Errorf("%s has offset %d", name, offset)
		}
	}
}

func TestZoneNamesAreNotPaths(t *testing.T) {
	for _, name := range []string{"", "Local", "localtime", "./UTC", "Europe/../UTC", "zone.tab", "Europe"} {
		if _, ok := FindZone(name); ok {
			t.Errorf("%q is a zone", name)
		}
	}
}

func FuzzFindZone(f *testing.F) {
	for _, seed := range []string{"Asia/Tokyo", "UTC+3", "<-03>3<-02>,M3.5.0/-2,M10.5.0/-1", "A-167B,J60,300/25:30"} {
		f.Add(seed, int64(0))
	}
	f.Fuzz(func(t *testing.T, name string, instant int64) {
		if zone, ok := FindZone(name); ok {
			if offset := zone.Offset(instant); max(offset, -offset) > 7*Day+Hour {
				t.Fatalf("offset %d", offset)
			}
			zone.Instant(instant)
		}
	})
}

func FuzzReadISO(f *testing.F) {
	for _, seed := range []string{"2020-02-29", "2020-01-02T03:04:05.678Z", "0001-01-01 23:59:59.999999-15:30", "2020-01-02 03:04:05."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		local, offset, zoned, ok := ReadISO(input)
		if !ok {
			return
		}
		moment, err := Reader{Zone: UTC}.Read(input, "timestamp")
		if err != nil || moment.Day*Day+moment.Clock != local || moment.Offset != offset || (moment.Zone != nil) != zoned {
			t.Fatalf("ReadISO gave %d, %d, %t; Read gave %+v, %v", local, offset, zoned, moment, err)
		}
	})
}
