package mutation

import (
	"flag"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
)

var every = flag.Uint("every", 1, "try only about one mutant in so many")

// passing is a case that passes on the unchanged CRD.
type passing struct {
	spec *suite.Case
	// stored is what the case leaves on the server, without metadata.
	stored *manifest.Node
	// values has the parts of its objects by their fields' paths, and broken the text of each rule that they break.
	values map[string][]schema.Visit
	broken []string
}

// play runs a case under upstream's validators. It returns the refusal, or what is stored.
func play(t *testing.T, d *cases.CRD, spec *suite.Case) (refusal suite.Refusal, stored *manifest.Node) {
	t.Helper()
	c, err := cases.New(d, spec)
	if err != nil {
		return refusal, nil // the case's own patches do not fit this mutant
	}
	got, err := c.OnLinkedServer(c.Patched, d)
	if err != nil {
		t.Fatal(err)
	}
	if got.Refusal != nil {
		return suite.Refusal{Status: got.Refusal, Object: got.Sent}, nil
	}
	stored = got.Stored.Clone()
	stored.Delete("metadata")
	return refusal, stored
}

func passingCases(t *testing.T, object *manifest.Object, root *schema.Schema, specs []*suite.Case) (all []passing) {
	t.Helper()
	d := cases.CRDs([]*manifest.Object{object}, nil)[0]
	for _, spec := range specs {
		refusal, stored := play(t, d, spec)
		if spec.Expectation() == "" && stored == nil || spec.Expectation() != "" && (refusal.Status == nil || !refusal.Says(spec.Expectation())) {
			if spec.IsGenerated() {
				t.Errorf("%s: the case %q fails on its own CRD", object.Name(), spec.Name)
			}
			continue
		}
		p := passing{spec: spec, stored: stored, values: map[string][]schema.Visit{}}
		var before any
		for _, sent := range []*manifest.Node{spec.Initial, spec.Updated} {
			value := root.Stored(schema.ValueOf(sent))
			if object, isObject := value.(map[string]any); isObject && object["metadata"] == nil {
				object["metadata"] = map[string]any{"name": "test"}
			}
			for _, visit := range slices.Concat(slices.Collect(root.Visits(value, before)), slices.Collect(root.Visits(value, withoutStatus(value)))) {
				p.note(root.FieldPath(visit.At).String(), visit)
			}
			before = value
		}
		all = append(all, p)
	}
	return all
}

// expects reports whether the case passes with this stored object. A written case has only its expectedFields.
func (p passing) expects(stored *manifest.Node) bool {
	if p.spec.IsGenerated() {
		return p.spec.ExpectedFields == nil || cases.HasFields(stored, p.spec.ExpectedFields)
	}
	return p.spec.Expected == nil || stored.Equal(p.stored)
}

// withoutStatus returns what the write of an object's status replaces.
func withoutStatus(object any) any { return schema.Without(object, manifest.PathOf("status")) }

func (p *passing) note(path string, visit schema.Visit) {
	p.values[path] = append(p.values[path], visit)
	for _, c := range visit.Schema.Constraints() {
		if c.Rule != nil && p.stored == nil && visit.Breaks(c) {
			p.broken = append(p.broken, c.Rule.Rule)
		}
	}
}

// notice says how a suite tells a mutant from its CRD.
type notice uint8

const (
	unnoticed notice = iota
	// byWording means that each case keeps its verdict, but a refusal no longer has the expected words.
	byWording
	byVerdict
	// notInstallable is for a mutant that a server would refuse.
	notInstallable
)

// run plays the cases that have the mutant's field, those about it first, until one gets another verdict.
func run(t *testing.T, d crd.Definition, version string, m mutant, mutated *schema.Schema, all []passing) (result notice) {
	t.Helper()
	path := m.field.Path().String()
	rank := func(p passing) int {
		return len(strings.TrimPrefix(path, p.spec.Path)) + len(strings.TrimPrefix(p.spec.Path, path))
	}
	all = slices.DeleteFunc(slices.Clone(all), func(p passing) bool { return p.values[path] == nil })
	slices.SortStableFunc(all, func(a, b passing) int { return rank(a) - rank(b) })
	for _, p := range all {
		if !p.mayNotice(m, mutated) {
			continue
		}
		switch refusal, stored := play(t, p.sliced(m, d, version), p.spec); {
		case refusal.Status != nil && strings.Contains(refusal.Message, "rule compile error"):
			return notInstallable
		case (stored == nil) != (p.stored == nil), stored != nil && !p.expects(stored):
			return byVerdict
		case refusal.Status != nil && !refusal.Says(p.spec.Expectation()):
			result = byWording
		}
	}
	return result
}

