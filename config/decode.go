package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/turnout-go/turnout/internal/suggest"
)

// decode follows the target's type down through all the layers at once. Only
// the type can tell a key, which has no letter case, from a name, which has.
func (s Section) decode(target reflect.Value, f field) error {
	switch {
	case target.Type() == sectionType:
		target.Set(reflect.ValueOf(s))
		return nil
	case target.Kind() == reflect.Pointer:
		return s.decodePointer(target, f)
	case target.Kind() == reflect.Struct && !parsesText(target.Type()):
		return s.decodeStruct(target, f)
	case target.Kind() == reflect.Map && target.Type().Key().Kind() == reflect.String:
		return s.decodeMap(target, f)
	default:
		return s.decodeValue(target, f)
	}
}

func (s Section) decodePointer(target reflect.Value, f field) error {
	if target.IsNil() && !slices.ContainsFunc(s.layers, func(l layer) bool { return l.sets(target.Type().Elem()) }) {
		return nil
	}
	// A copy, since every instance of a type starts from the same defaults.
	fresh := reflect.New(target.Type().Elem())
	if !target.IsNil() {
		fresh.Elem().Set(target.Elem())
	}
	target.Set(fresh)
	return s.decode(fresh.Elem(), f)
}

func (s Section) decodeStruct(target reflect.Value, outer field) error {
	fields := fieldsOf(target.Type())
	var problems []error
	for _, l := range s.layers {
		problems = append(problems, s.checkKeys(l, fields))
	}
	for _, f := range fields {
		problems = append(problems, s.field(f.key).decode(target.FieldByIndex(f.index), f.within(outer)))
	}
	return errors.Join(problems...)
}

func (s Section) checkKeys(l layer, fields []field) error {
	known := make([]string, len(fields))
	for i, f := range fields {
		known[i] = f.key
	}
	keys, err := s.keys(l)
	problems := []error{err}
	seen := map[int]string{}
	for _, written := range keys {
		position := slices.IndexFunc(known, func(key string) bool { return l.spells(written, key) })
		earlier, repeated := seen[position]
		switch {
		case position < 0:
			unknown := fmt.Errorf("unknown key: %s", suggest.Among(written, known))
			problems = append(problems, s.Named(written).errorIn(l, unknown))
		case repeated:
			problems = append(problems, s.errorIn(l, fmt.Errorf("%q and %q are the same key: keep one", earlier, written)))
		}
		seen[position] = written
	}
	return errors.Join(problems...)
}

func (s Section) decodeMap(target reflect.Value, f field) error {
	// A copy, since every instance of a type starts from the same defaults.
	merged := reflect.MakeMap(target.Type())
	var names []string
	for key, value := range target.Seq2() {
		merged.SetMapIndex(key, value)
		names = append(names, key.String())
	}
	names, err := s.appendNames(names, f)
	problems := []error{err}

	for _, name := range names {
		key := reflect.ValueOf(name).Convert(target.Type().Key())
		value := reflect.New(target.Type().Elem()).Elem()
		if byDefault := merged.MapIndex(key); byDefault.IsValid() {
			value.Set(byDefault)
		}
		problems = append(problems, s.Named(name).decode(value, f))
		merged.SetMapIndex(key, value)
	}
	if len(names) > 0 {
		target.Set(merged)
	}
	return errors.Join(problems...)
}

// appendNames adds the names that the layers have here, sorted and each once.
func (s Section) appendNames(names []string, f field) ([]string, error) {
	var problems []error
	var folded []string
	for _, l := range s.layers {
		keys, err := s.keys(l)
		problems = append(problems, err)
		if l.folded {
			folded = append(folded, keys...)
		} else {
			names = append(names, keys...)
		}
	}
	for _, written := range folded {
		if slices.ContainsFunc(names, func(name string) bool { return fold(name) == fold(written) }) {
			continue
		}
		if !f.has("keepcase") {
			written = strings.ToLower(written)
		}
		names = append(names, written)
	}
	slices.Sort(names)
	return slices.Compact(names), errors.Join(problems...)
}

// decodeValue sets a scalar or a list, which the strongest layer gives whole.
func (s Section) decodeValue(target reflect.Value, f field) error {
	origin := "default"
	var problems []error
	for _, l := range s.layers {
		if !l.sets(target.Type()) {
			continue
		}
		origin = l.origin
		if target.Kind() == reflect.Slice && !parsesText(target.Type()) {
			problems = append(problems, s.setList(target, l, f))
		} else if err := setScalar(target, l, f); err != nil {
			problems = append(problems, s.errorIn(l, err))
		}
	}
	if s.decoded != nil && (origin != "default" || !target.IsZero()) {
		setting := Setting{Path: s.path, Value: encode(target), Origin: origin, Risky: f.has("risky"), Secret: f.has("secret")}
		*s.decoded = append(*s.decoded, setting)
	}
	return errors.Join(problems...)
}

// sets reports whether the layer has a value for a setting of type t. An empty
// variable is how shells and containers leave one unset, but it is a list too.
func (l layer) sets(t reflect.Type) bool {
	isEmptyVariable := l.folded && l.value == "" && t.Kind() != reflect.Slice
	return l.value != nil && !isEmptyVariable
}

func (s Section) setList(target reflect.Value, l layer, f field) error {
	items := l.items()
	list := reflect.MakeSlice(target.Type(), len(items), len(items))
	var problems []error
	for i, item := range items {
		l.value = item
		place := Section{path: append(slices.Clip(s.path), strconv.Itoa(i+1)), layers: []layer{l}}
		if item == nil {
			problems = append(problems, place.errorIn(l, errors.New("an empty entry")))
		}
		problems = append(problems, place.decode(list.Index(i), f))
	}
	target.Set(list)
	return errors.Join(problems...)
}

func (l layer) items() []any {
	if items, ok := l.value.([]any); ok {
		return items
	}
	text, ok := l.value.(string)
	if !ok || !l.textual {
		return []any{l.value}
	}
	var items []any
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
