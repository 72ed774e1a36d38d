package cli_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/providers/internal/cli"
)

func TestThePauseAfterFailedHandshakesGrowsUntilOneSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var handshakes cli.Handshakes
		minutesAfterAFailure := func() (minutes int) {
			handshakes.Record(false)
			for ; !handshakes.WorthTrying(); minutes++ {
				handshakes.Record(false) // One that began before the pause adds nothing.
				time.Sleep(time.Minute)
			}
			return minutes
		}
		for _, want := range []int{1, 2, 4, 8, 16, 32, 60, 60} {
			assert.Equal(t, want, minutesAfterAFailure())
		}
		handshakes.Record(true)
		assert.Equal(t, 0, minutesAfterAFailure())
		assert.Equal(t, 1, minutesAfterAFailure())
	})
}
