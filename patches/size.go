package patches

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	// ApplyLimit is the most that an object's annotations may hold, where a client-side
	// kubectl apply stores a copy of the whole CRD.
	ApplyLimit = 256 << 10
	// etcdLimit is etcd's default limit on one request.
	etcdLimit = 1536 << 10
	// requestLimit is the most that a server reads of a request.
	requestLimit = 3 << 20
	// serverAdds is about what a server stores beside a CRD: its key, metadata and status.
	serverAdds = 1 << 10
)

var sizeRule = rule{name: "size"}

// Size returns the bytes of an object as compact JSON.
func Size(object *manifest.Object) int { return len(object.Root.JSON()) }

// ApplySize returns the bytes of annotations that a client-side kubectl apply gives an object.
func ApplySize(object *manifest.Object) int {
	size := len("kubectl.kubernetes.io/last-applied-configuration") + object.Root.EncodedSize() + len("\n")
	annotations := object.Root.Get("metadata", "annotations")
	if annotations == nil {
		size += len(`"annotations":{},`)
	}
	for _, annotation := range annotations.Entries() {
		size += len(annotation.Key) + len(annotation.Value)
	}
	return size
}

// tooLarge says why no server stores a CRD, or returns "".
func tooLarge(c definition) string {
	sent := c.Root.EncodedSize()
	stored := sent + serverAdds
	// A server stores once what all versions share.
	for _, key := range crd.SharedKeys() {
		if stored > etcdLimit && c.Agreed(key) != nil {
			stored -= c.Agreed(key).EncodedSize() * (len(c.Versions()) - 1)
		}
	}
	switch {
	case stored > etcdLimit:
		return kibibytes(stored) + " is over etcd's default 1.5 MiB"
	case sent > requestLimit:
		return kibibytes(sent) + " is over the 3 MiB that a server reads of a request"
	}
	return ""
}

func sizeProblems(c definition) []problem {
	if tooLarge(c) == "" {
		return nil
	}
	return []problem{{place: SizeWarnings(c.Object)[0], outcome: compat.Rejected, releases: compat.All().Versions()}}
}

// SizeWarnings warns of a CRD that is too large for a client-side apply, or for etcd.
func SizeWarnings(object *manifest.Object) []report.Finding {
	if !object.IsCRD() {
		return nil
	}
	size := ApplySize(object)
	if size <= ApplyLimit {
		return nil
	}
	finding := report.Finding{
		Severity: report.SeverityWarning,
		Message:  fmt.Sprintf("%s is over the 256 KiB that a client-side kubectl apply can hold", kibibytes(size)),
		Hint:     "Install it with kubectl apply --server-side, or cut it in crdpatch.yaml, with size: {max: apply, shrink: true} or an opaque patch.",
	}
	// The first test spares most CRDs a second encoding.
	if size+serverAdds > etcdLimit {
		if why := tooLarge(definitionOf(object)); why != "" {
			finding.Message, finding.Hint = why, "Cut it in crdpatch.yaml, with size: {max: apply, shrink: true} or an opaque patch."
		}
	}
	finding.Message += "; its largest fields are " + LargestFields(object, 3)
	return []report.Finding{use{rule: &sizeRule}.locate(definitionOf(object), finding)}
}

// LargestFields names up to n fields that are worth cutting, with their sizes in all versions together.
func LargestFields(object *manifest.Object, n int) string {
	sizes := map[string]int{}
	for _, schema := range object.Schemas() {
		weights := map[*manifest.Node]int{}
		weigh(schema.Root, weights)
		manifest.Walk(schema.Root, func(f *manifest.Field) bool {
			if f.InBranch {
				return false
			}
			// spec, or a field that is nearly all one child, says less than what lies below it.
			heaviest := max(weights[f.Schema.Get("items")], weights[f.Schema.Get("additionalProperties")])
			for _, property := range f.Schema.Get("properties").Entries() {
				heaviest = max(heaviest, weights[property])
			}
			isWrapper := f.Via == manifest.ViaRoot || f.Parent.Via == manifest.ViaRoot && heaviest > 0
			if isWrapper || !isPodTemplate(f.Schema) && (heaviest*10 > weights[f.Schema]*6 || holdsPodTemplate(f)) {
				return true
			}
			sizes[f.Path().String()] += weights[f.Schema]
			return false
		})
	}
	paths := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], cmp.Compare(a, b)) })
	paths = paths[:min(n, len(paths))]
	for at, path := range paths {
		paths[at] = fmt.Sprintf("%s (%s)", path, kibibytes(sizes[path]))
	}
	return strings.Join(paths, ", ")
}

// isPodTemplate reports whether the schema is the usual thing to make opaque.
func isPodTemplate(schema *manifest.Node) bool {
	return schema.Get("properties", "spec", "properties", "containers") != nil
}

func holdsPodTemplate(f *manifest.Field) (found bool) {
	f.Walk(func(below *manifest.Field) bool {
		found = found || isPodTemplate(below.Schema)
		return !found
	})
	return found
}

// weigh records about how many bytes of JSON each map of a tree takes.
func weigh(node *manifest.Node, weights map[*manifest.Node]int) int {
	weight := len(node.Key) + len(node.Value) + len(`"":"",`)
	for _, child := range node.Children {
		weight += weigh(child, weights)
	}
	if node.Kind == manifest.Map {
		weights[node] = weight
	}
	return weight
}

func kibibytes(size int) string {
	if size < 1024 {
		return fmt.Sprintf("%d bytes", size)
	}
	return fmt.Sprintf("%d KiB", (size+1023)/1024)
}
