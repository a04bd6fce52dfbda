package gotypes

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/json"
	forkedjson "k8s.io/apimachinery/third_party/forked/golang/json"

	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Client reads and writes the objects of one kind and version, as a typed client of Kubernetes does.
type Client interface {
	// Rewrite returns what the client sends once it has read the object. Where the Go type is at fault, the error is a *MarshalError.
	Rewrite(object map[string]any) (map[string]any, error)
	// ReadsAlike reports whether two objects give equal Go values.
	ReadsAlike(a, b map[string]any) bool
}

// MarshalError is a Go type's failure to read an object, or to write what it has read.
type MarshalError struct {
	IsWriting bool
	Cause     string
}

func (e *MarshalError) Error() string { return e.Cause }

// ClientOf returns the client of a type that is compiled into this program.
func ClientOf(object any) Client { return reflected{reflect.TypeOf(object).Elem()} }

// InKubernetes stands in for [Type.InDependency] where only a compiled type is known: it is true inside Kubernetes' own structs.
func InKubernetes(object any, path manifest.Path) bool {
	at := reflect.TypeOf(object)
	for _, step := range path {
		for at.Kind() == reflect.Pointer {
			at = at.Elem()
		}
		switch kind := at.Kind(); {
		case strings.HasPrefix(at.PkgPath(), "k8s.io/") && kind == reflect.Struct:
			return true
		case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
			at = at.Elem()
		default:
			field, _, _, err := forkedjson.LookupPatchMetadataForStruct(at, step.Name)
			if err != nil {
				return false
			}
			at = field
		}
	}
	return false
}

// FindUndecodable returns the deepest place of an object that the client cannot read even with nothing around it.
func FindUndecodable(client Client, object map[string]any) (at manifest.Path) {
	// alone returns the object with nothing but a value, at the place that has been reached.
	alone := func(value any) any { return value }
	fails := func(value any) bool {
		_, err := client.Rewrite(alone(value).(map[string]any))
		return err != nil
	}
	for value := any(object); ; {
		outer := alone
		switch own := value.(type) {
		case map[string]any:
			names := slices.Sorted(maps.Keys(own))
			index := slices.IndexFunc(names, func(name string) bool { return fails(map[string]any{name: own[name]}) })
			if index < 0 || fails(map[string]any{}) {
				return at
			}
			at, value = at.Field(names[index]), own[names[index]]
			alone = func(inner any) any { return outer(map[string]any{names[index]: inner}) }
		case []any:
			index := slices.IndexFunc(own, func(item any) bool { return fails([]any{item}) })
			if index < 0 || fails([]any{}) {
				return at
			}
			at, value = at.Item(index), own[index]
			alone = func(inner any) any { return outer([]any{inner}) }
		default:
			return at
		}
	}
}

type reflected struct{ kind reflect.Type }

func (r reflected) Rewrite(object map[string]any) (sent map[string]any, err error) {
	read, err := decode(r.kind, object)
	if err != nil {
		return nil, &MarshalError{Cause: err.Error()}
	}
	text, err := json.Marshal(read)
	if err != nil {
		return nil, &MarshalError{IsWriting: true, Cause: err.Error()}
	}
	return sent, json.Unmarshal(text, &sent)
}

func (r reflected) ReadsAlike(a, b map[string]any) bool {
	first, errA := decode(r.kind, a)
	second, errB := decode(r.kind, b)
	return errA == nil && errB == nil && reflect.DeepEqual(first, second)
}

func decode(kind reflect.Type, object map[string]any) (any, error) {
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	read := reflect.New(kind).Interface()
	return read, json.Unmarshal(text, read)
}

// Change is a value that means something else after a rewrite. Before or After is nil where the object lacks it.
type Change struct {
	At            manifest.Path
	Before, After any
}

func (c Change) String() string {
	spell := func(value any) string { return excerpt.Start(schema.Spell(value), 60) }
	switch {
	case c.Before == nil:
		return fmt.Sprintf("%s is then set to %s", c.At, spell(c.After))
	case c.After == nil:
		return fmt.Sprintf("%s is lost", c.At)
	}
	return fmt.Sprintf("%s goes from %s to %s", c.At, spell(c.Before), spell(c.After))
}

// Rewriting is one trip of an object through a client: as it was stored, as the client sent it, and as it is then stored.
type Rewriting struct {
	Client              Client
	Before, Sent, After map[string]any
}

// Changes returns what the trip did to the object's meaning. A zero means the same as no value, and so does a respelt value as its original.
func (r Rewriting) Changes() (changes []Change) {
	var compare func(at manifest.Path, before, after any)
	compare = func(at manifest.Path, before, after any) {
		beforeList, _ := before.([]any)
		afterList, _ := after.([]any)
		beforeMap, wasMap := before.(map[string]any)
		afterMap, isMap := after.(map[string]any)
		switch {
		case isMap && (wasMap || before == nil), wasMap && after == nil:
			names := slices.Concat(slices.Collect(maps.Keys(beforeMap)), slices.Collect(maps.Keys(afterMap)))
			slices.Sort(names)
			for _, name := range slices.Compact(names) {
				if len(at) > 0 || name != "metadata" {
					compare(at.Field(name), beforeMap[name], afterMap[name])
				}
			}
		case len(beforeList) > 0 && len(beforeList) == len(afterList):
			for index := range beforeList {
				compare(at.Item(index), beforeList[index], afterList[index])
			}
		case !r.meansTheSame(at, before, after):
			changes = append(changes, Change{at, before, after})
		}
	}
	compare(nil, r.Before, r.After)
	return changes
}

func (r Rewriting) meansTheSame(at manifest.Path, before, after any) bool {
	if reflect.DeepEqual(before, after) || isZero(before) && isZero(after) {
		return true
	}
	// Any other value that the client did not send is a default, or a loss.
	if sent, _ := schema.ValueAt(r.Sent, at); after == nil || !reflect.DeepEqual(sent, after) {
		return false
	}
	if before == nil || IsRespelt(before, after) {
		return true
	}
	changed, _ := schema.With(r.Before, at, after).(map[string]any)
	// A Go array reads a list of any length as one of its own.
	return schema.KindOf(before) != schema.List && r.Client.ReadsAlike(r.Before, changed)
}

func isZero(value any) bool {
	list, isList := value.([]any)
	return value == nil || value == false || value == "" || value == int64(0) || isList && len(list) == 0
}

// IsRespelt reports whether two values are the same duration, time or quantity. metav1.Time keeps only whole seconds.
func IsRespelt(a, b any) bool {
	parseTime := func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) }
	return parseAlike(time.ParseDuration, func(a, b time.Duration) bool { return a == b }, a, b) ||
		parseAlike(parseTime, func(a, b time.Time) bool { return a.Unix() == b.Unix() }, a, b) ||
		parseAlike(resource.ParseQuantity, resource.Quantity.Equal, a, b)
}

func parseAlike[T any](parse func(string) (T, error), equal func(a, b T) bool, a, b any) bool {
	first, errA := parse(fmt.Sprint(a))
	second, errB := parse(fmt.Sprint(b))
	return errA == nil && errB == nil && equal(first, second)
}
