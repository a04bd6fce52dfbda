//go:build integration

package envtest_test

import (
	"context"
	"fmt"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/envtest"
)

// One v1 CRD runs on a release that has neither v1 nor defaults, and on one that has both.
// In a test, Setup does Start, Install and Stop in one call.
func Example() {
	for _, version := range []string{"1.15", "1.21"} {
		spec, err := storeWidget(context.Background(), version)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(version, spec)
	}
	// Output:
	// 1.15 map[port:http]
	// 1.21 map[port:http protocol:TCP]
}

func storeWidget(ctx context.Context, version string) (spec any, err error) {
	server, err := envtest.Start(ctx, version)
	if err != nil {
		return nil, err
	}
	defer func() { _ = server.Stop() }()
	if err := server.Install(ctx, crdpatch.Options{Inputs: []string{"testdata/widgets.yaml"}}); err != nil {
		return nil, err
	}

	widgets := dynamic.NewForConfigOrDie(server.Config).
		Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"})
	stored, err := widgets.Namespace("default").Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1",
		"kind":       "Widget",
		"metadata":   map[string]any{"name": "web"},
		"spec":       map[string]any{"port": "http"},
	}}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	return stored.Object["spec"], nil
}
