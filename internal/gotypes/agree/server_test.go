//go:build integration

package agree_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func TestTheCompiledClientOnARealServerAgreesWithCheckOnRandomTypes(t *testing.T) {
	compareWithRealClient(t, 1, 30)
}

// cluster is a real server with the CRD of random types, and the compiled client of those.
type cluster struct {
	*testing.T
	server     *servers.Server
	client     gotypes.Client
	crd        crd.Definition
	collection string
	count      int
}

func (c *cluster) send(method, path string, object any) (map[string]any, bool) {
	reply, ok := servertest.Send(c, c.server, method, c.collection+path, schema.Spell(object))
	value, _ := schema.ValueOf(reply).(map[string]any)
	return value, ok
}

// trip returns the rule that an object shows a fault of, or "". It judges meaning by what the client reads afterwards.
func (c *cluster) trip(object map[string]any) (rule string, isStored bool) {
	c.count++
	name := fmt.Sprint("k", c.count)
	object["metadata"] = map[string]any{"name": name}
	stored, ok := c.send(http.MethodPost, "", object)
	if !ok {
		return "", false
	}
	sent, err := c.client.Rewrite(stored)
	if err != nil {
		return "go-undecodable", true
	}
	after, ok := c.send(http.MethodPut, "/"+name, sent)
	if !ok {
		return "go-rewrite", true
	}
	again, err := c.client.Rewrite(after)
	if err != nil || !reflect.DeepEqual(withoutEmpty(sent["spec"]), withoutEmpty(again["spec"])) {
		return "go-rewrite", true
	}
	return "", true
}

// withoutEmpty takes a nil list for an empty one, as Go code does.
func withoutEmpty(value any) any {
	if list, ok := value.([]any); ok && len(list) == 0 {
		return nil
	}
	object, ok := value.(map[string]any)
	if !ok {
		return value
	}
	rest := map[string]any{}
	for name, inner := range object {
		if inner := withoutEmpty(inner); inner != nil {
			rest[name] = inner
		}
	}
	if len(rest) == 0 {
		return nil
	}
	return rest
}

func objectOf(t *testing.T, text string) map[string]any {
	t.Helper()
	node, err := manifest.ParseNode("", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return schema.ValueOf(node).(map[string]any)
}

var holderName = regexp.MustCompile(`spec\.(f\d+)`)

// randomProject has one kind, with a random holder in each field of its spec.
type randomProject struct {
	*testing.T
	dir     string
	holders map[string]holder
}

func newRandomProject(t *testing.T, seed uint64, count int, kindName, outputs string) randomProject {
	random, holders := rand.New(rand.NewPCG(seed, 0)), map[string]holder{}
	var source, fields string
	for number := range count {
		h := newHolder(random, number)
		holders[strings.ToLower(h.name)], source = h, source+h.source
		fields += fmt.Sprintf("%s *%[1]s ~json:\"%s,omitempty\"~\n", h.name, strings.ToLower(h.name))
	}
	return randomProject{t, newProject(t, map[string]string{
		"api/v1/types.go": header + declarations(source) + kind(fmt.Sprint(kindName, seed), fields, ""),
		"crdpatch.yaml":   "inputs: [./api/...]\ntarget: 1.34\noutputs:\n  plain: {path: a}\n  " + outputs + "\n",
	}), holders}
}

// build compiles a client of the types as they are now.
func (p randomProject) build() (*pipeline.Result, gotypes.Client) {
	built, err := pipeline.Build(p.Context(), pipeline.Options{Dir: p.dir})
	if err != nil || report.Failed(built.Findings) {
		p.Fatal(err, built)
	}
	goType := built.GoType("plain", crd.Of(built.Outputs[0].Variants[0].Objects[0]), "v1")
	program, err := gotypes.StartProgram(p.Context(), []*gotypes.Type{goType})
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() { program.Close() })
	return built, program.Client(goType)
}

