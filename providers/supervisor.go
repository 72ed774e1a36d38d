package providers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.uber.org/fx"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/limits"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/registry"
	"github.com/turnout-go/turnout/route"
)

// spareTime is kept back from the stop deadline, for cancelled calls to end and
// for instances to close. fx runs no hook once the deadline has passed.
const spareTime = 3 * time.Second

// Supervisor owns an app's provider instances.
type Supervisor struct {
	root      config.Section
	settings  settings
	factories []Factory
	declared  []declaration

	registry  *registry.Registry
	lanes     *limits.Lanes
	router    *route.Router
	generator *promptgen.Generator

	closing sync.Mutex // held through a close, so that a second Stop waits for it
	mu      sync.Mutex
	open    []openInstance
}

type openInstance struct {
	Instance
	declaration
}

// Params is what [New] takes from the fx graph.
type Params struct {
	fx.In

	Lifecycle fx.Lifecycle
	Config    config.Section
	Factories []Factory    `group:"turnout.providers"`
	Log       *slog.Logger `optional:"true"`
}

// Core is what [New] adds to the fx graph. All of it comes from the constructor
// that appends the hooks, so the hook of anything that uses any of it starts
// after every provider and stops before them, in any order of modules.
type Core struct {
	fx.Out

	Supervisor *Supervisor
	Registry   *registry.Registry
	Lanes      *limits.Lanes
	Router     *route.Router
	Generator  *promptgen.Generator
}

// New decodes the config, and appends a hook for each provider type and then
// one that starts and drains the router. turnout.Module provides it.
func New(p Params) (Core, error) {
	factories, err := sortFactories(p.Factories)
	if err != nil {
		return Core{}, err
	}
	decoded, decodeErr := decodeSettings(p.Config, factories)
	declared, declareErr := declare(p.Config, decoded.Providers, factories)
	if err := errors.Join(decodeErr, declareErr); err != nil {
		return Core{}, err
	}

	s := &Supervisor{root: p.Config, settings: decoded, factories: factories, declared: declared}
	s.registry, s.lanes = &registry.Registry{}, &limits.Lanes{}
	s.router = route.New(s.registry, s.lanes, p.Log)
	s.generator = promptgen.New(s.router)
	for _, factory := range factories {
		p.Lifecycle.Append(fx.Hook{
			OnStart: func(ctx context.Context) error { return s.openType(ctx, factory.name) },
			OnStop:  s.closeAll,
		})
	}
	p.Lifecycle.Append(fx.Hook{OnStart: s.startRouting, OnStop: s.Stop})
	return Core{Supervisor: s, Registry: s.registry, Lanes: s.lanes, Router: s.router, Generator: s.generator}, nil
}

func (s *Supervisor) declaration(name string) (declaration, bool) {
	for _, declared := range s.declared {
		if declared.name == name {
			return declared, true
		}
	}
	return declaration{}, false
}

func (s *Supervisor) openType(ctx context.Context, typeName string) error {
	for _, declared := range s.declared {
		if declared.factory.name != typeName {
			continue
		}
		if err := s.openOne(ctx, declared); err != nil {
			// fx does not stop a hook whose start failed.
			return errors.Join(declared.section.Errorf("%w", err), s.closeAll(ctx))
		}
	}
	return nil
}

func (s *Supervisor) openOne(ctx context.Context, declared declaration) error {
	instance, err := declared.open(ctx)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.open = append(s.open, openInstance{instance, declared})
	s.mu.Unlock()
	if err := s.registry.Register(declared.name, instance.Handlers...); err != nil {
		return err
	}
	// If the start was given up meanwhile, no later stop will close this instance.
	return ctx.Err()
}

func (s *Supervisor) startRouting(context.Context) error {
	policies, chainErr := s.policies()
	laneLimits, laneErr := s.laneLimits()
	if err := errors.Join(chainErr, laneErr); err != nil {
		return err
	}

	providerDefaults := map[string]limits.LaneConfig{}
	for _, declared := range s.declared {
		providerDefaults[declared.name] = limits.LaneConfig{Concurrency: declared.factory.concurrency}
	}
	s.lanes.Configure(laneLimits, providerDefaults)
	// So that a snapshot shows the lanes that have had no call yet.
	for _, task := range s.registry.Tasks() {
		for _, provider := range s.registry.Providers(task) {
			s.lanes.Lane(task, provider)
		}
	}
	s.generator.SetTimeouts(s.settings.PromptGen.StreamTimeouts)
	s.router.Start(policies)
	return nil
}

// Stop refuses new calls, lets those in flight finish while ctx allows, cancels
// the rest, and closes every instance, even if ctx has ended. The app's stop
// calls it, and it is safe to call again.
func (s *Supervisor) Stop(ctx context.Context) error {
	patient, spare := ctx, spareTime
	if deadline, ok := ctx.Deadline(); ok && ctx.Err() == nil {
		spare = min(spare, time.Until(deadline)/2)
		var cancel context.CancelFunc
		patient, cancel = context.WithDeadline(ctx, deadline.Add(-spare))
		defer cancel()
	}
	if s.router.Drain(patient) != nil {
		s.router.CancelCalls()
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), spare/2)
		defer cancel()
		_ = s.router.Drain(brief) // A handler that ignores its context must not keep the rest open.
	}
	return s.closeAll(ctx)
}

// closeAll gives the instances a time of their own, as ctx may have ended.
func (s *Supervisor) closeAll(ctx context.Context) error {
	s.closing.Lock()
	defer s.closing.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), spareTime)
	defer cancel()

	s.mu.Lock()
	open := s.open
	s.open = nil
	s.mu.Unlock()

	var problems []error
	for _, instance := range slices.Backward(open) {
		for _, handler := range instance.Handlers {
			s.registry.Remove(handler.Task(), instance.name)
		}
		if instance.Close == nil {
			continue
		}
		if err := instance.Close(ctx); err != nil {
			problems = append(problems, fmt.Errorf("close provider %s: %w", instance.name, err))
		}
	}
	return errors.Join(problems...)
}
