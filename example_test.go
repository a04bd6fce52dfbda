package crdpatch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/report"
)

func ExampleBuild() {
	result, err := crdpatch.Build(context.Background(), crdpatch.Options{
		Inputs:  []string{"testdata/crds/widgets.yaml"},
		Targets: []string{"1.11.."},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, variant := range result.Outputs[0].Variants {
		fmt.Println(variant.Target, variant.Objects[0].APIVersion())
		for _, finding := range variant.Findings {
			if finding.Impact == report.Defaulting {
				fmt.Println("  no default for", finding.Path)
			}
		}
	}
	// Output:
	// 1.11..1.15 apiextensions.k8s.io/v1beta1
	//   no default for spec.replicas
	// 1.16.. apiextensions.k8s.io/v1
}

func ExampleCheck() {
	checked, err := crdpatch.Check(context.Background(), crdpatch.Options{Inputs: []string{"testdata/crds"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, crd := range checked.CRDs {
		fmt.Println(crd.Name, "needs", crd.MinVersion)
	}
	// Output:
	// gadgets.example.com needs 1.16
	// widgets.example.com needs 1.25
}