func (p randomProject) install(objects []*manifest.Object, client gotypes.Client) *cluster {
	d := crd.Of(objects[0])
	c := &cluster{T: p.T, server: servertest.Shared(p.T, "1.34"), client: client, crd: d, collection: "/apis/" + d.Group() + "/v1/namespaces/default/" + d.Plural()}
	servertest.Install(p.T, c.server, d.Object, c.collection)
	return c
}

func (c *cluster) object(name, value string) map[string]any {
	return objectOf(c.T, fmt.Sprintf(`{"apiVersion": "%s/v1", "kind": %q, "metadata": {"name": "a"}, "spec": {%q: %s}}`, c.crd.Group(), c.crd.ResourceKind(), name, value))
}

func compareWithRealClient(t *testing.T, seed uint64, count int) {
	p := newRandomProject(t, seed, count, "Kiln", "guarded: {path: b, patches: [{decodable: .}, {renameGroup: {example.com: example.org}}]}")
	dir, holders := p.dir, p.holders
	built, client := p.build()
	before, after := p.install(built.Outputs[0].Variants[0].Objects, client), p.install(built.Outputs[1].Variants[0].Objects, client)
	// The patch warns of what stays undecodable, and notes what it refuses though Go would decode it.
	remains, narrows := map[string]bool{}, map[string]bool{}
	for _, f := range built.Outputs[1].Variants[0].Findings {
		if name := holderName.FindStringSubmatch(f.Path); name != nil && f.Severity == report.SeverityWarning {
			remains[name[1]] = true
		} else if name != nil && f.Rule == "patch" {
			narrows[name[1]] = true
		}
	}

	type fault struct{ holder, rule string }
	met, tried := map[fault]string{}, 0
	for name, h := range holders {
		for _, value := range h.values {
			rule, isStored := before.trip(before.object(name, value))
			if rule != "" {
				met[fault{name, rule}] = value
			}
			if isStored {
				tried++
				guardedObject, isTaken := after.send(http.MethodPost, "?dryRun=All", after.object(name, value))
				_, err := after.client.Rewrite(guardedObject)
				if isTaken && err != nil && !remains[name] || !isTaken && rule != "go-undecodable" && !narrows[name] {
					t.Errorf("with the decodable patch, %s is taken: %v\n%s", value, isTaken, h.source)
				}
			}
		}
		for _, value := range h.declared {
			if _, isStored := before.trip(before.object(name, value)); !isStored {
				met[fault{name, "go-unstorable"}] = value
			}
		}
	}

	found, warnings := map[fault]bool{}, check(t, crdpatch.Options{Dir: dir, Only: []string{"plain"}})
	for _, f := range warnings {
		first := string(append(f.Steps, f.Witness)[0])
		rule, isStored := before.trip(objectOf(t, first))
		if !isStored {
			rule = "go-unstorable"
		}
		if rule != f.Rule {
			t.Errorf("the client gives %q for %s: %s\n%s", rule, f.Message, first, holders[holderName.FindStringSubmatch(f.Path + f.Message)[1]].source)
		}
		// A finding has the objects of its first field, and lists the others.
		for at, name := range holderName.FindAllStringSubmatch(cmp.Or(holderName.FindString(f.Path), f.Message+" "+f.Detail), -1) {
			found[fault{name[1], f.Rule}] = true
			if at > 0 && met[fault{name[1], f.Rule}] == "" {
				t.Errorf("the client meets no %s in\n%s", f.Rule, holders[name[1]].source)
			}
		}
	}
	missed := 0
	for each, value := range met {
		if !found[each] {
			missed++
			t.Logf("check misses %s for %s in\n%s", each.rule, value, holders[each.holder].source)
		}
	}
	t.Logf("%d types, %d stored objects, %d warnings; check finds %d of the client's %d faults; the patch leaves %d types", count, tried, len(warnings), len(met)-missed, len(met), len(remains))
	if 100*missed > 5*len(met) || len(met) < count/3 {
		t.Error("that is too few")
	}
}
