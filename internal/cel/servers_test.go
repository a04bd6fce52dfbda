//go:build integration

package cel

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/cost"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var serverList = flag.String("servers", "1.25", "the real servers to compare with")

type server struct {
	*servers.Server
	client dynamic.Interface
}

func start(t *testing.T, minor string) server {
	t.Helper()
	running := servertest.Start(t, minor) // the CRD that it installs stays
	config := rest.CopyConfig(running.Config)
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	return server{running, dynamic.NewForConfigOrDie(config)}
}

// create returns the causes of a refusal as invalid. Any other refusal is an error.
func (s server) create(ctx context.Context, resource schema.GroupVersionResource, body string, dryRun ...string) ([]metav1.StatusCause, error) {
	var item unstructured.Unstructured
	if err := item.UnmarshalJSON([]byte(body)); err != nil {
		return nil, err
	}
	_, err := s.client.Resource(resource).Create(ctx, &item, metav1.CreateOptions{DryRun: dryRun})
	var status *apierrors.StatusError
	if errors.As(err, &status) && apierrors.IsInvalid(err) {
		return status.ErrStatus.Details.Causes, nil
	}
	return nil, err
}

func (s server) createCRD(t *testing.T, root *manifest.Node, dryRun ...string) []metav1.StatusCause {
	t.Helper()
	crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	causes, err := s.create(t.Context(), crds, fmt.Sprintf(`{"apiVersion": %q, "kind": "CustomResourceDefinition",
		"metadata": {"name": "things.example.com"}, "spec": {"group": "example.com", "scope": "Cluster",
		"names": {"kind": "Thing", "plural": "things"},
		"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": %s}}]}}`, manifest.CRDV1, root.JSON()), dryRun...)
	if err != nil {
		t.Fatal(err)
	}
	return causes
}

// tryThing waits for the CRD to be served, and returns why the server refuses an object with these fields.
func (s server) tryThing(t *testing.T, fields *manifest.Node) []metav1.StatusCause {
	t.Helper()
	things := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "things"}
	body := fmt.Sprintf(`{"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "a"}, "spec": %s}`, fields.JSON())
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		causes, err := s.create(t.Context(), things, body, metav1.DryRunAll)
		if err == nil {
			return causes
		}
		if !apierrors.IsNotFound(err) || time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

var sampleField = regexp.MustCompile(`\br(\d+)\b`)

// bySample sorts messages by the property, r0 or r1 and so on, that they are about.
func bySample(causes []metav1.StatusCause) map[int]string {
	messages := map[int]string{}
	for _, cause := range causes {
		if match := sampleField.FindStringSubmatch(cause.Field); match != nil && !strings.Contains(cause.Message, "contributed to") {
			at, _ := strconv.Atoi(match[1])
			messages[at] += cause.Message
		}
	}
	return messages
}

// readBy cuts the schema down to the fields that the rule might name, to spare the server.
func readBy(self *manifest.Node, rule string) *manifest.Node {
	schema := withRule(self, rule)
	words := regexp.MustCompile(`[a-z]+`).FindAllString(rule, -1)
	schema.Get("properties").DeleteFunc(func(property *manifest.Node) bool {
		first, _, _ := strings.Cut(property.Key, "-")
		return property.Key != "s" && !slices.Contains(words, first)
	})
	return schema
}

func TestRealServersAgree(t *testing.T) {
	engine := New()
	for minor := range strings.SplitSeq(*serverList, ",") {
		t.Run(minor, func(t *testing.T) {
			s := start(t, minor)
			t.Run("on what compiles and what it costs", func(t *testing.T) { compareCosts(t, engine, s) })
			t.Run("on whole schemas", func(t *testing.T) { compareSchemas(t, engine, s) })
			t.Run("on the objects that a lowered rule refuses", func(t *testing.T) { compareVerdicts(t, engine, s) })
		})
	}
}

// mayDifferOn is for regular expressions, whose syntax is that of the Go release that built the server.
func (s server) mayDifferOn(u compile.Use) bool {
	isPattern := u.Feature == compat.ShortNamedGroup || u.Feature == compat.UnicodeClassAlias
	return isPattern && s.Source == servers.SourceGoModule || compile.ReleasesWhere(u.Feature, compat.Varies).Has(s.Minor)
}

