//go:build corpus

package config

import "testing"

func TestCorpusExampleOfEverySectionIsValid(t *testing.T) {
	checkExamples(t, "../../../shared/config.md")
}
