//go:build integration

package upgrade_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/upgrade"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestARealServerBearsOutTheVerdicts(t *testing.T) {
	if seen := tryRandomUpgrades(t, "1.34", 8); len(seen) < 3 {
		t.Errorf("the objects had only the verdicts %v", seen)
	}
}

// tally counts the verdicts that a server bore out. Silence counts as "".
type tally map[upgrade.Verdict]int

func tryRandomUpgrades(t *testing.T, release string, seeds int) tally {
	server := servertest.Shared(t, release)
	seen := sideBySide(t, seeds, func(t *testing.T, seed int, seen tally) {
		old, next, objects := randomUpgrade(uint64(seed))
		for _, d := range []crd.Definition{old, next} {
			// The schemas are drawn for the newest release, and a note may spoil a default.
			if _, ok := servertest.Send(t, server, http.MethodPost, "/apis/"+manifest.CRDV1+"/customresourcedefinitions?dryRun=All", string(d.Root.JSON())); !ok {
				return
			}
		}
		bearOut(t, server, old, next, objects, seen)
	})
	t.Logf("%s bore out %v", server.Version, seen)
	return seen
}

// sideBySide runs numbered subtests, many at once: each spends most of its time waiting for the server to act on a CRD.
func sideBySide(t *testing.T, count int, test func(t *testing.T, number int, seen tally)) tally {
	var group errgroup.Group
	group.SetLimit(8)
	tallies := make([]tally, count)
	for number := range count {
		tallies[number] = tally{}
		group.Go(func() error {
			t.Run(fmt.Sprint(number), func(t *testing.T) { test(t, number, tallies[number]) })
			return nil
		})
	}
	_ = group.Wait()
	total := tally{}
	for _, seen := range tallies {
		for verdict, count := range seen {
			total[verdict] += count
		}
	}
	return total
}

// randomUpgrade draws a spec and a status, a few edits of each, and objects. Each object schema has a note, which is free to edit.
func randomUpgrade(seed uint64) (old, next crd.Definition, objects []map[string]any) {
	g := schematest.New(seed)
	group := fmt.Sprintf("seed%d.example.com", seed)
	define := func(spec, status schematest.Schema) crd.Definition {
		d := crd.Of(schematest.CRD(group, spec))
		d.Schema("v1").Get("properties").Set("status", crd.Of(schematest.CRD(group, status)).Schema("v1").Get("properties", "spec").Clone())
		if seed%4 > 0 {
			d.Version("v1").Ensure("subresources", "status")
		}
		d.Walk(func(_ string, f *manifest.Field) bool {
			if f.Parent != nil && !f.InBranch && f.Schema.Get("properties") != nil {
				f.Schema.Ensure("properties", "note").Set("type", manifest.NewString("string"))
			}
			return true
		})
		return d
	}
	spec, status := g.Spec(), g.Spec()
	old, next = define(spec, status), define(g.Edit(g.Edit(g.Edit(spec))), g.Edit(g.Edit(status)))
	const count = 8
	objects = g.Objects(must(apiserver.New(old, "v1")), count)
	for at, holder := range g.Objects(must(apiserver.New(define(status, status), "v1")), len(objects)*3/4) {
		objects[at]["status"] = holder["spec"]
	}
	return old, next, objects
}

// api sends the requests for one kind.
type api struct {
	*testing.T
	server     *servers.Server
	collection string
	hasStatus  bool
}

// send returns the server's object, or else its refusal.
func (a api) send(method, path string, object map[string]any) (reply map[string]any, refusal string) {
	node, ok := servertest.Send(a.T, a.server, method, a.collection+path, schema.Spell(object))
	if !ok && node.Get("code").Text() != "422" {
		a.Fatalf("%s %s: %s", method, path, node.JSON())
	} else if !ok {
		return nil, node.Get("message").Text()
	}
	return schema.ValueOf(node).(map[string]any), ""
}

func nameOf(object map[string]any) string {
	return object["metadata"].(map[string]any)["name"].(string)
}

// create stores an object under a name, and then its status.
func (a api) create(object map[string]any, name string) (stored map[string]any, refusal string) {
	stored, refusal = a.send(http.MethodPost, "", with(object, manifest.PathOf("metadata"), map[string]any{"name": name}))
	if refusal != "" || !a.hasStatus || object["status"] == nil {
		return stored, refusal
	}
	return a.send(http.MethodPut, "/"+name+"/status", with(stored, manifest.PathOf("status"), object["status"]))
}

// tryUpdate returns the refusal of an update, and stores nothing.
func (a api) tryUpdate(object map[string]any, ofStatus bool) string {
	_, refusal := a.send(http.MethodPut, "/"+nameOf(object)+map[bool]string{true: "/status"}[ofStatus && a.hasStatus]+"?dryRun=All", object)
	return refusal
}

func with(object map[string]any, path manifest.Path, value any) map[string]any {
	return schema.With(object, path, value).(map[string]any)
}

// leaves returns each value of an object by its path, but for its metadata.
func leaves(at manifest.Path, value any, found map[string]manifest.Path) map[string]manifest.Path {
	found[at.String()] = at
	list, _ := value.([]any)
	for index, item := range list {
		leaves(at.Item(index), item, found)
	}
	object, _ := value.(map[string]any)
	for key, entry := range object {
		if len(at) > 0 || key != "metadata" {
			leaves(at.Field(key), entry, found)
		}
	}
	return found
}

// editableNotes returns the notes of an object that the server lets it change.
func (a api) editableNotes(object map[string]any) (notes []manifest.Path) {
	for _, at := range leaves(nil, object, map[string]manifest.Path{}) {
		if len(at) > 1 && at.Last().Name == "note" && a.tryUpdate(with(object, at, "edited"), at[0].Name == "status") == "" {
			notes = append(notes, at)
		}
	}
	return notes
}

