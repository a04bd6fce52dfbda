package upgrade_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/upgrade"
	"github.com/crdpatch/crdpatch/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func widgets(spec string) crd.Definition {
	return crd.Of(must(manifest.Parse("crd.yaml", []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, `+spec+`}}`)))[0])
}

// apiVersion spells an entry of versions. Its spec has a note beside the fields, and its status the same schema.
func apiVersion(name, flags, fields, keywords string) string {
	part := fmt.Sprintf("{type: object, properties: {note: {type: string}, %s}, %s}", fields, keywords)
	return fmt.Sprintf("{name: %s, %s, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {spec: %s, status: %[3]s}}}}", name, flags, part)
}

const (
	stored   = "served: true, storage: true"
	served   = "served: true, storage: false"
	unserved = "served: false, storage: false"
	webhook  = ", conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1:1'}}}"

	size      = "size: {type: integer}"
	smallSize = "size: {type: integer, maximum: 10}"
	sizeRule  = "x-kubernetes-validations: [{rule: '!has(self.size) || self.size <= 10'}]"
)

func v1(fields, keywords string) crd.Definition {
	return widgets("versions: [" + apiVersion("v1", stored, fields, keywords) + "]")
}

func widget(version, rest string) map[string]any {
	if !strings.Contains(rest, "metadata") {
		rest += ", metadata: {name: a}"
	}
	return schema.ValueOf(must(manifest.ParseNode("", []byte("{apiVersion: example.com/"+version+", kind: Widget, "+rest+"}")))).(map[string]any)
}

func spell(outcomes []upgrade.Outcome) string {
	var texts []string
	for _, o := range outcomes {
		text := fmt.Sprintf("%s %s", o.Verdict, o.At)
		if o.Existing {
			text += " already"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "; ")
}

// schemaCase is an object under two schemas, and its outcomes without ratcheting, without that of the status, and with both.
// An empty one is the same as that before it. The test on real servers plays these too.
type schemaCase struct {
	name             string
	old, next        crd.Definition
	object           string
	on29, on32, on34 string
}

func schemaCases() []schemaCase {
	ports := func(port, list string) string {
		return "ports: {type: array, " + list + "items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer, " + port + "}}}}"
	}
	const (
		keyed    = "x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], "
		twoPorts = "spec: {ports: [{name: a, port: 1}, {name: b, port: 20}]}"
		tags     = "tags: {type: array, items: {type: string}, "
		open     = "x-kubernetes-preserve-unknown-fields: true"
	)
	rule := func(text string) string { return "x-kubernetes-validations: [{rule: '" + text + "'}]" }
	storedAsV2 := func(fields, keywords, storedFields string) crd.Definition {
		return widgets("versions: [" + apiVersion("v1", served, fields, keywords) + ", " + apiVersion("v2", stored, storedFields, "") + "]")
	}
	return []schemaCase{
		{"a bound that is met", v1(size, ""), v1(smallSize, ""), "spec: {size: 5}", "", "", ""},
		{"a bound", v1(size, ""), v1(smallSize, ""), "spec: {size: 20}", "stuck spec.size", "invalid spec.size", ""},
		{"a bound in the status", v1(size, ""), v1(smallSize, ""), "status: {size: 20}", "stuck status.size", "frozen status.size", "invalid status.size"},
		{"a rule on the field", v1(size, ""), v1("size: {type: integer, "+rule("self <= 10")+"}", ""), "spec: {size: 20}", "stuck spec.size", "frozen spec.size", "invalid spec.size"},
		{"a rule on the parent", v1(size, ""), v1(size, sizeRule), "spec: {size: 20}", "stuck spec", "frozen spec", ""},
		{"a rule that ends in an error", v1(size, ""), v1(size, rule("self.size > 0")), "spec: {note: a}", "stuck spec", "", ""},
		{"a required field", v1(size, ""), v1(size, "required: [size]"), "spec: {note: a}", "stuck spec.size", "frozen spec.size", ""},
		{"a required field with a default", v1(size, ""), v1("size: {type: integer, default: 1}", "required: [size]"), "spec: {}", "defaulted spec.size", "", ""},
		{"a required field that is now pruned", v1(size, "required: [size]"), v1("other: {type: string}", "required: [size]"), "spec: {size: 1, note: a}",
			"pruned spec.size; stuck spec.size", "pruned spec.size; frozen spec.size", ""},
		{"a new default that an old rule refuses", v1(size, rule("!has(self.size)")), v1("size: {type: integer, default: 1}", rule("!has(self.size)")), "spec: {note: a}",
			"stuck spec; defaulted spec.size", "frozen spec; defaulted spec.size", ""},
		{"a list without keys", v1(ports("", ""), ""), v1(ports("maximum: 10", ""), ""), twoPorts, "stuck spec.ports[1].port", "frozen spec.ports[1].port", ""},
		{"a list with keys", v1(ports("", keyed), ""), v1(ports("maximum: 10", keyed), ""), twoPorts, "stuck spec.ports[1].port", "invalid spec.ports[1].port", ""},
		{"a list that is too long", v1(tags+"}", ""), v1(tags+"maxItems: 1}", ""), "spec: {tags: [a, b]}", "stuck spec.tags", "invalid spec.tags", ""},
		{"duplicates", v1(tags+"}", ""), v1(tags+"x-kubernetes-list-type: set}", ""), "spec: {tags: [a, a]}", "invalid spec.tags", "", ""},
		{"unknown fields, which never count as unchanged", v1(size, open), v1(size, open+", required: [size]"), "spec: {extra: 1}", "stuck spec.size", "", ""},
		{"a bound inside a junctor", v1(size, ""), v1(size, "allOf: [{properties: {size: {maximum: 10}}}]"), "spec: {size: 20, note: a}", "stuck spec", "frozen spec", ""},
		{"another type", v1(size, ""), v1("size: {type: string}", ""), "spec: {size: 1}", "retyped spec.size", "", ""},
		{"a field that is gone", v1(size, ""), v1("other: {type: string}", ""), "spec: {size: 1}", "pruned spec.size", "", ""},
		{"a null", v1("size: {type: integer, nullable: true}", ""), v1(size, ""), "spec: {size: null}", "pruned spec.size", "", ""},
		{"one immutable field", v1(size, ""), v1("size: {type: integer, "+rule("self == oldSelf")+"}", ""), "spec: {size: 1}", "", "", ""},
		{"the same, on the parent", v1(size, ""), v1(size, rule("self.size == oldSelf.size")), "spec: {size: 1, note: a}", "", "", ""},
		{"an immutable spec", v1(size, ""), v1(size, rule("self == oldSelf")), "spec: {size: 1}", "frozen spec", "", ""},
		// A conversion gives no defaults, so each update adds one to spec, which then is not unchanged.
		{"a default that only the served version has", storedAsV2(size, "", size), storedAsV2(size+", mode: {type: string, default: Fast}", sizeRule, size), "spec: {size: 20}", "stuck spec", "", ""},
		{"a field that the storage version drops", storedAsV2(size, "", size), storedAsV2(size, "", "other: {type: string}"), "spec: {size: 1}", "pruned spec.size", "", ""},
		{"a default of the storage version", storedAsV2(size, "", size), storedAsV2(size, "", "size: {type: integer, default: 1}"), "spec: {}", "defaulted spec.size", "", ""},
		{"a fraction, which an enum of integers cuts off", v1("size: {type: number}", ""), v1("size: {type: number, enum: [4]}", ""), "spec: {size: 4.5}", "", "", ""},
		{"a transition that nothing meets", v1(size, ""), v1("size: {type: integer, "+rule("self > oldSelf")+"}", ""), "spec: {size: 1}", "stuck spec.size", "", ""},
	}
}

func (c schemaCase) want(release compat.Version) string {
	want := c.on29
	for from, text := range []string{c.on32, c.on34} {
		if text != "" && release >= []compat.Version{30, 33}[from] {
			want = text
		}
	}
	return want
}

func TestAVerdictDependsOnWhatTheReleaseRatchets(t *testing.T) {
	for _, c := range schemaCases() {
		for _, release := range []compat.Version{29, 30, 32, 33, compat.Newest} {
			object := widget("v1", c.object)
			if got := spell(must(upgrade.New(c.old, c.next, compat.Only(release))).Object(object)); got != c.want(release) {
				t.Errorf("%s, on %s: got %q, want %q", c.name, release, got, c.want(release))
			}
			if !reflect.DeepEqual(object, widget("v1", c.object)) {
				t.Errorf("%s: the object is now %v", c.name, object)
			}
		}
	}
}

func TestARangeGivesEachValueItsWorstRelease(t *testing.T) {
	for _, c := range []struct {
		next         crd.Definition
		object, want string
	}{
		{v1(smallSize, ""), "spec: {size: 20}", "stuck spec.size on 1.16..1.29"},
		{v1(size, sizeRule), "spec: {size: 20}", "stuck spec on 1.25..1.29"},
		{v1("size: {type: integer, format: int32}", ""), "spec: {size: 5000000000}", "invalid spec.size on 1.36.." + compat.Newest.String()},
		{v1("size: {type: integer, default: 1}", ""), "spec: {}", "defaulted spec.size on 1.16.." + compat.Newest.String()},
		{v1(size, ""), "spec: {size: null}", "pruned spec.size on 1.20.." + compat.Newest.String()},
	} {
		outcomes := must(upgrade.New(v1("size: {type: integer, nullable: true}", ""), c.next, compat.All())).Object(widget("v1", c.object))
		if len(outcomes) == 0 || spell(outcomes[:1])+" on "+compat.Spell(outcomes[0].Releases) != c.want {
			t.Errorf("got %+v, want %s", outcomes, c.want)
		}
	}
}

func TestAFaultThatOLDHadTooIsNotTheUpgrades(t *testing.T) {
	for _, c := range []struct {
		old, next    crd.Definition
		object, want string
	}{
		{v1(smallSize, ""), v1(smallSize, ""), "spec: {size: 20}", "invalid spec.size already"},
		{v1(smallSize, ""), v1("size: {type: integer, maximum: 5}", ""), "spec: {size: 20}", "invalid spec.size already"},
		{v1(smallSize, ""), v1(size, ""), "spec: {size: 20}", ""},
		{v1(smallSize, ""), v1(smallSize, sizeRule), "spec: {size: 20}", "frozen spec; invalid spec.size already"},
		{v1(size, sizeRule), v1(size, sizeRule), "spec: {size: 20}", "frozen spec already"},
		{v1(size, ""), v1(size, ""), "spec: {typo: 1, size: null}", "pruned spec.typo already"},
		// OLD pruned it from the stored object, but the manifest still has it.
		{v1("other: {type: string}", ""), v1(smallSize, ""), "spec: {size: 20}", "invalid spec.size; pruned spec.size already"},
		{crd.Definition{}, v1(smallSize, ""), "spec: {size: 20}", "invalid spec.size already"},
	} {
		if got := spell(must(upgrade.New(c.old, c.next, compat.Target{})).Object(widget("v1", c.object))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.object, got, c.want)
		}
	}
}

func TestAnObjectIsFollowedThroughItsVersions(t *testing.T) {
	two := func(flags1, fields1, flags2, fields2, conversion string) crd.Definition {
		return widgets("versions: [" + apiVersion("v1", flags1, fields1, "") + ", " + apiVersion("v2", flags2, fields2, "") + "]" + conversion)
	}
	const (
		other  = "other: {type: string}"
		plain  = "spec: {size: 20}"
		fromV2 = plain + ", metadata: {name: a, managedFields: [{apiVersion: example.com/v2}]}"
	)
	for name, c := range map[string]struct {
		old, next    crd.Definition
		object, want string
	}{
		"the next storage version prunes":      {v1(size, ""), two(served, size, stored, other, ""), plain, "pruned spec.size"},
		"its own version is no longer served":  {v1(size, ""), two(unserved, size, stored, smallSize, ""), plain, "invalid spec.size; unserved ."},
		"the CRD is gone":                      {v1(size, ""), crd.Definition{}, plain, "unserved ."},
		"a webhook takes it to another":        {v1(size, ""), two(served, smallSize, stored, other, webhook), plain, "invalid spec.size; not-judged ."},
		"a webhook that it never meets":        {v1(size, ""), two(stored, size, served, other, webhook), plain, ""},
		"a webhook before the same storage":    {two(served, size, stored, other, webhook), two(served, smallSize, stored, other, webhook), plain, "invalid spec.size"},
		"a webhook before a changed storage":   {two(served, size, stored, other, webhook), two(served, size, stored, size, webhook), plain, "not-judged ."},
		"a manager's version is dropped":       {two(stored, size, served, size, ""), v1(size, ""), fromV2, "managers ."},
		"a manager's version is only unserved": {two(stored, size, served, size, ""), two(stored, size, unserved, size, ""), fromV2, ""},
		"a manager's version is tightened":     {two(stored, size, served, size, ""), two(stored, size, served, smallSize, ""), fromV2, "invalid spec.size"},
		"nobody writes the tightened version":  {two(stored, size, served, size, ""), two(stored, size, served, smallSize, ""), plain, ""},
	} {
		if got := spell(must(upgrade.New(c.old, c.next, compat.Target{})).Object(widget("v1", c.object))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEachOfThousandsOfItemsGetsItsVerdict(t *testing.T) {
	list := func(keywords string) crd.Definition {
		return v1("sizes: {type: array, items: {type: integer, "+keywords+"}}", "")
	}
	outcomes := must(upgrade.New(list(""), list("maximum: 10"), compat.Target{})).Object(widget("v1", "spec: {sizes: ["+strings.Repeat("20, ", 3000)+"]}"))
	if len(outcomes) != 3000 || slices.ContainsFunc(outcomes, func(o upgrade.Outcome) bool { return o.Verdict != upgrade.Frozen }) {
		t.Errorf("got %d outcomes, the last of them %s", len(outcomes), spell(outcomes[len(outcomes)-1:]))
	}
}

func TestTheServersOwnChecksCountToo(t *testing.T) {
	const open = "type: object, x-kubernetes-preserve-unknown-fields: true"
	scaled := v1(size, "")
	scaled.Version("v1").Get("subresources").Set("scale", must(manifest.ParseNode("", []byte("{specReplicasPath: .spec.size, statusReplicasPath: .status.size}"))))
	for _, c := range []struct {
		old, next           crd.Definition
		object, want, words string
	}{
		{v1(size, ""), scaled, "spec: {size: -1}", "stuck spec.size", "non-negative"},
		{v1("pod: {"+open+"}", ""), v1("pod: {x-kubernetes-embedded-resource: true, "+open+"}", ""), "spec: {pod: {apiVersion: v1}}", "stuck spec.pod", "kind: Required"},
		{v1(size, ""), v1(size, "oneOf: [{required: [size]}, {required: [note]}]"), "spec: {size: 1, note: a}", "frozen spec", "oneOf"},
	} {
		outcomes := must(upgrade.New(c.old, c.next, compat.Target{})).Object(widget("v1", c.object))
		if spell(outcomes) != c.want || !strings.Contains(outcomes[0].Refusal(), c.words) {
			t.Errorf("%s: got %q, want %q with the words %q", c.object, spell(outcomes), c.want, c.words)
		}
	}
}
