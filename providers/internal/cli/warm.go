package cli

import (
	"context"
	"errors"
	"sync"

	"github.com/turnout-go/turnout/promptgen"
)

// OnWarm answers a call on a process that use lends. ask reports whether that is
// fit for another call.
//
// A process that ask finds dead, before it has had the prompt, is replaced once.
// After that the error is [ErrNotSent], as it is when use has none to lend.
func OnWarm[Process any](
	use func(work func(Process) (fit bool)) error,
	ask func(Process) (answer promptgen.Answer, fit bool, err error),
) (answer promptgen.Answer, err error) {
	work := func(process Process) (fit bool) {
		answer, fit, err = ask(process)
		return fit
	}
	for range 2 {
		if unlent := use(work); unlent != nil {
			return promptgen.Answer{}, unlent
		}
		if !errors.Is(err, ErrNotSent) {
			break
		}
	}
	return answer, err
}

// Await waits for the owners of processes to end, or for ctx to.
func Await(ctx context.Context, owners *sync.WaitGroup) error {
	ended := make(chan struct{})
	go func() {
		owners.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