// firstPiece matches the limit in split('/', 2)[0]. The first piece is the same under any limit from 2 on.
var firstPiece = regexp.MustCompile(`(\.split\('[^']+'), [2-9](\)\[0\])`)

// isEquivalent reports whether it is proved that the mutant accepts the same objects as its CRD.
func isEquivalent(m mutant, original, mutated *apiserver.Validator) bool {
	path := m.field.Path()
	if m.keyword.Key == crd.XValidations {
		text := func(rules *manifest.Node) string {
			return firstPiece.ReplaceAllString(rules.Children[m.rule].Get("rule").Text(), "$1$2")
		}
		if text(m.keyword) == text(m.replacement) {
			return true
		}
	}
	implies := func(from, to *schema.Schema) bool {
		field := to.At(path)
		switch {
		case m.field.InBranch, m.keyword.Key == "default":
			return false
		case m.keyword.Key == crd.XValidations:
			prover := logic.NewProver(from, to)
			prover.Splits = 300
			return !prover.Can(field.Rules[m.rule], path, syntax.False|syntax.Fails, syntax.True)
		case m.keyword.Key == "required":
			return !slices.ContainsFunc(field.Required, func(name string) bool { return !from.At(path).Presence(name).HasKey() })
		}
		bound, _ := schema.Read(manifest.NewMap().Set(m.keyword.Key, field.Source.Get(m.keyword.Key).Clone()))
		return logic.Of(from.At(path), field).Meet(bound)
	}
	return implies(original.Schema, mutated.Schema) && implies(mutated.Schema, original.Schema)
}

// score counts mutants. One that is proved equivalent, or that no server would install, is not among the total.
type score struct {
	total, byVerdict, byWording, equivalent int
	// own is how many the project's own suites notice, and onlyOwn how many of those the written ones miss.
	own, onlyOwn int
	noticed      []mutant
	// seen keeps a field that several manifests or versions repeat from counting twice.
	seen map[string]bool
}

// add mutates one version of a CRD, which has some suites of its own.
func (s *score) add(t *testing.T, d crd.Definition, version string, own []*suite.Case) {
	t.Helper()
	mutants := slices.DeleteFunc(mutantsOf(d.Schema(version)), func(m mutant) bool {
		key := d.Name() + m.String()
		defer func() { s.seen[key] = true }()
		return s.seen[key] || crc32.ChecksumIEEE([]byte(key))%uint32(*every) != 0
	})
	if len(mutants) == 0 {
		return
	}
	// The mutants are made in place, so this reads a copy.
	original, err := apiserver.New(crd.Of(d.Clone()), version)
	if err != nil {
		t.Fatal(err)
	}
	written, err := suite.Generate(d, version, slices.Collect(sample.NewSearch(t.Context(), original, sample.Options{}).Cases()), nil)
	if err != nil {
		t.Fatal(err)
	}
	writtenCases, ownCases := passingCases(t, d.Object, original.Schema, written.Cases), passingCases(t, d.Object, original.Schema, own)
	for _, m := range mutants {
		undo := m.apply()
		s.judge(t, m, original, d, version, writtenCases, ownCases)
		undo()
	}
}

func (s *score) judge(t *testing.T, m mutant, original *apiserver.Validator, d crd.Definition, version string, written, own []passing) {
	t.Helper()
	mutated, err := apiserver.New(d, version)
	if err != nil {
		return // its pattern does not compile
	}
	if field := mutated.Schema.At(m.field.Path()); field != nil && field.Default != nil && !field.Accepts(*field.Default) {
		return
	}
	result := run(t, d, version, m, mutated.Schema, written)
	if result == notInstallable {
		return
	}
	isNoticedByOwn := run(t, d, version, m, mutated.Schema, own) != unnoticed
	if result != byVerdict && isEquivalent(m, original, mutated) {
		s.equivalent++
		return
	}
	s.total++
	if isNoticedByOwn {
		s.own++
	}
	if result != unnoticed {
		s.noticed = append(s.noticed, m)
	}
	switch {
	case result == byVerdict:
		s.byVerdict++
	case result == byWording:
		s.byWording++
		t.Logf("noticed only by its words: %s", m)
	case isNoticedByOwn:
		s.onlyOwn++
		t.Errorf("only the project's own suites notice %s", m)
	default:
		t.Logf("unnoticed: %s", m)
	}
}

func (s *score) percent() float64 { return 100 * float64(s.byVerdict+s.byWording) / float64(s.total) }

