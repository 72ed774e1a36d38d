package limits

import (
	"context"
	"sync/atomic"
)

// A desk takes the lanes' business to the shared store, or to this process's own
// while there is none.
type desk struct {
	local  Memory
	shared atomic.Pointer[sharing]
}

func (d *desk) isShared() bool { return d.shared.Load() != nil }

func (d *desk) budgetStore() Store {
	if s := d.shared.Load(); s != nil {
		return s.store
	}
	return &d.local
}

// admit returns the store that decided. It fails only for a ticket with budgets,
// which no other store can count.
func (d *desk) admit(ctx context.Context, ticket Ticket) (Verdict, Store, error) {
	s := d.shared.Load()
	if s == nil {
		verdict, err := d.local.Admit(ctx, ticket)
		return verdict, &d.local, err
	}
	verdict, err := s.admit(ctx, ticket)
	store := s.store
	if err != nil && len(ticket.Budgets) == 0 {
		// The lane itself holds this process to its concurrency.
		ticket.Concurrency, store = 0, &d.local
		verdict, err = store.Admit(ctx, ticket)
	}
	if err == nil && verdict.Admitted() {
		s.update(func() { s.leases[ticket.Lease] = struct{}{} })
	}
	return verdict, store, err
}

// settle leaves a reservation standing if it fails, which errs on the safe side.
func (d *desk) settle(store Store, settlement Settlement) {
	if store == &d.local {
		// The lanes keep this process's own rests.
		own := settlement
		own.Rest = nil
		_ = store.Settle(context.Background(), own)
		settlement = Settlement{Lease: settlement.Lease, Rest: settlement.Rest}
	}
	if s := d.shared.Load(); s != nil {
		s.settle(settlement)
	}
}
