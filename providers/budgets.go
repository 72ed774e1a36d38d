package providers

import (
	"errors"
	"maps"
	"slices"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/internal/suggest"
	"github.com/turnout-go/turnout/limits"
)

func (r *resolver) budgets() ([]limits.Budget, error) {
	settings, section := r.settings.Limits, r.at("limits", "budgets")
	settings.Budgets = slices.Concat(settings.Budgets, r.extensionBudgets())
	if len(settings.Budgets) > 0 && settings.Store == "" && settings.SpendFile == "" {
		return nil, section.Errorf("a budget must outlive a restart: set limits.spendFile, or limits.store")
	}

	known := slices.AppendSeq(r.instances(), maps.Keys(r.pools))
	var budgets []limits.Budget
	var problems []error
	for _, budget := range settings.Budgets {
		provider, found := config.Resolve(budget.Provider, known)
		repeated := slices.ContainsFunc(budgets, func(b limits.Budget) bool {
			return b.Provider == provider && b.Scope == budget.Scope && b.Per == budget.Per && b.ListCost == budget.ListCost
		})
		switch {
		case budget.Per == "" || budget.USD == 0:
			problems = append(problems, section.Errorf(`a budget needs "per", and "usd" above 0`))
		case budget.Provider != "" && !found:
			problems = append(problems, section.Errorf("no provider %q: %s", budget.Provider, suggest.Among(budget.Provider, known)))
		case repeated:
			problems = append(problems, section.Errorf("%s is the second budget of its kind: keep one", budget))
		}
		budget.Provider, budget.Members = provider, r.pools[provider].Members
		budgets = append(budgets, budget)
	}
	return budgets, errors.Join(problems...)
}
