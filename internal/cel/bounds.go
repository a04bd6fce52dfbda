package cel

import (
	"fmt"
	"unicode/utf8"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// impliedBound spells out a limit that the schema already has, for a cost estimate that cannot see it.
type impliedBound struct {
	additions []addition
	// implies is the bound that an estimate sees once the additions are made.
	implies bounds
	finding report.Finding
}

type addition struct {
	to    *manifest.Node
	key   string
	value *manifest.Node
}

func (b impliedBound) apply() {
	for _, a := range b.additions {
		a.to.Set(a.key, a.value)
	}
}

func (b impliedBound) assume(book *ledger, isAssumed bool) {
	for schema, limit := range b.implies {
		if isAssumed {
			book.assume(schema, &limit)
		} else {
			book.assume(schema, nil)
		}
	}
}

// impliedBounds returns one for each string that an estimate in the target overrates, where there is one to state.
func (l *ledger) impliedBounds() []impliedBound {
	var implied []impliedBound
	seen := map[*manifest.Node]bool{}
	for _, c := range l.charges {
		for _, p := range l.pricings {
			for _, path := range c.x.estimate(p.model).overrated {
				field := fieldAt(c.field, path)
				if field == nil || seen[field.Schema] {
					continue
				}
				seen[field.Schema] = true
				b := enumBound(field)
				if isRootName(field) {
					b = nameBound(field, seen)
				}
				if len(b.additions) > 0 {
					b.finding.Effect, b.finding.Severity = report.Lossless, report.SeverityInfo
					implied = append(implied, b)
				}
			}
		}
	}
	return implied
}

// fieldAt follows the path of a cost estimate. It returns nil for a field that the schema leaves to the server.
func fieldAt(field *manifest.Field, path []string) *manifest.Field {
	for _, step := range path {
		switch schema := field.Schema; {
		case step == keysStep:
			return nil
		case step != itemsStep && step != valuesStep:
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

func enumBound(field *manifest.Field) impliedBound {
	members := field.Schema.Get("enum")
	if len(members.Items()) == 0 || field.Schema.Get("maxLength") != nil || field.Schema.Get("type").Text() != "string" {
		return impliedBound{}
	}
	longest := 0
	for _, member := range members.Items() {
		if member.Is(manifest.String) {
			longest = max(longest, utf8.RuneCountInString(member.Value))
		}
	}
	message := fmt.Sprintf("added maxLength: %d, which the enum implies: before Kubernetes %s, the cost of a rule takes no account of an enum",
		longest, compat.CELCostEnum.Since())
	return impliedBound{
		additions: []addition{{field.Schema, "maxLength", manifest.NewInt(int64(longest))}},
		implies:   bounds{field.Schema: int64(longest)},
		finding:   findingAt(field, costRule, message, members),
	}
}

func isRootName(field *manifest.Field) bool {
	path := field.Path().String()
	return path == "metadata.name" || path == "metadata.generateName"
}

// nameBound makes a server heed the user's own maxLength on a name. It does so only where the
// schema declares all four fields that it would otherwise supply.
func nameBound(field *manifest.Field, seen map[*manifest.Node]bool) impliedBound {
	metadata := field.Parent
	if field.Schema.Get("maxLength") == nil || seen[metadata.Schema] {
		return impliedBound{}
	}
	seen[metadata.Schema] = true
	b := impliedBound{finding: findingAt(field, costRule, fmt.Sprintf(
		"declared apiVersion, kind, metadata.name and metadata.generateName: before Kubernetes %s, the cost of a rule counts this maxLength only then",
		compat.CELCostName.Since()))}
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
	b.implies = bounds{}
	for _, name := range metadata.Schema.Get("properties").Entries() {
		if limit := bound(name.Get("maxLength")); limit != nil {
			b.implies[name] = *limit
		}
	}
	return b
}
