package backup

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// timeForms are the ways to give a time. Each covers a span: 14:30 is all of that minute.
var timeForms = []struct {
	layout string
	span   time.Duration
}{
	{time.DateOnly, 24 * time.Hour},
	{"2006-01-02T15:04", time.Minute},
	{"2006-01-02T15:04:05", time.Second},
}

// ParseTime returns the start and the span of a date or a time, which is UTC unless it has an offset.
func ParseTime(text string) (start time.Time, span time.Duration, err error) {
	for _, form := range timeForms {
		for _, zone := range []string{"", "Z07:00", "Z07"} {
			if start, err := time.Parse(form.layout+zone, strings.Replace(text, " ", "T", 1)); err == nil {
				if strings.Contains(text, ".") {
					return start, time.Microsecond, nil
				}
				return start, form.span, nil
			}
		}
	}
	return time.Time{}, 0, fmt.Errorf("%q is not a time, such as 2031-05-17 or 2031-05-17T14:30:00Z", text)
}

// Choose returns the backup with the ID at, or the last one up to the time at, or the
// last of all if at is empty. backups is as List returns it.
func Choose(backups []Backup, at string) (Backup, error) {
	if at == "" {
		return backups[len(backups)-1], nil
	}
	if i := slices.IndexFunc(backups, func(b Backup) bool { return b.ID == at }); i >= 0 {
		return backups[i], nil
	}
	start, span, err := ParseTime(at)
	if err != nil {
		return Backup{}, fmt.Errorf("no backup has the id %q, and %w; cairn backups list shows them", at, err)
	}
	count := CountBefore(backups, start.Add(span))
	if count == 0 {
		return Backup{}, fmt.Errorf("no backup is as old as %s: the first is %s", at, backups[0].ID)
	}
	return backups[count-1], nil
}

// CountBefore counts the backups that were taken before a time.
func CountBefore(backups []Backup, moment time.Time) int {
	count, _ := slices.BinarySearchFunc(backups, moment, func(b Backup, moment time.Time) int { return b.Time.Compare(moment) })
	return count
}
