package cost

import (
	"fmt"
	"unicode/utf8"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/manifest"
)

// ImpliedBound spells out a limit that the schema already has, for a cost estimate that cannot see it.
type ImpliedBound struct {
	additions []addition
	// implies is the bound that an estimate sees once the additions are made.
	implies Bounds
	// Field gets the bound, Cause is the keyword that implies it, if one does, and Message says what is added.
	Field   *manifest.Field
	Cause   *manifest.Node
	Message string
}

type addition struct {
	to    *manifest.Node
	key   string
	value *manifest.Node
}

// WriteIfNeeded puts a bound of AssumeImplied into its schema, unless all fits without it. It reports whether it did.
func (l *Ledger) WriteIfNeeded(b ImpliedBound) bool {
	l.assumeImplied(b, false)
	if l.Fits() {
		return false
	}
	l.assumeImplied(b, true)
	for _, a := range b.additions {
		a.to.Set(a.key, a.value)
	}
	return true
}

func (l *Ledger) assumeImplied(b ImpliedBound, isAssumed bool) {
	for schema, limit := range b.implies {
		if isAssumed {
			l.assume(schema, &limit)
		} else {
			l.assume(schema, nil)
		}
	}
}

// AssumeImplied counts on a bound for each string that an estimate overrates, where the schema implies one.
func (l *Ledger) AssumeImplied() []ImpliedBound {
	var implied []ImpliedBound
	seen := map[*manifest.Node]bool{}
	for _, c := range l.Charges {
		for _, p := range l.Pricings {
			for _, path := range EstimateOf(c.Expression, p.Model).overrated {
				field := FieldAt(c.Field, path)
				if field == nil || seen[field.Schema] {
					continue
				}
				seen[field.Schema] = true
				b := enumBound(field)
				if isRootName(field) {
					b = nameBound(field, seen)
				}
				if len(b.additions) > 0 {
					l.assumeImplied(b, true)
					implied = append(implied, b)
				}
			}
		}
	}
	return implied
}

// FieldAt follows the path of a cost estimate. It returns nil for a field that the schema leaves to the server.
func FieldAt(field *manifest.Field, path []string) *manifest.Field {
	for _, step := range path {
		switch schema := field.Schema; {
		case step == compile.KeysStep:
			return nil
		case step != compile.ItemsStep && step != compile.ValuesStep:
			if name, ok := apiservercel.Unescape(step); ok && schema.Get("properties", name) != nil {
				step = name
			}
			field = field.Child(schema.Get("properties", step), manifest.ViaProperty, step)
		case schema.Get("items") != nil:
			field = field.Child(schema.Get("items"), manifest.ViaItems, "")
		default:
			field = field.Child(schema.Get("additionalProperties"), manifest.ViaValues, "")
		}
		if !field.Schema.Is(manifest.Map) {
			return nil
		}
	}
	return field
}

func enumBound(field *manifest.Field) ImpliedBound {
	members := field.Schema.Get("enum")
	if len(members.Items()) == 0 || field.Schema.Get("maxLength") != nil || field.Schema.Get("type").Text() != "string" {
		return ImpliedBound{}
	}
	longest := 0
	for _, member := range members.Items() {
		if member.Is(manifest.String) {
			longest = max(longest, utf8.RuneCountInString(member.Value))
		}
	}
	message := fmt.Sprintf("added maxLength: %d, which the enum implies: before Kubernetes %s, the cost of a rule takes no account of an enum",
		longest, compat.CELCostEnum.Since())
	return ImpliedBound{
		additions: []addition{{field.Schema, "maxLength", manifest.NewInt(int64(longest))}},
		implies:   Bounds{field.Schema: int64(longest)},
		Field:     field, Cause: members, Message: message,
	}
}

func isRootName(field *manifest.Field) bool {
	path := field.Path().String()
	return path == "metadata.name" || path == "metadata.generateName"
}

// nameBound makes a server heed the user's own maxLength on a name. It does so only where the
// schema declares all four fields that it would otherwise supply.
func nameBound(field *manifest.Field, seen map[*manifest.Node]bool) ImpliedBound {
	metadata := field.Parent
	if field.Schema.Get("maxLength") == nil || seen[metadata.Schema] {
		return ImpliedBound{}
	}
	seen[metadata.Schema] = true
	b := ImpliedBound{Field: field, Message: fmt.Sprintf(
		"declared apiVersion, kind, metadata.name and metadata.generateName: before Kubernetes %s, the cost of a rule counts this maxLength only then",
		compat.CELCostName.Since())}
	declare := func(owner *manifest.Field, names ...string) {
		properties := owner.Schema.Get("properties")
		for _, name := range names {
			if properties.Get(name) == nil {
				b.additions = append(b.additions, addition{properties, name, manifest.NewMap().Set("type", manifest.NewString("string"))})
			}
		}
	}
	declare(metadata.Parent, "apiVersion", "kind")
	declare(metadata, "name", "generateName")
	b.implies = Bounds{}
	for _, name := range metadata.Schema.Get("properties").Entries() {
		if limit := compile.WholeNumber(name.Get("maxLength")); limit != nil {
			b.implies[name] = *limit
		}
	}
	return b
}
