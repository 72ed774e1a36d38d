package providers

import (
	"errors"
	"maps"
	"slices"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/internal/suggest"
	"github.com/turnout-go/turnout/limits"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/route"
)

// policies returns the policy of every registered task, with each name checked
// and the default chain filled in.
func (s *Supervisor) policies() (map[string]route.Policy, error) {
	policies := map[string]route.Policy{}
	var problems []error
	resolve := func(task string, written route.Policy, section config.Section) {
		policy, err := s.resolvePolicy(task, written, section)
		policies[task], problems = policy, append(problems, err)
	}

	promptSection, _ := s.root.Cut("promptGen")
	resolve(promptgen.Task.Name, s.settings.PromptGen.Policy, promptSection)

	tasks := s.registry.Tasks()
	tasksSection, _ := s.root.Cut("tasks")
	for _, written := range slices.Sorted(maps.Keys(s.settings.Tasks)) {
		section := tasksSection.Named(written)
		task, ok := config.Resolve(written, tasks)
		switch _, repeated := policies[task]; {
		case !ok:
			problems = append(problems, section.Errorf("no provider serves such a task: %s", suggest.Among(written, tasks)))
		case task == promptgen.Task.Name:
			problems = append(problems, section.Errorf("move this to promptGen"))
		case repeated:
			problems = append(problems, section.Errorf("task %s is set twice: keep one", task))
		default:
			resolve(task, s.settings.Tasks[written], section)
		}
	}
	for _, task := range tasks {
		if _, configured := policies[task]; !configured {
			resolve(task, route.Policy{}, config.Section{})
		}
	}
	return policies, errors.Join(problems...)
}

func (s *Supervisor) resolvePolicy(task string, policy route.Policy, section config.Section) (route.Policy, error) {
	known := s.registry.Providers(task)
	var problems []error
	resolve := func(key, written string) string {
		provider, ok := config.Resolve(written, known)
		if !ok {
			place, _ := section.Cut(key)
			advice := suggest.Among(written, known)
			if s.isUnlistedType(written) {
				advice = "list it under providers"
			}
			problems = append(problems, place.Errorf("no provider %q serves %s: %s", written, task, advice))
		}
		return provider
	}

	policy.Fallback = slices.Clone(policy.Fallback)
	for i, written := range policy.Fallback {
		policy.Fallback[i] = resolve("fallback", written)
	}
	// Someone who names the default may have meant prompts to go nowhere else.
	if policy.DefaultProvider != "" {
		policy.DefaultProvider = resolve("defaultProvider", policy.DefaultProvider)
	} else if chain := s.defaultChain(known); len(chain) > 0 {
		policy.DefaultProvider = chain[0]
		if policy.Fallback == nil {
			policy.Fallback = chain[1:]
		}
	} else if len(policy.Fallback) > 0 {
		problems = append(problems, section.Errorf("a fallback, and nothing to try before it: set defaultProvider"))
	}
	return policy, errors.Join(problems...)
}

// isUnlistedType reports whether a name is that of a linked type, and of no instance.
func (s *Supervisor) isUnlistedType(written string) bool {
	return slices.ContainsFunc(s.factories, func(f Factory) bool {
		_, declared := s.declaration(f.name)
		_, named := config.Resolve(written, []string{f.name})
		return named && !declared
	})
}

// defaultChain picks from the providers of a task that has no defaultProvider.
// It picks none where a choice would be a guess.
func (s *Supervisor) defaultChain(providers []string) []string {
	var ranked, chosen []string
	rankedTypes := map[string]bool{}
	for _, name := range providers {
		instance, declared := s.declaration(name)
		if instance.factory.chainRank > 0 {
			ranked = append(ranked, name)
			rankedTypes[instance.factory.name] = true
		}
		if instance.listed || !declared {
			chosen = append(chosen, name)
		}
	}
	switch {
	case len(ranked) == 0 && len(chosen) == 1:
		return chosen
	case len(ranked) > len(rankedTypes):
		return nil // two accounts of one type
	default:
		return ranked
	}
}

// laneLimits returns the limits with each lane's name checked.
func (s *Supervisor) laneLimits() (limits.Config, error) {
	var known []string
	for _, task := range s.registry.Tasks() {
		known = append(known, task)
		for _, provider := range s.registry.Providers(task) {
			known = append(known, limits.Name(task, provider))
		}
	}
	limitsSection, _ := s.root.Cut("limits")
	lanesSection, _ := limitsSection.Cut("lanes")

	resolved := s.settings.Limits
	resolved.Lanes = map[string]limits.LaneConfig{}
	var problems []error
	for _, written := range slices.Sorted(maps.Keys(s.settings.Limits.Lanes)) {
		name, ok := config.Resolve(written, known)
		_, repeated := resolved.Lanes[name]
		switch section := lanesSection.Named(written); {
		case !ok:
			problems = append(problems, section.Errorf("no such lane: %s", suggest.Among(written, known)))
		case repeated:
			problems = append(problems, section.Errorf("lane %s is set twice: keep one", name))
		default:
			resolved.Lanes[name] = s.settings.Limits.Lanes[written]
		}
	}
	return resolved, errors.Join(problems...)
}
