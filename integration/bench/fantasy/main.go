// Command fantasy reads a [trial.Job], does it with charm.land/fantasy, and writes
// a [trial.Sample], both in JSON.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/turnout-go/turnout/integration/bench/trial"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var job trial.Job
	if err := json.NewDecoder(os.Stdin).Decode(&job); err != nil {
		return err
	}
	sample, err := trial.Run(context.Background(), job, open)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(sample)
}
