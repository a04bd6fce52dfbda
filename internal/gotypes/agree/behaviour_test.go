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
