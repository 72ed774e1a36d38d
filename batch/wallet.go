package batch

import (
	"context"
	"sync"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/registry"
)

// roundingUSD lets three calls of $0.10 fit in $0.30.
const roundingUSD = 1e-12

// A wallet holds a run to its cost limit.
type wallet struct {
	mu sync.Mutex
	// left is what remains after all that is spent or reserved.
	left, limit  float64
	reservations int
	// settled is closed, and replaced, whenever a reservation ends.
	settled chan struct{}
}

func newWallet(limit float64) *wallet {
	return &wallet{left: limit, limit: limit, settled: make(chan struct{})}
}

func mostBilled(cost registry.Cost) float64 {
	if cost.Billing != registry.Metered {
		return cost.USD
	}
	return max(cost.USD, cost.MostUSD)
}

// Reserve waits while calls in flight may still leave room.
func (w *wallet) Reserve(ctx context.Context, estimate registry.Cost) error {
	if estimate.Unknown {
		return overBudget(fault.Budget.Errorf("the run has a cost limit, and the price of %q is not known", estimate.Model).
			WithFix(`add it to the provider's "prices"`))
	}
	for {
		settled, err := w.take(mostBilled(estimate))
		if settled == nil {
			return err
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// take returns what to wait for, if it can neither take nor refuse.
func (w *wallet) take(usd float64) (<-chan struct{}, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case usd <= max(w.left, 0)+roundingUSD:
		w.left -= usd
		w.reservations++
		return nil, nil
	case w.reservations > 0:
		return w.settled, nil
	default:
		return nil, overBudget(fault.Budget.Errorf("$%.4f is left of the run's $%g, and the next call may cost up to $%.4f", max(w.left, 0), w.limit, usd).
			WithFix("raise the limit, or cap the answers with maxTokens"))
	}
}

// overBudget lets the chain move on to a provider that costs less.
func overBudget(refusal *fault.Error) error {
	refusal.ProviderOnly = true
	return refusal
}

// Settle leaves the reservation standing where the cost is not known, or is only an estimate.
func (w *wallet) Settle(estimate, used registry.Cost) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !used.Unknown && used.MostUSD == 0 {
		w.left += mostBilled(estimate) - used.USD
	}
	w.reservations--
	close(w.settled)
	w.settled = make(chan struct{})
}
