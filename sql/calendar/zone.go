package calendar

import (
	"slices"
	"time"
)

// Zone is a time zone, as an immutable table that goroutines share.
//
// Time is cut into periods, each with one offset from UTC. The table reaches to
// the year 2500. Rules and calendar both repeat every 400 years, so a later
// instant is looked up whole eras earlier. To find a period without a search,
// buckets names the one in force at the start of each stretch of 102 days.
type Zone struct {
	name    string
	periods []period
	start   int64 // of the first bucket
	buckets []uint16
	// timeless says that the rules held before start too, as POSIX ones do.
	timeless bool
}

type period struct {
	end int64 // the first instant of the next period
	// localEnd is end on the next period's clock. Cutting local time there gives
	// a skipped time the earlier offset and a repeated time the later one.
	localEnd     int64
	offset       int64
	abbreviation string
}

const (
	bucketShift = 43
	era         = daysPerEra * Day
	tableEnd    = era + era/4
)

// UTC is the default zone.
var UTC = fixedZone("UTC", "UTC", 0)

func fixedZone(name, abbreviation string, offset int64) *Zone {
	return &Zone{name: name, periods: []period{{Infinity, Infinity, offset, abbreviation}}}
}

// tabulate lists the periods of a location from a year on.
func tabulate(name string, location *time.Location, firstYear int) *Zone {
	at := time.Date(firstYear, time.January, 1, 0, 0, 0, 0, time.UTC).In(location)
	zone := &Zone{name: name, start: InstantOf(at)}
	for InstantOf(at) < tableEnd+366*Day {
		abbreviation, seconds := at.Zone()
		zone.extend(InstantOf(at), int64(seconds)*Second, abbreviation)
		_, end := at.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(at) { // Go reports this on the last day of a leap year
			end = at.Add(24 * time.Hour)
		}
		at = end
	}
	zone.fillBuckets()
	return zone
}

// extend starts a period, unless it would change nothing.
func (z *Zone) extend(start, offset int64, abbreviation string) {
	if n := len(z.periods); n > 0 {
		last := &z.periods[n-1]
		if last.offset == offset && last.abbreviation == abbreviation {
			return
		}
		last.end, last.localEnd = start, start+offset
	}
	z.periods = append(z.periods, period{Infinity, Infinity, offset, abbreviation})
}

func (z *Zone) fillBuckets() {
	if len(z.periods) == 1 {
		return
	}
	var current uint16
	for at := z.start; at < tableEnd; at += 1 << bucketShift {
		for at >= z.periods[current].end {
			current++
		}
		z.buckets = append(z.buckets, current)
	}
}

// abbreviated returns the zone that an abbreviation stands for: at each instant,
// what it last meant in z. One that z never used stands for z itself.
func (z *Zone) abbreviated(abbreviation string) *Zone {
	first := slices.IndexFunc(z.periods, func(p period) bool { return p.abbreviation == abbreviation })
	if first < 0 {
		return z
	}
	meaning := &Zone{name: abbreviation, start: z.start}
	start := z.start
	for _, p := range z.periods[first:] {
		if p.abbreviation == abbreviation {
			meaning.extend(start, p.offset, abbreviation)
		}
		start = p.end
	}
	meaning.fillBuckets()
	return meaning
}

// find returns the period of an instant, and how far back it moved the instant
// to bring it within the table.
func (z *Zone) find(instant int64) (index int, moved int64) {
	bucket := uint64(instant-z.start) >> bucketShift
	if bucket >= uint64(len(z.buckets)) {
		if len(z.buckets) == 0 || instant < z.start && !z.timeless {
			return 0, 0
		}
		moved = FloorDiv(instant-(tableEnd-era), era) * era
		instant -= moved
		bucket = uint64(instant-z.start) >> bucketShift
	}
	index = int(z.buckets[bucket])
	// The first step is a toss-up, so it is taken without a branch.
	index += reached(instant, z.periods[index].end)
	for instant >= z.periods[index].end {
		index++
	}
	return index, moved
}

func reached(at, end int64) int {
	if at >= end {
		return 1
	}
	return 0
}

// Name returns the zone's canonical name.
func (z *Zone) Name() string { return z.name }

// Offset returns how far the zone's clocks are ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 { return z.Local(instant) - instant }

// Abbreviation returns what the zone's time is called at an instant.
func (z *Zone) Abbreviation(instant int64) string {
	index, _ := z.find(instant)
	return z.periods[index].abbreviation
}

// Local returns what the zone's clocks show at a finite instant.
func (z *Zone) Local(instant int64) int64 {
	if z.buckets == nil {
		return instant + z.periods[0].offset
	}
	return z.varyingLocal(instant)
}

// varyingLocal stays a call so that Local, with its case for UTC, is inlined.
//
//go:noinline
func (z *Zone) varyingLocal(instant int64) int64 {
	index, _ := z.find(instant)
	return instant + z.periods[index].offset
}

// Instant returns when the zone's clocks show a finite local time.
func (z *Zone) Instant(local int64) int64 {
	if z.buckets == nil {
		return local - z.periods[0].offset
	}
	return z.varyingInstant(local)
}

func (z *Zone) varyingInstant(local int64) int64 {
	index, moved := z.find(local - Day)
	index += reached(local-moved, z.periods[index].localEnd)
	return local - z.periods[index].offset
}
