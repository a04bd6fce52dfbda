package gotypes

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	forkedjson "k8s.io/apimachinery/third_party/forked/golang/json"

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
	err = json.Unmarshal(text, &sent)
	return sent, err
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
