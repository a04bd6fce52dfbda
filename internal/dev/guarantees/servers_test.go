//go:build integration

package guarantees

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

var (
	serverSeeds = flag.Uint64("server-seeds", 20, "how many random schemas each real server gets")
	withKubectl = flag.Bool("kubectl", false, "also give the CRDs to each release's kubectl")
	serverList  = flag.String("servers", "1.15 1.25 1.34", "the real servers to try")
)

func TestRealServersStoreTheObjectsOfRandomLoweredSchemas(t *testing.T) {
	for version := range strings.FieldsSeq(*serverList) {
		t.Run(version, func(t *testing.T) {
			release, err := compat.ParseVersion(version)
			if err != nil {
				t.Fatal(err)
			}
			server := start(t, version)
			// A server that is compiled from its module has CRDs alone.
			if server.Source != servers.SourceGoModule {
				t.Run("kinds", func(t *testing.T) { compareKinds(t, &servers.Server{Config: server.Config}, release) })
			}
			tryOn(t, server, release)
		})
	}
}

func start(t *testing.T, version string) *envtest.Server {
	t.Helper()
	server, err := envtest.Start(t.Context(), version)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}

func objectOf(t *testing.T, value map[string]any) *manifest.Object {
	t.Helper()
	root, err := manifest.FromValue(value)
	if err != nil {
		t.Fatal(err)
	}
	return &manifest.Object{Root: root}
}

// tryOn installs all the CRDs in one trial, as each has its own group.
func tryOn(t *testing.T, server *envtest.Server, release compat.Version) {
	t.Helper()
	engine, byName := patches.NewEngine(), map[string]loweredCRD{}
	all := envtest.Trial{SkipKubectl: !*withKubectl, Keep: true}
	for n := range *serverSeeds {
		seed := uint64(release)*100_000 + n
		l := lowerRandomCRD(t, engine, seed, randomTarget(rand.New(rand.NewPCG(seed, 1)), release))
		byName[l.lowered.Name()] = l
		all.CRDs = append(all.CRDs, l.lowered)
		for _, object := range l.objects {
			sample := objectOf(t, object)
			// No lowering helps a map, or unknown fields, with a key named items.
			if !l.target.Support(compat.V1).Lacks(compat.ItemsKeyInList) || !hasDescribedItemsKey(l.lowered.Schemas()[0].Root, sample.Root) {
				all.Valid = append(all.Valid, sample)
			}
		}
	}
	result, findings, err := server.Try(t.Context(), all)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		if f.Severity == report.SeverityError {
			t.Errorf("%s %s: %s\n%s", f.CRD, f.Path, f.Message, byName[f.CRD])
		}
	}
	if result.Samples.Valid != len(all.Valid) || len(all.Valid) == 0 {
		t.Errorf("%d of %d objects were tried", result.Samples.Valid, len(all.Valid))
	}
}

// hasDescribedItemsKey reports whether a described object in the value has an items key that its schema does not declare.
func hasDescribedItemsKey(schema, value *manifest.Node) bool {
	if !schema.Is(manifest.Map) {
		return false
	}
	if value.Get("items") != nil && schema.Get("properties", "items") == nil {
		return true
	}
	return slices.ContainsFunc(value.Children, func(child *manifest.Node) bool {
		if value.Is(manifest.List) {
			return hasDescribedItemsKey(schema.Get("items"), child)
		}
		return hasDescribedItemsKey(cmp.Or(schema.Get("properties", child.Key), schema.Get("additionalProperties")), child)
	})
}
