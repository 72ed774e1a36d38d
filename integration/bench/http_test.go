//go:build bench && linux

package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/integration/bench/trial"
)

const turnMilliseconds = 150

var (
	formats = []trial.Format{trial.Chat, trial.Messages, trial.Responses}
	loads   = []trial.Load{trial.Small, trial.Conversation, trial.Stream}
)

func TestHTTP(t *testing.T) {
	own, fantasy := linked(t, "Turnout", openTurnout(t)), inOwnModule(t, "fantasy")
	openAI := linked(t, "openai-go", openOfficial)
	// Turnout is first, and the official SDK second.
	libraries := map[trial.Format][]library{
		trial.Chat:      {own, openAI, linked(t, "go-openai", openGoOpenAI), fantasy},
		trial.Messages:  {own, linked(t, "anthropic-sdk-go", openOfficial), fantasy},
		trial.Responses: {own, openAI},
	}

	costs := table{{"µs / allocations a call"}}
	targets := table{{"Turnout's time / allocations ÷ a peer's"}}
	for _, load := range loads {
		costs[0], targets[0] = append(costs[0], string(load)), append(targets[0], string(load))
	}
	targets[0] = append(targets[0], "Target", "Met")
	for _, format := range formats {
		medians := raceLibraries(format, libraries[format])
		for i, l := range libraries[format] {
			name := fmt.Sprintf("%s: %s", format, l.name)
			costs = append(costs, costRow(name, medians[i]))
			switch {
			case i == 1:
				targets = append(targets, shareRow(name, medians[0], medians[i], 0.5))
			case i > 1:
				targets = append(targets, shareRow(name, medians[0], medians[i], 1))
			}
		}
	}

	opened := fmt.Sprintf("Connections for %d waves of %d ", waves, waveSize)
	publish(t, costs, targets, targetsTable(
		atMost(opened+"calls", connectionsOpened(t, trial.Small), waveSize, ""),
		atMost(opened+"streams", connectionsOpened(t, trial.Stream), waveSize, ""),
	))
}

// raceLibraries returns each library's median round on each load. They take turns.
func raceLibraries(format trial.Format, libraries []library) [][]trial.Sample {
	medians := make([][]trial.Sample, len(libraries))
	for _, load := range loads {
		job := trial.Job{Format: format, Load: load, Time: time.Duration(scaled(turnMilliseconds)) * time.Millisecond}
		times, allocations := make([][]float64, len(libraries)), make([][]float64, len(libraries))
		for range rounds {
			for i, l := range libraries {
				sample := l.run(job)
				times[i], allocations[i] = append(times[i], sample.Microseconds), append(allocations[i], sample.Allocations)
			}
		}
		for i := range libraries {
			medians[i] = append(medians[i], trial.Sample{Microseconds: quantile(times[i], 0.5), Allocations: quantile(allocations[i], 0.5)})
		}
	}
	return medians
}

func costRow(name string, samples []trial.Sample) []string {
	row := []string{name}
	for _, sample := range samples {
		row = append(row, fmt.Sprintf("%s / %.0f", figure(sample.Microseconds), sample.Allocations))
	}
	return row
}

// shareRow has the shares that miss the target in bold.
func shareRow(name string, own, peer []trial.Sample, target float64) []string {
	row, met := []string{name}, true
	mark := func(share float64) string {
		if share > target {
			met = false
			return fmt.Sprintf("**%.2f**", share)
		}
		return fmt.Sprintf("%.2f", share)
	}
	for i := range own {
		row = append(row, mark(own[i].Microseconds/peer[i].Microseconds)+" / "+mark(own[i].Allocations/peer[i].Allocations))
	}
	return append(row, fmt.Sprint("≤ ", target), yesOrNo(met))
}

// BenchmarkHTTP is Turnout's side alone, for a profile.
func BenchmarkHTTP(b *testing.B) {
	for _, format := range formats {
		for _, load := range loads {
			b.Run(fmt.Sprint(format, "/", load), func(b *testing.B) {
				prompt := load.Prompt()
				client, err := openTurnout(b)(b.Context(), format, &http.Client{Transport: trial.NewHost(format, prompt)})
				b.ReportAllocs()
				for err == nil && b.Loop() {
					_, err = client(b.Context(), prompt)
				}
				require.NoError(b, err)
			})
		}
	}
}
