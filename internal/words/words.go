// Package words phrases durations, counts and lists the same way in every finding.
package words

import (
	"math"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Duration gives a length of time in one unit. Hours run to four days, because
// retention is set in hours and 72 is the number that a DBA knows.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	unit, name := time.Second, "second"
	switch d = d.Abs(); {
	case d >= 4*day:
		unit, name = day, "day"
	case d >= 2*time.Hour || d == time.Hour:
		unit, name = time.Hour, "hour"
	case d >= time.Minute:
		unit, name = time.Minute, "minute"
	}
	return Plural(int64(d.Round(unit)/unit), name)
}

// Time gives a moment on its own server's clock.
func Time(t time.Time) string { return t.Format("2006-01-02 15:04") }

// Count gives a number exactly up to a million and roughly above.
func Count(n int64) string {
	if n < 1_000_000 {
		return humanize.Comma(n)
	}
	return humanize.Commaf(math.Round(float64(n)/1e5)/10) + " M"
}

// Plural counts a noun: "1 agent", "1,200 agents".
func Plural[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "index"): // a DBA does not say "indices"
		noun += "es"
	default:
		noun = english.PluralWord(2, noun, "")
	}
	return Count(int64(n)) + " " + noun
}

// Bytes gives a size in SQL Server's units, where 1 GB is 1,024 MB.
func Bytes(n int64) string {
	return strings.Replace(humanize.IBytes(uint64(max(n, 0))), "iB", "B", 1)
}

// List joins names with "and", and counts those past the first few.
func List(names []string) string {
	const most = 5
	if len(names) > most {
		return strings.Join(names[:most-1], ", ") + " and " + Count(int64(len(names)-most+1)) + " more"
	}
	return english.WordSeries(names, "and")
}

// DidYouMean suggests the known word nearest to a misspelt one, as a clause to end
// a message with. It is empty when none is near.
func DidYouMean(typed string, known []string) string {
	typed = strings.ToLower(typed)
	best, least := "", max(2, len(typed)/3)+1
	for _, word := range known {
		distance := levenshtein.ComputeDistance(typed, strings.ToLower(word))
		if len(typed) >= 4 && strings.Contains(word, typed) {
			distance = min(distance, 2)
		}
		if distance < least {
			best, least = word, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}