func TestWrittenSuitesNoticeEachMutantOfSomeCommonRules(t *testing.T) {
	objects, err := manifest.Parse("crd.yaml", []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ponds.example.com},
spec: {group: example.com, names: {kind: Pond, plural: ponds}, scope: Cluster, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {
  type: object, properties: {spec: {type: object,
    properties: {spring: {type: string, maxLength: 3}, pump: {type: string, enum: [a, b]}, depth: {type: integer, default: 2, minimum: 1},
      fish: {type: array, maxItems: 5, items: {type: object, required: [age], properties: {age: {type: integer}, name: {type: string, pattern: '^[a-z]+$'}}}}},
    x-kubernetes-validations: [
      {message: a, rule: "(has(self.spring) && !has(self.pump)) || (!has(self.spring) && has(self.pump))"},
      {message: b, rule: "!has(self.fish) || self.fish.size() <= self.depth"},
      {message: c, rule: "!has(self.fish) || self.fish.all(f, f.age > 3 ? has(f.name) : true)"},
      {message: d, rule: "self.depth >= oldSelf.depth"}]}}}}}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	s := &score{seen: map[string]bool{}}
	s.add(t, crd.Of(objects[0]), "v1", nil)
	// A fish without an age is still refused, by a rule that reads it.
	if s.total < 30 || s.percent() < 100 || s.byWording > 1 {
		t.Errorf("%d of %d mutants change a verdict", s.byVerdict, s.total)
	}
}

// Each of these takes more than a create and one update of a value that steering finds.
func TestWrittenSuitesNoticeTheMutantsOfRulesThatAreHardToReach(t *testing.T) {
	const names = `{type: array, maxItems: 3, items: {type: string, maxLength: 9}}`
	for name, c := range map[string]struct{ schema, mutant string }{
		"a rule on the stored status": {
			`x-kubernetes-validations: [{message: a, rule: "!has(self.spec) || has(self.status) && 'ready' in self.status.marks"}],
			properties: {spec: {type: object}, status: {type: object, required: [marks], properties: {marks: ` + names + `}}}`,
			"'ready→x'",
		},
		"an update that leaves the spec alone": {
			`x-kubernetes-validations: [{message: a, rule: "self.spec == oldSelf.spec || !has(self.spec.name) || !has(self.status) || self.spec.name in self.status.names"}],
			required: [spec], properties: {spec: {type: object, properties: {name: {type: string, maxLength: 9}}}, status: {type: object, required: [names], properties: {names: ` + names + `}}}`,
			"oldSelf.spec →&&",
		},
		"a field that only an update can set": {
			`properties: {spec: {type: object, x-kubernetes-validations: [{message: a, optionalOldSelf: true, rule: "oldSelf.hasValue() || !has(self.revision)"}],
			properties: {revision: {type: integer, x-kubernetes-validations: [{message: b, rule: self >= oldSelf}]}}}}`,
			"self →<= oldSelf",
		},
		"a text that is split twice": {
			`properties: {spec: {type: string, maxLength: 99, x-kubernetes-validations: [{message: a,
			rule: "size(self.split('/')[0].split('.')) == 1 ? self.split('/')[0].split(':')[0] == 'localhost' : true"}]}}`,
			"split(':→x')",
		},
		"an object that two rules refuse": {
			`properties: {spec: {type: string, maxLength: 99, x-kubernetes-validations: [{message: few, rule: "self.split('.').size() <= 4"},
			{message: words, rule: "self.split('.', 4).all(f, f.matches('^[a-z]+$'))"}]}}`,
			"split('.', →5)",
		},
		"the last term of a sum": {
			`properties: {spec: {type: array, maxItems: 4, items: {type: object, properties: {names: {type: array, maxItems: 9, items: {type: string}}}},
			x-kubernetes-validations: [{message: a, rule: "` + sumOfSizes(4) + ` <= 18"}]}}`,
			"(has(self[→(2)].names) ? self[3]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := manifest.Parse("crd.yaml", []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ponds.example.com},
spec: {group: example.com, names: {kind: Pond, plural: ponds}, scope: Cluster, versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
schema: {openAPIV3Schema: {type: object, `+strings.ReplaceAll(c.schema, "\t", " ")+`}}}]}}`))
			if err != nil {
				t.Fatal(err)
			}
			s := &score{seen: map[string]bool{}}
			s.add(t, crd.Of(objects[0]), "v1", nil)
			if !slices.ContainsFunc(s.noticed, func(m mutant) bool { return strings.Contains(m.change, c.mutant) }) {
				t.Errorf("no case notices %s", c.mutant)
			}
		})
	}
}

// sumOfSizes counts the names in a list's first items.
func sumOfSizes(items int) string {
	var terms []string
	for at := range items {
		terms = append(terms, fmt.Sprintf("(self.size() > %[1]d ? (has(self[%[1]d].names) ? self[%[1]d].names.size() : 0) : 0)", at))
	}
	return strings.Join(terms, " + ")
}
