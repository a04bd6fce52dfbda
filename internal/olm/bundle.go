// Package olm reads what a bundle of the Operator Lifecycle Manager says of itself: its example objects, and its claims.
// A claim names the releases that the bundle runs on. With minKubeVersion 1.25.0 and OpenShift v4.12-v4.14, the target is 1.25..1.27.
package olm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	csvKind     = "ClusterServiceVersion"
	examplesKey = "alm-examples"
)

// Bundle is a folder in OLM's registry+v1 format.
type Bundle struct {
	// Claims are those that the bundle makes: none, one or both.
	Claims []Claim
	// API is the CRDs' apiVersion. It is v1 unless all of them are v1beta1.
	API compat.API

	csv *manifest.Object
}

// Manifests returns the folder of a bundle's objects.
func Manifests(dir string) string { return filepath.Join(dir, "manifests") }

// Read reads a bundle's ClusterServiceVersion, and its metadata/annotations.yaml if it has one.
func Read(ctx context.Context, dir string) (*Bundle, error) {
	const hint = "The target bundle:DIR names the folder that holds a bundle's manifests and metadata folders."
	if _, err := os.Stat(Manifests(dir)); err != nil {
		return nil, &report.InputError{File: Manifests(dir), Message: errors.Unwrap(err).Error(), Hint: hint}
	}
	// As samples, the CRDs are not judged: a build may be about to replace them.
	objects, err := source.Read(ctx, []string{"manifests"}, source.Options{Dir: dir, Samples: true})
	if err != nil {
		return nil, err
	}
	b, apis := &Bundle{API: compat.V1}, map[string]bool{}
	for _, object := range objects {
		switch {
		case filepath.Dir(object.RelativeName()) != ".": // OLM reads no deeper
		case object.IsCRD():
			apis[object.APIVersion()] = true
		case object.Kind() == csvKind && b.csv != nil:
			return nil, manifest.ErrorAt(object.Root, "a bundle has one %s, and there is another in %s", csvKind, b.csv.File())
		case object.Kind() == csvKind:
			b.csv = object
		}
	}
	if b.csv == nil {
		return nil, &report.InputError{File: Manifests(dir), Message: "the bundle has no " + csvKind, Hint: hint}
	}
	if apis[manifest.CRDV1beta1] && !apis[manifest.CRDV1] {
		b.API = compat.V1beta1
	}
	annotations, annotationsErr := readAnnotations(filepath.Join(dir, "metadata", "annotations.yaml"))
	err = errors.Join(annotationsErr, b.add(b.csv.Root.Get("spec", minKubeKey), parseMinKube), b.add(annotations.Get(openShiftKey), parseOpenShift))
	if err != nil {
		return nil, err
	}
	return b, nil
}

func readAnnotations(file string) (*manifest.Node, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, &report.InputError{File: file, Message: errors.Unwrap(err).Error()}
	}
	// Scripts append the claim to this file, some of them on each run.
	root, _, err := manifest.ParseNodeWithRepeats(file, data)
	return root.Get("annotations"), err
}

// Position returns where a claim would go.
func (b *Bundle) Position() (file string, line int) {
	return cmp.Or(b.csv.Root.Get("spec"), b.csv.Root).Position()
}

// Examples returns the objects of alm-examples, each on its lines of the ClusterServiceVersion.
func (b *Bundle) Examples() ([]*manifest.Object, error) {
	node := b.csv.Root.Get("metadata", "annotations", examplesKey)
	if node.Is(manifest.List) || node.Is(manifest.Map) {
		return nil, manifest.ErrorAt(node, "%s must be a string that holds JSON, not %s", examplesKey, node.Kind)
	}
	text := strings.TrimSpace(node.Text())
	if text == "" {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(text), new([]struct{})); err != nil {
		if _, isType := errors.AsType[*json.UnmarshalTypeError](err); isType {
			return nil, manifest.ErrorAt(node, "%s must be a JSON list of objects", examplesKey)
		}
		return nil, manifest.ErrorAt(node, "%s is not JSON: %v", examplesKey, err)
	}
	file, line := node.Position()
	if nextLine(b.csv.Root, line) <= line+1+strings.Count(text, "\n") {
		// It is no literal block, so all of it is put on the key's line.
		text, line = strings.ReplaceAll(text, "\n", " "), line-1
	}
	list := strings.Repeat("\n", line) + `{"apiVersion": "v1", "kind": "List", "items": ` + text + "}"
	return source.Text{Path: file, Data: []byte(list)}.Objects(source.Options{Samples: true})
}

// nextLine returns the first line after one on which a node starts.
func nextLine(n *manifest.Node, after int) int {
	next := math.MaxInt
	for node := range n.All() {
		if _, line := node.Position(); line > after {
			next = min(next, line)
		}
	}
	return next
}
