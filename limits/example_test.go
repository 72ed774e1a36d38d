package limits_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/limits"
)

func Example() {
	var lanes limits.Lanes
	lanes.Configure(limits.Config{Defaults: limits.LaneConfig{Concurrency: 1, Queue: new(0)}}, nil)
	lane := lanes.Lane("prompt-gen", "claude")

	slot, err := lane.Acquire(context.Background(), limits.Demand{})
	if err != nil {
		panic(err)
	}
	defer slot.Release(nil)

	_, err = lane.Acquire(context.Background(), limits.Demand{})
	fmt.Println(errors.Is(err, fault.Busy), lane.Snapshot().InFlight)
	// Output: true 1
}
