package storetest

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/limits"
)

func rules() map[string]func(subject) {
	return map[string]func(subject){
		"concurrent tickets pass no limit":            noLimitIsPassed,
		"a ticket takes all or nothing":               allOrNothing,
		"a lease ends unless it is renewed":           leasesEnd,
		"a slot is kept for a replica that waits":     slotsAreKept,
		"a replica that waits for a rate goes first":  ratesAreKept,
		"a rate is settled to real use":               ratesAreSettled,
		"a budget is settled to real use":             budgetsAreSettled,
		"a budget with no count starts at its floor":  floorsHold,
		"a rest bars its key, and is never shortened": restsHold,
	}
}

func noLimitIsPassed(s subject) {
	assert.Equal(s, 3, s.race(func() limits.Ticket { return ticket("", 3) }), "slots")
	assert.Equal(s, 5, s.race(func() limits.Ticket { return rated("", 2) }), "rate")
	assert.Equal(s, 4, s.race(func() limits.Ticket { return budgeted(2, 9) }), "budget")
}

func allOrNothing(s subject) {
	whole := func(tokens, dollars int64) limits.Ticket {
		t := ticket("a", 2)
		t.Rates, t.Budgets, t.Rests = meter("rate", tokens, 10), meter("budget", dollars, 10), []string{"account"}
		return t
	}
	require.True(s, s.admits(whole(5, 5)))
	assert.Equal(s, "budget", s.ask(whole(1, 6)).OverBudget)
	assert.Positive(s, s.ask(whole(6, 1)).Wait)
	other := ticket("a", 2)
	require.True(s, s.admits(other))
	assert.Positive(s, s.ask(whole(1, 1)).Wait)

	s.settle(limits.Settlement{Lease: other.Lease})
	assert.True(s, s.admits(whole(5, 5)))
}

func leasesEnd(s subject) {
	brief, renewed := ticket("a", 1), ticket("a", 1)
	brief.Length, renewed.Length = poll, poll
	require.True(s, s.admits(brief))
	s.admitsInTheEnd(renewed)

	require.NoError(s, s.store.Renew(s.Context(), []limits.Lease{renewed.Lease}, time.Hour))
	time.Sleep(2 * renewed.Length)
	assert.False(s, s.admits(ticket("a", 1)))
	require.NoError(s, s.store.Renew(s.Context(), []limits.Lease{renewed.Lease}, 0))
	assert.True(s, s.admits(ticket("a", 2)))

	require.NoError(s, s.store.Renew(s.Context(), []limits.Lease{brief.Lease}, time.Hour))
	assert.False(s, s.admits(ticket("a", 2)), "a lost lease is made anew")
	assert.NoError(s, s.store.Renew(s.Context(), nil, time.Hour))
}

func slotsAreKept(s subject) {
	first, second := ticket("a", 2), ticket("a", 2)
	require.True(s, s.admits(first) && s.admits(second))
	since := time.Now()
	require.False(s, s.admits(ticket("b", 2)))
	s.settle(limits.Settlement{Lease: first.Lease})
	s.settle(limits.Settlement{Lease: second.Lease})

	assert.True(s, s.admits(ticket("a", 2)), "there is room for both")
	last := ticket("a", 2)
	s.keepsTurn(since, last)
	s.settle(limits.Settlement{Lease: last.Lease})
	s.admitsInTheEnd(last) // The other never comes back.
}

func ratesAreKept(s subject) {
	require.True(s, s.admits(rated("a", 5)))
	since := time.Now()
	require.False(s, s.admits(rated("b", 10)))
	s.keepsTurn(since, rated("a", 1))
	s.admitsInTheEnd(rated("a", 1))
}

func ratesAreSettled(s subject) {
	verdict := s.ask(rated("a", 10))
	assert.InDelta(s, limits.RateWindow, s.ask(rated("a", 1)).Wait, float64(patience))

	s.settle(limits.Settlement{Lease: limits.Lease{Lane: laneName}, Second: verdict.Second, Rates: meter("rate", -7, 10)})
	assert.False(s, s.admits(rated("a", 8)))
	assert.True(s, s.admits(rated("a", 7)))
}

func budgetsAreSettled(s subject) {
	const large = 1<<52 - 1
	assert.Equal(s, []int64{large}, s.ask(budgeted(large, large)).Spent)
	s.settle(limits.Settlement{Budgets: meter("budget", -2, large)})
	assert.EqualValues(s, large-2, s.spent())
	assert.False(s, s.admits(budgeted(3, large)))

	s.settle(limits.Settlement{Budgets: meter("budget", -large, large)})
	assert.Zero(s, s.spent(), "a count is never negative")
}

func floorsHold(s subject) {
	t := budgeted(1, 10)
	t.Budgets[0].Floor = 7
	require.True(s, s.admits(t))
	t.Budgets[0].Floor = 10
	require.True(s, s.admits(t))
	assert.EqualValues(s, 9, s.spent())
}

func restsHold(s subject) {
	for _, rest := range []limits.SharedRest{{Key: "long", Left: time.Hour}, {Key: "long", Left: poll}, {Key: "brief", Left: poll}} {
		rest.Reason = fault.Limit
		s.settle(limits.Settlement{Rest: &rest})
	}
	t := rated("a", 10)
	t.Rests = []string{"none", "long"}
	rest := s.ask(t).Rest
	require.NotNil(s, rest)
	assert.Equal(s, limits.SharedRest{Key: "long", Reason: fault.Limit, Left: rest.Left}, *rest)
	assert.InDelta(s, time.Hour, rest.Left, float64(patience))

	t.Rests = []string{"brief"}
	s.admitsInTheEnd(t)
}
