//go:build bench && linux

package bench

import (
	"time"

	"golang.org/x/sync/errgroup"
)

// A client is one way to make calls: Turnout, an SDK or a command.
type client func(job) (report, error)

type job struct {
	Calls       []call `json:"calls"`
	Concurrency int    `json:"concurrency"`
	// Pause comes before each call, off the call's clock.
	Pause time.Duration `json:"pause"`
}

type report struct {
	// Answers are in the order of the calls.
	Answers []answer      `json:"answers"`
	Elapsed time.Duration `json:"elapsed"`
}

type answer struct {
	Text string        `json:"text"`
	Took time.Duration `json:"took"`
}

// clientOf makes a client of a function that makes and times one call.
func clientOf(ask func(call) (answer, error)) client {
	return func(j job) (report, error) {
		answers, start := make([]answer, len(j.Calls)), time.Now()
		var group errgroup.Group
		group.SetLimit(j.Concurrency)
		for i, c := range j.Calls {
			group.Go(func() (err error) {
				time.Sleep(j.Pause)
				answers[i], err = ask(c)
				return err
			})
		}
		err := group.Wait()
		return report{Answers: answers, Elapsed: time.Since(start)}, err
	}
}