// bearOut stores the objects under old, installs next, and holds the judge to what the server then does.
func bearOut(t *testing.T, server *servers.Server, old, next crd.Definition, objects []map[string]any, seen tally) {
	a := api{t, server, "/apis/" + old.Group() + "/v1/namespaces/default/widgets", old.HasStatus("v1")}
	servertest.Install(t, server, old.Object, a.collection)
	var dump []map[string]any
	var notes [][]manifest.Path
	for at, object := range objects {
		if stored, refusal := a.create(object, fmt.Sprint("stored-", at)); refusal == "" {
			dump, notes = append(dump, stored), append(notes, a.editableNotes(stored))
		}
	}
	err := must(client.New(server.Config, server.Minor)).Rearrange(t.Context(), old, func(installed *manifest.Node) {
		installed.Get("spec").Set("versions", next.Spec("versions").Clone())
	})
	if err != nil {
		t.Fatal(err)
	}
	judge := must(upgrade.New(old, next, compat.Only(server.Minor)))
	for at, before := range dump {
		outcomes := judge.Object(before)
		for _, o := range outcomes {
			seen[o.Verdict]++
		}
		if len(outcomes) == 0 {
			seen[""]++
		}
		if fault := a.contradiction(before, notes[at], outcomes); fault != "" {
			t.Errorf("%s\njudged: %s\nobject: %s\nold: %s\nnew: %s", fault, spell(outcomes),
				schema.Spell(schema.Without(before, manifest.PathOf("metadata"))), old.Schema("v1").JSON(), next.Schema("v1").JSON())
		}
	}
}

// contradiction returns the first thing that the server does against the outcomes, or "".
func (a api) contradiction(before map[string]any, notes []manifest.Path, outcomes []upgrade.Outcome) string {
	has := func(verdicts ...upgrade.Verdict) bool {
		return slices.ContainsFunc(outcomes, func(o upgrade.Outcome) bool { return slices.Contains(verdicts, o.Verdict) })
	}
	read, _ := a.send(http.MethodGet, "/"+nameOf(before), nil)
	if got, want := reshaping(before, read), reshapingIn(outcomes); got != want {
		return fmt.Sprintf("a read gives %q, and not %q", got, want)
	}
	_, refusal := a.create(before, nameOf(before)+"-again")
	onlyUpdates := !slices.ContainsFunc(outcomes, func(o upgrade.Outcome) bool {
		return o.Verdict != upgrade.Pruned && o.Verdict != upgrade.Defaulted && (o.Constraint == nil || o.Constraint.Rule == nil || o.Constraint.Rule.OnCreate())
	})
	if (refusal == "") != onlyUpdates {
		return "a fresh create gives: " + refusal
	} else if isTypeError := strings.Contains(refusal, "must be of type"); has(upgrade.Retyped) && !isTypeError && !a.hasStatus {
		return "a fresh create finds no wrong type: " + refusal
	}
	// A value of the wrong type gets that verdict alone, whatever an update makes of it.
	refusal = a.tryUpdate(with(read, manifest.PathOf("metadata", "labels", "a"), "b"), false)
	switch {
	case refusal == "" && has(upgrade.Stuck), refusal != "" && !has(upgrade.Stuck, upgrade.Retyped):
		return "a label gives: " + refusal
	case has(upgrade.Stuck, upgrade.Retyped):
		return ""
	}
	for _, o := range outcomes {
		if o.Verdict == upgrade.Frozen && a.tryUpdate(o.Edit.Object, o.Edit.Status) == "" {
			return fmt.Sprintf("the edit of %s is taken", o.Edit.At)
		}
	}
	if refusal = a.tryUpdate(read, true); refusal != "" && !has(upgrade.Frozen) {
		return "a write of the status gives: " + refusal
	}
	for _, note := range notes {
		if _, isThere := schema.ValueAt(read, note); isThere && !has(upgrade.Frozen) {
			// NEW may have made the note an entry of a map, whose values have constraints of their own.
			if refusal = a.tryUpdate(with(read, note, "edited"), note[0].Name == "status"); refusal != "" && !strings.Contains(refusal, "note") {
				return fmt.Sprintf("an edit of %s gives: %s", note, refusal)
			}
		}
	}
	return ""
}

// reshaping names the outermost values that a read has lost or gained.
func reshaping(before, after map[string]any) string {
	was, now := leaves(nil, before, map[string]manifest.Path{}), leaves(nil, after, map[string]manifest.Path{})
	found := map[string]bool{}
	for _, sides := range []struct {
		verdict  upgrade.Verdict
		from, to map[string]manifest.Path
	}{{upgrade.Pruned, was, now}, {upgrade.Defaulted, now, was}} {
		for text, at := range sides.from {
			if _, isInBoth := sides.to[text]; len(at) == 0 || isInBoth {
				continue
			}
			owner, _ := schema.ValueAt(before, at.Parent())
			if _, isOutermost := sides.to[at.Parent().String()]; isOutermost && owner != nil {
				found[string(sides.verdict)+" "+text] = true
			}
		}
	}
	for text, at := range was {
		old, _ := schema.ValueAt(before, at)
		if value, _ := schema.ValueAt(after, at); old == nil && value != nil {
			found["defaulted "+text] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(found)), "; ")
}

func reshapingIn(outcomes []upgrade.Outcome) string {
	var texts []string
	for _, o := range outcomes {
		if o.Verdict == upgrade.Pruned || o.Verdict == upgrade.Defaulted {
			texts = append(texts, fmt.Sprintf("%s %s", o.Verdict, o.At))
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, "; ")
}
