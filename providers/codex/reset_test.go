package codex

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var morning = time.Date(2027, time.January, 4, 8, 0, 30, 0, time.FixedZone("local", 2*60*60))

// A time is given to the minute, so the wait runs to that minute's end.
var waits = map[string]time.Duration{
	"or try again at 9:09 AM.":                time.Hour + 9*time.Minute + 30*time.Second,
	"Try again at 12:00 PM.":                  4*time.Hour + 30*time.Second,
	"or try again at 8:00 AM.":                30 * time.Second,
	"or try again at Jan 5th, 2027 8:19 PM.":  36*time.Hour + 19*time.Minute + 30*time.Second,
	"or try again at Jan 22nd, 2027 8:00 AM.": 18*24*time.Hour + 30*time.Second,
	"Please try again in 1m1.5s.":             61500 * time.Millisecond,
	"Please try again in 250ms.":              250 * time.Millisecond,
	"or try again at 7:00 AM.":                0,
	"or try again at Feb 31st, 2027 8:19 PM.": 0,
	"or try again later.":                     0,
}

func TestAResetTimeIsReadAsLocalTime(t *testing.T) {
	for said, want := range waits {
		assert.Equal(t, want, namedWait(said, morning), said)
	}
}

func FuzzResetTime(f *testing.F) {
	for said := range waits {
		f.Add(said)
	}
	f.Fuzz(func(t *testing.T, said string) {
		wait := namedWait(said, morning)
		require.GreaterOrEqual(t, wait, time.Duration(0))
		require.LessOrEqual(t, namedWait(said, morning.Add(time.Hour)), wait, "a wait never grows as time passes")
	})
}
