package limits

import (
	"context"
	"time"

	"github.com/turnout-go/turnout/fault"
)

// What every [Store] keeps to.
const (
	// RateWindow is the time in which a rate is never passed, wherever it starts.
	// A store counts by the second, and so looks back one second more.
	RateWindow = time.Minute
	// TurnLife is how long a replica that was told to wait keeps its turn.
	TurnLife = time.Second
)

// Store keeps the counts that outlast a call: rates and budgets, and, when
// processes share it, their slots and rests. It goes by its own clock.
type Store interface {
	// Admit takes all that a ticket asks for, or nothing.
	Admit(ctx context.Context, ticket Ticket) (Verdict, error)
	// Settle ends a lease, and corrects what was reserved.
	Settle(ctx context.Context, settlement Settlement) error
	// Renew has the leases last for another length, even any that it has lost.
	Renew(ctx context.Context, leases []Lease, length time.Duration) error
	// Spent returns the count of each budget.
	Spent(ctx context.Context, keys []string) ([]int64, error)
}

// Lease is a slot in a shared lane. It ends by itself unless it is renewed.
type Lease struct {
	Lane string `json:"lane"`
	ID   string `json:"id"`
}

// Ticket is what a call asks of a store.
type Ticket struct {
	Lease
	// Replica is the process that asks. Each that waits ahead of it has a slot kept
	// for it, and one that waits for a rate is not overtaken at all.
	Replica string `json:"replica"`
	// Concurrency is the most leases that the lane may have. With 0, none is taken.
	Concurrency int           `json:"concurrency"`
	Length      time.Duration `json:"length"`
	// Rests are the keys of those that would bar the call.
	Rests   []string `json:"rests,omitempty"`
	Rates   []Meter  `json:"rates,omitempty"`
	Budgets []Meter  `json:"budgets,omitempty"`
}

// Meter is an amount to add to a count that has a limit.
type Meter struct {
	Key    string `json:"key"`
	Limit  int64  `json:"limit"`
	Amount int64  `json:"amount"`
	// Keep is how long a budget's count is needed.
	Keep time.Duration `json:"keep"`
	// Floor is where a budget's count starts if the store has none, as after a
	// restart that lost it.
	Floor int64 `json:"floor"`
}

// Verdict is a store's answer to a ticket.
type Verdict struct {
	Rest *SharedRest `json:"rest"`
	// OverBudget is the key of a budget that the call would pass.
	OverBudget string `json:"overBudget"`
	// Wait is the least time before it could be admitted.
	Wait time.Duration `json:"wait"`

	// Second is when its rates were counted, in Unix time.
	Second int64 `json:"second"`
	// Spent is the count of each of its budgets, with its own amount.
	Spent []int64 `json:"spent"`
}

// Admitted reports whether the ticket was given all that it asked for.
func (v Verdict) Admitted() bool { return v.Rest == nil && v.OverBudget == "" && v.Wait == 0 }

// SharedRest is a rest that one replica has found for all.
type SharedRest struct {
	Key    string        `json:"key"`
	Reason fault.Reason  `json:"reason"`
	Left   time.Duration `json:"left"`
}

// Settlement is the end of an admitted call.
type Settlement struct {
	Lease
	// Second is its verdict's.
	Second int64 `json:"second"`
	// Rates and Budgets have the amounts to add, which may be negative.
	Rates   []Meter `json:"rates,omitempty"`
	Budgets []Meter `json:"budgets,omitempty"`
	// Rest begins one, unless a longer one is under way.
	Rest *SharedRest `json:"rest,omitempty"`
}
