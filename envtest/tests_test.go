//go:build integration

package envtest_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/envtest"
)

const widgetSuite = "testdata/widgets-suite.yaml"

func TestSuitesRunAsSubtests(t *testing.T) {
	envtest.Setup(t, "1.21", crdpatch.Options{Inputs: []string{"testdata/widgets.yaml"}}).RunTests(t, widgetSuite)
}

var _ = Describe("a suite's cases as specs", Ordered, ContinueOnFailure, func() {
	var server *envtest.Server
	BeforeAll(func() {
		server = envtest.Setup(GinkgoT(), "1.16", crdpatch.Options{Inputs: []string{"testdata/widgets.yaml"}})
	})

	tests, err := envtest.ReadTests(widgetSuite)
	for _, test := range tests {
		It(test.Name, func() { server.Run(GinkgoT(), test) })
	}

	It("are all read", func() { Expect(tests, err).To(HaveLen(3)) })

	It("fail with the suite's line", func() {
		wrong, err := envtest.ReadTests(writeFile("wrong.yaml", `tests:
  onCreate:
  - {name: wrong, initial: {apiVersion: example.com/v1, kind: Widget, spec: {port: 80}}, expectedError: too low}`))
		Expect(err).NotTo(HaveOccurred())
		Expect(func() { server.Run(panicking{GinkgoT()}, wrong[0]) }).To(PanicWith(ContainSubstring(`wrong.yaml:3: "wrong" failed: the create was accepted`)))
	})
})

type panicking struct{ envtest.Skipper }

func (panicking) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
