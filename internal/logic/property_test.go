package logic_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/schema"
)

var seeds = flag.Uint64("seeds", 20, "random schemas for each property test")

func validatorOf(t *testing.T, spec schematest.Schema) *apiserver.Validator {
	t.Helper()
	v, err := apiserver.New(crd.Of(schematest.CRD("example.com", spec)), schematest.Version)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// The generator knows nothing of the proofs, and upstream's validators judge its objects.
func TestNoAcceptedObjectContradictsAProof(t *testing.T) {
	var keywordProofs, ruleProofs int
	for seed := range *seeds {
		g := schematest.New(seed)
		spec := g.Spec()
		old := validatorOf(t, spec)
		values := map[*schema.Schema][]any{}
		for _, object := range g.Objects(old, 30) {
			for visit := range old.Schema.Visits(old.Schema.Stored(object), nil) {
				values[visit.Schema] = append(values[visit.Schema], visit.Value)
			}
		}
		prover := logic.NewProver(old.Schema, old.Schema)
		for path, field := range old.Schema.Paths() {
			held := slices.DeleteFunc(slices.Clone(values[field]), func(value any) bool { return value == nil })
			if len(held) > 0 && (prover.WhyEmpty(field) != "" || !prover.CanHold(path, nil)) {
				t.Errorf("seed %d: %s is proved empty, and holds %v", seed, path, held[0])
			}
		}
		for range 6 {
			next := validatorOf(t, g.Edit(spec))
			prover := logic.NewProver(old.Schema, next.Schema)
			fields := map[string]*schema.Schema{}
			for path, field := range old.Schema.Paths() {
				fields[path.String()] = field
			}
			for path, edited := range next.Schema.Paths() {
				field := fields[path.String()]
				// A default or a pruned field changes the values themselves, which diff judges apart.
				if field == nil || field.Source.Equal(edited.Source) || slices.ContainsFunc(values[field], func(value any) bool {
					return schema.Spell(edited.Stored(value)) != schema.Spell(value)
				}) {
					continue
				}
				if logic.Of(field, edited).Meet(edited) {
					keywordProofs++
					if at := slices.IndexFunc(values[field], func(value any) bool { return !edited.Matches(value) }); at >= 0 {
						t.Errorf("seed %d: %s is proved to meet %s, and %v does not", seed, field.Source.JSON(), edited.Source.JSON(), values[field][at])
					}
				}
				for _, rule := range edited.Rules {
					if logic.Retyped(field, edited) || prover.Can(rule, path, syntax.False|syntax.Fails, syntax.True) {
						continue
					}
					ruleProofs++
					for _, value := range values[field] {
						if slices.ContainsFunc(edited.Constraints(), func(c *schema.Constraint) bool { return c.Rule == rule && schema.Visit{Value: value}.Breaks(c) }) {
							t.Errorf("seed %d: %s is proved on %s, and refuses %v", seed, rule.Rule, field.Source.JSON(), value)
						}
					}
				}
			}
		}
	}
	t.Logf("%d proofs about keywords, %d about rules", keywordProofs, ruleProofs)
	if keywordProofs < int(*seeds) || ruleProofs < int(*seeds)/6 {
		t.Error("too few proofs to tell")
	}
}

// Bounds with a fraction are where the server's arithmetic differs from a reader's.
func TestProofsAboutNumbersAgreeWithTheValidators(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	half := func() float64 { return float64(random.IntN(9)-4) / 2 }
	bounds := func() string {
		return fmt.Sprintf("minimum: %v, exclusiveMinimum: %v, maximum: %v, exclusiveMaximum: %v", half()-1, random.IntN(2) == 0, half()+1, random.IntN(2) == 0)
	}
	for range *seeds * 10 {
		field := read(t, parse(t, "{type: number, "+bounds()+"}"))
		goal := read(t, parse(t, fmt.Sprintf("{type: number, %s}", bounds())))
		ruled := read(t, parse(t, fmt.Sprintf("{type: number, x-kubernetes-validations: [{rule: 'self %s %.1f'}]}", []string{"<", "<=", ">", ">="}[random.IntN(4)], half())))
		var held []any
		for quarter := -16; quarter <= 16; quarter++ {
			if value := schema.NumberOf(float64(quarter) / 4); field.Matches(value) {
				held = append(held, value)
			}
		}
		prover := logic.NewProver(field, ruled)
		if why := prover.WhyEmpty(field); (why != "") != (len(held) == 0) {
			t.Errorf("%s holds %v, and WhyEmpty gives %q", field.Source.JSON(), held, why)
		}
		if logic.Of(field, field).Meet(goal) && slices.ContainsFunc(held, func(value any) bool { return !goal.Matches(value) }) {
			t.Errorf("%s is proved to meet %s", field.Source.JSON(), goal.Source.JSON())
		}
		if !prover.Can(ruled.Rules[0], nil, syntax.False, 0) && slices.ContainsFunc(held, func(value any) bool { return !ruled.Accepts(value) }) {
			t.Errorf("%s is proved on %s", ruled.Rules[0].Rule, field.Source.JSON())
		}
	}
}
