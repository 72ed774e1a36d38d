package providers

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/event"
	"github.com/turnout-go/turnout/fault"
)

// reloadTime bounds the opening of new instances after a change of the file.
const reloadTime = 15 * time.Second

type reloadSettings struct {
	Every time.Duration `koanf:"every" min:"1" doc:"How often to look for a change of the config file. Without it, never."`
}

// Reload reads the config again and puts it in force. It opens the instances that
// are new or changed, swaps them in, and closes the old ones once their calls have
// ended. If it fails, nothing has changed.
func (s *Supervisor) Reload(ctx context.Context) error { return s.reloadFrom(ctx, s.source) }

func (s *Supervisor) reloadFrom(ctx context.Context, source config.Source) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if !s.running {
		return fault.Invalid.Errorf("the app has not started, or has stopped")
	}
	next, err := s.nextPlan(source)
	if err == nil {
		err = s.change(ctx, next)
	}
	s.reportReload(ctx, err)
	return err
}

func (s *Supervisor) reportReload(ctx context.Context, err error) {
	if err != nil {
		s.log.ErrorContext(ctx, "config:reload:failed", "error", err)
	} else {
		s.log.InfoContext(ctx, "config:reload:done")
	}
	s.events.Publish(ctx, event.Reload{Err: err})
}

func (s *Supervisor) nextPlan(source config.Source) (*plan, error) {
	root, err := config.Reload(source)
	if err != nil {
		return nil, err
	}
	next, err := newPlan(root, s.factories)
	if err != nil {
		return nil, err
	}
	before, after := s.current().settings, next.settings
	sameStore := before.Limits.Store == after.Limits.Store && before.Limits.StoreName == after.Limits.StoreName
	if !sameStore || before.Limits.Lease != after.Limits.Lease || before.Reload != after.Reload {
		return nil, root.Errorf("a change of limits.store, limits.storeName, limits.lease or reload needs a restart")
	}
	return next, nil
}

func (s *Supervisor) change(ctx context.Context, next *plan) error {
	kept, replaced := s.sortOut(next)
	opened, err := openMissing(ctx, next, kept)

	// Tried on a copy, so that a name that is wrong changes nothing.
	trial := s.registry.Clone()
	unregister(trial, replaced)
	var routing routing
	if err = cmp.Or(err, register(trial, opened)); err == nil {
		routing, err = next.resolve(trial)
	}
	if err != nil {
		return errors.Join(err, closeInstances(ctx, opened))
	}

	s.apply(next, routing, func() {
		unregister(s.registry, replaced)
		_ = register(s.registry, opened) // The trial has passed.
	})
	s.mu.Lock()
	s.plan, s.open = next, append(kept, opened...)
	s.mu.Unlock()
	s.retire(replaced, next)
	return nil
}

// sortOut keeps an instance whose settings have not changed, and so its processes
// and connections.
func (s *Supervisor) sortOut(next *plan) (kept, replaced []openInstance) {
	for _, instance := range s.instances() {
		declared, _ := next.declaration(instance.name)
		if declared.factory.name == instance.factory.name && reflect.DeepEqual(declared.settings, instance.settings) {
			kept = append(kept, instance)
		} else {
			replaced = append(replaced, instance)
		}
	}
	return kept, replaced
}

func openMissing(ctx context.Context, next *plan, kept []openInstance) (opened []openInstance, err error) {
	for _, declared := range next.declared {
		if slices.ContainsFunc(kept, func(open openInstance) bool { return open.name == declared.name }) {
			continue
		}
		instance, err := declared.open(ctx)
		if err != nil {
			return opened, declared.section.Errorf("%w", err)
		}
		opened = append(opened, openInstance{instance, declared})
	}
	return opened, nil
}

// retire closes instances once the calls that may still use them have ended.
func (s *Supervisor) retire(replaced []openInstance, next *plan) {
	for _, instance := range replaced {
		// Its new settings may well be the cure for what it rests for.
		_, stays := next.declaration(instance.name)
		s.lanes.Reset(instance.name, stays)
	}
	drained := s.router.Drained()
	s.retiring.Go(func() {
		select {
		case <-drained:
		case <-s.waiting.Done():
		}
		if err := closeInstances(s.waiting, replaced); err != nil {
			s.log.Error("config:reload:close", "error", err)
		}
	})
}

func (s *Supervisor) watch(settings reloadSettings) {
	if settings.Every == 0 {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		for source, err := range config.Watch(ctx, s.source, s.current().root, settings.Every) {
			if err != nil {
				s.reportReload(ctx, err)
				continue
			}
			brief, cancel := context.WithTimeout(ctx, reloadTime)
			_ = s.reloadFrom(brief, source) // It has reported its own failure.
			cancel()
		}
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopWatching = func() {
		cancel()
		watching.Wait()
	}
}

func (s *Supervisor) unwatch() {
	s.mu.Lock()
	stop := s.stopWatching
	s.mu.Unlock()
	if stop != nil {
		stop()
	}
}