// compareCosts reads the server's estimate from its refusal. Each rule is repeated just often
// enough to pass the limit, since a server prints a small excess to six places.
func compareCosts(t *testing.T, engine *Engine, s server) {
	model := cost.Pricings()[slices.IndexFunc(cost.Pricings(), func(p cost.Pricing) bool { return p.Version == s.Minor })].Model
	self, all, properties := selfSchema(t), samples(t), manifest.NewMap()
	wants := make([]string, len(all))
	for at, sample := range all {
		schema, repeats := readBy(self, sample.rule), uint64(1)
		x := scopeOf(engine, schema).Compile(compile.Source{Text: sample.rule})
		if slices.ContainsFunc(x.Uses, s.mayDifferOn) {
			continue
		}
		if (reading{Expression: x, on: compile.Release(s.Minor)}).accepting() == 0 {
			wants[at] = "Invalid value"
		} else if once := cost.EstimateOf(x, model).Cost; once > 0 {
			repeats += cost.ExpressionLimit / once
			switch factor := float64(once*repeats) / float64(cost.ExpressionLimit); {
			case factor > 100:
				wants[at] = "factor of more than 100x"
			case factor < 1.5:
				wants[at] = fmt.Sprintf("factor of %fx", factor)
			default:
				wants[at] = fmt.Sprintf("factor of %.1fx", factor)
			}
		}
		list := manifest.NewMap().Set("type", manifest.NewString("array")).Set("maxItems", manifest.NewInt(int64(repeats)))
		properties.Set(fmt.Sprint("r", at), list.Set("items", schema))
	}
	got := bySample(s.createCRD(t, object(properties), metav1.DryRunAll))
	for at, want := range wants {
		if !strings.Contains(got[at], want) || want == "" && got[at] != "" {
			t.Errorf("%s\nexpected: %s\n  server: %s", all[at].rule, want, got[at])
		}
	}
}

func compareSchemas(t *testing.T, engine *Engine, s server) {
	for _, c := range schemaCases(t) {
		causes := s.createCRD(t, c.schema, metav1.DryRunAll)
		if expected := outcomes(engine.Check(c.schema, compat.Target{}))[s.Minor]; (expected == compat.Rejected) != (len(causes) > 0) {
			t.Errorf("%s: expected %s, and the server says %v", c.name, expected, causes)
		}
		if report.Failed(lowerFor(engine, c.schema, compat.Only(s.Minor))) {
			continue
		}
		if causes := s.createCRD(t, c.schema, metav1.DryRunAll); len(causes) > 0 {
			t.Errorf("%s: once lowered, the server says %v", c.name, causes)
		}
	}
}

// installed is a rule on a server, in a property of its own.
type installed struct {
	original *compile.Expression
	// misjudged is set for a rule that is installed as it is, to show that it cannot stay.
	misjudged, shown bool
	// partial is set where lowering said that it kept only part of the rule.
	partial bool
	breaker *manifest.Node
}

func compareVerdicts(t *testing.T, engine *Engine, s server) {
	self, properties, rules := selfSchema(t), manifest.NewMap(), map[int]*installed{}
	for _, sample := range samples(t) {
		add := func(schema *manifest.Node, rule installed) {
			properties.Set(fmt.Sprint("r", len(rules)), schema)
			rule.original = scopeOf(engine, self).Compile(compile.Source{Text: sample.rule})
			rules[len(rules)] = &rule
		}
		schema := readBy(self, sample.rule)
		if outcomes(engine.Check(below(schema), compat.Target{}))[s.Minor] == compat.Misjudged {
			add(schema.Clone(), installed{misjudged: true})
		}
		if findings := lowerFor(engine, below(schema), compat.Only(s.Minor)); !report.Failed(findings) && firstRule(schema) != "dropped" {
			add(schema, installed{partial: slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Impact == report.Validation })})
		}
	}
	if causes := s.createCRD(t, object(manifest.NewMap().Set("spec", object(properties)))); len(causes) > 0 {
		t.Fatal(causes)
	}
	// fill gives a property the part of a value that its schema declares.
	fill := func(fields *manifest.Node, at int, value *manifest.Node) *manifest.Node {
		name, part := fmt.Sprint("r", at), value.Clone()
		part.DeleteFunc(func(field *manifest.Node) bool { return properties.Get(name, "properties", field.Key) == nil })
		return fields.Set(name, part)
	}
	for _, value := range values(t, self, 40) {
		fields := manifest.NewMap()
		for at := range rules {
			fill(fields, at, value)
		}
		refusals := bySample(s.tryThing(t, fields))
		for at, rule := range rules {
			good := verdict(rule.original, value) == "true"
			if !good && rule.partial {
				continue
			} else if !good {
				rule.breaker = value
			}
			if good == (refusals[at] == "") || rule.shown {
				continue
			}
			rule.shown = true
			if !rule.misjudged {
				t.Errorf("%s is %t on %s, and the server says %q", rule.original.Text, good, fields.Get(fmt.Sprint("r", at)).JSON(), refusals[at])
			}
		}
	}
	for at, rule := range rules {
		switch {
		case rule.misjudged && !rule.shown:
			t.Errorf("%s: the server judged it rightly", rule.original.Text)
		case !rule.misjudged && rule.breaker != nil && len(s.tryThing(t, fill(manifest.NewMap(), at, rule.breaker))) == 0:
			t.Errorf("%s: the server takes an object that breaks only this rule", rule.original.Text)
		}
	}
}
