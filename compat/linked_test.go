package compat

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestLinkedIsTheReleaseInGoModAndTheTableReachesIt(t *testing.T) {
	text, err := os.ReadFile("../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if want := fmt.Sprintf("k8s.io/apiextensions-apiserver v0.%d.", Linked); !strings.Contains(string(text), want) || Linked > Newest {
		t.Errorf("Linked is %s and Newest is %s, which does not fit go.mod", Linked, Newest)
	}
}
