package lint_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/fix"
	"github.com/crdpatch/crdpatch/internal/lint"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var seeds = flag.Uint64("seeds", 1, "rounds of planted bugs and random schemas for the test of fixes")

// kilns returns a CRD. Its names, its first version and the CRD itself get the entries that follow.
func kilns(spec, inNames, inVersion, atTop string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: kilns.example.com},
spec: {group: example.com, scope: Cluster, names: {kind: Kiln, plural: kilns, %s}, versions: [
{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}, %s}]}, %s}`, inNames, spec, inVersion, atTop)
}

// faultyCRDs has the planted bugs, random schemas, and the bugs that lie outside a schema.
func faultyCRDs(seed uint64, g *schematest.Generator) (crds []string) {
	for _, spec := range lint.PlantedSpecs(rand.New(rand.NewPCG(seed, 3))) {
		crds = append(crds, kilns(spec, "", "", ""))
	}
	for range 8 {
		crds = append(crds, string(schematest.CRD("example.com", g.Spec()).Root.JSON()))
	}
	const plain, later = "{type: object, properties: {replicas: {type: integer}, name: {type: string}}}", "{type: object, properties: {burners: {type: integer, default: 1, maximum: 3}}}"
	scale := func(path string) string {
		return "subresources: {scale: {specReplicasPath: " + path + ", statusReplicasPath: .status.replicas}}"
	}
	return append(crds,
		kilns(plain, "shortNames: [kilns], categories: []", "subresources: {status: {}}", "status: {acceptedNames: {kind: '', plural: ''}}"),
		kilns(plain, "", "additionalPrinterColumns: [{name: A, type: integer, jsonPath: .spec.nam}, {name: B, type: integer, jsonPath: .spec.name}]", ""),
		kilns(plain, "", scale(".spec.replica"), ""), kilns(plain, "", scale(".spec.name"), ""),
		kilns(plain, "", "}, {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {spec: "+later+"}}}", ""),
	)
}

// Upstream's validators judge creates and updates before and after each fix that check offers. Each difference
// must be one that a sentence of the fix's changes announces, and each such sentence must come true somewhere.
func TestASafeFixChangesNothingAndAnyOtherOnlyWhatItSays(t *testing.T) {
	rules, kept := map[string]int{}, map[*promise]int{}
	for seed := range *seeds {
		g := schematest.New(seed)
		for _, text := range schematest.Some(faultyCRDs(seed, g)) {
			r, err := pipeline.Check(t.Context(), pipeline.Options{NoConfig: true, Inputs: []string{"-"}, Stdin: strings.NewReader(text)})
			objects, parseErr := manifest.Parse("crd.yaml", []byte(text))
			if err != nil || parseErr != nil {
				t.Fatal(err, parseErr, text)
			}
			for _, f := range r.Findings {
				for _, offered := range f.Fixes {
					rules[f.Rule]++
					holdToItsWord(t, g, crd.Of(objects[0]), f, offered, kept)
				}
			}
		}
	}
	t.Log("fixes tried:", rules)
	if testing.Short() {
		return
	}
	for _, rule := range strings.Fields(`ambiguous-scalar cel-bypass cel-cost cel-dead cel-error dead-keyword dead-path empty-status lax-duration
		loose-anchor name-clash omitted-zero pruned-metadata status-undeclared untyped-object version-prunes`) {
		if rules[rule] == 0 {
			t.Errorf("no fix for %s was tried", rule)
		}
	}
	for _, p := range promises {
		if p.allows != nil && kept[p] == 0 {
			t.Errorf("no write bore out: %s", p.sentence)
		}
	}
}

func holdToItsWord(t *testing.T, g *schematest.Generator, d crd.Definition, f report.Finding, offered report.Fix, kept map[*promise]int) {
	t.Helper()
	fixed, err := fix.Applied(d, offered.Edits)
	if err != nil {
		t.Fatalf("%s: %v", offered.Title, err)
	}
	made, unknown := promisesIn(offered.Changes)
	if offered.Safe == (offered.Changes != "") || unknown != "" {
		t.Errorf("%s is safe: %v, and no promise reads %q of %q", offered.Title, offered.Safe, unknown, offered.Changes)
	}
	path, _ := manifest.ParsePath(cmp.Or(f.Path, "."))
	for _, version := range d.Served() {
		old, next := serverOf(t, d, version), serverOf(t, fixed, version)
		for _, sent := range writesFor(t, g, f, path, old.Validator, next.Validator) {
			c := change{write: sent, path: path, schema: old.Schema}
			var isPossible bool
			if c.before, c.after, isPossible = outcomes(old, next, sent); !isPossible || c.effect() == "" {
				continue
			}
			at := slices.IndexFunc(made, func(m madePromise) bool { return m.allows != nil && m.allows(c, m.words) })
			if at < 0 {
				t.Errorf("%s at %s: after %q (%s), this is %s: %.900s\nover %.900s\n%v\n%v\n%s", f.Rule, f.Path, offered.Title, offered.Changes, c.effect(),
					schema.Spell(sent.object), schema.Spell(sent.stored), c.before.refusals, c.after.refusals, d.Schema(version).JSON())
				return
			}
			kept[made[at].promise]++
		}
	}
}

// server is one served version of a CRD, with the schema of its storage version.
type server struct {
	*apiserver.Validator
	storage *schema.Schema
}

func serverOf(t *testing.T, d crd.Definition, version string) server {
	t.Helper()
	v, err := apiserver.New(d, version)
	storage, storageErr := schema.OfVersion(d, d.Storage())
	if err != nil || storageErr != nil {
		t.Fatal(err, storageErr)
	}
	return server{v, storage}
}

// outcomes judges a write on both servers. An update is possible only of an object that both take.
func outcomes(old, next server, sent write) (before, after outcome, isPossible bool) {
	var both [2]outcome
	for at, s := range []server{old, next} {
		stored, refusals := s.Write(sent.object)
		if sent.stored != nil {
			if stored, refusals = s.Write(sent.stored); len(refusals) > 0 {
				return before, after, false
			}
			stored, refusals, _ = s.Rewrite(stored, sent.object)
		}
		both[at] = outcome{s.storage.Pruned(stored), refusals}
	}
	return both[0], both[1], true
}

// writesFor has random objects of both CRDs, the cases at the edges of their constraints, and odd values in the finding's field.
func writesFor(t *testing.T, g *schematest.Generator, f report.Finding, path manifest.Path, sides ...*apiserver.Validator) (writes []write) {
	t.Helper()
	var objects []map[string]any
	for _, text := range append(slices.Clone(f.Steps), f.Witness) {
		if node, err := manifest.ParseNode("a proof", text); err == nil && text != nil {
			objects = append(objects, schema.ValueOf(node).(map[string]any))
		}
	}
	odd, _ := manifest.ParseNode("", []byte(`[null, -1, 9, a, 2d, 999999h, ax, {}, {a: x}, {name: 1}, {name: a}, {replica: -1, replicas: -1}]`))
	for _, v := range sides {
		if v.Schema.Fields["spec"] != nil {
			objects = append(objects, g.Objects(v, 6)...)
		}
		isApart := func(field manifest.Path) bool { return !field.Covers(path) && !path.Covers(field) }
		search := sample.NewSearch(t.Context(), v, sample.Options{Skip: isApart, MaxCaseBytes: 1 << 16})
		for c := range search.Cases() {
			writes = append(writes, write{c.Stored, c.Object})
		}
		// The field itself may be impossible, so its values go into an object that has the one above it.
		for _, field := range []manifest.Path{path, manifest.PathOf("spec"), manifest.PathOf("status")} {
			if len(field) == 0 || !field.Last().IsName() {
				continue
			}
			above := cmp.Or(search.Find(sample.Goal{Path: field.Parent()}), &sample.Case{})
			for _, value := range odd.Items() {
				if above.Object != nil {
					objects = append(objects, schema.With(above.Object, above.At.Field(field.Last().Name), schema.ValueOf(value)).(map[string]any))
				}
			}
		}
	}
	for at, object := range objects {
		writes = append(writes, write{nil, object}, write{object, object}, write{objects[max(at-1, 0)], object})
	}
	for at, sent := range writes {
		named := func(object map[string]any) map[string]any {
			return schema.With(object, manifest.PathOf("metadata"), map[string]any{"name": "a"}).(map[string]any)
		}
		if writes[at].object = named(sent.object); sent.stored != nil {
			writes[at].stored = named(sent.stored)
		}
	}
	return writes
}
