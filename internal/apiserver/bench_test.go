//go:build corpus

package apiserver

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// BenchmarkReadSchema is why there are two ways from nodes to Kubernetes' types.
func BenchmarkReadSchema(b *testing.B) {
	paths, _ := filepath.Glob("../../../shared/corpus/prometheus-operator/crds/*_prometheuses.yaml")
	data, err := os.ReadFile(strings.Join(paths, ""))
	objects, parseErr := manifest.Parse("", data)
	if err := errors.Join(err, parseErr); err != nil {
		b.Fatal(err)
	}
	var byHand, throughJSON time.Duration
	for b.Loop() {
		start := time.Now()
		_, handErr := schema.Read(objects[0].Schemas()[0].Root)
		middle := time.Now()
		_, jsonErr := decode(crd.Of(objects[0]))
		byHand, throughJSON = byHand+middle.Sub(start), throughJSON+time.Since(middle)
		if err := errors.Join(handErr, jsonErr); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(throughJSON.Seconds()/byHand.Seconds(), "json/hand")
}
