//go:build corpus

package agree_test

import (
	"fmt"
	"testing"
)

func TestBehaviourOfTheCompiledClientOnManyRandomTypes(t *testing.T) {
	for seed := uint64(2); seed <= 13; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { compareWithRealClient(t, seed, 50) })
	}
}

func TestBehaviourOfManyRandomTypesAfterTheirFixes(t *testing.T) {
	for seed := uint64(2); seed <= 4; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { compareBeforeAndAfterFixes(t, seed, 50) })
	}
}
