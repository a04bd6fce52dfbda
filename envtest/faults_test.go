//go:build integration

package envtest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/report"
)

const brokenReply = "rpc error: code = Internal desc = unexpected EOF"

// fault answers a request in the server's place. It may call the server first.
type fault func(request *http.Request, server http.RoundTripper) (*http.Response, error)

type faultyTransport struct {
	fault  fault
	server http.RoundTripper
}

func (t faultyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.fault(request, t.server)
}

func faultyServer(ctx context.Context, version string, f fault) *envtest.Server {
	GinkgoHelper()
	server, err := serverOf(ctx, version).Through(func(next http.RoundTripper) http.RoundTripper { return faultyTransport{f, next} })
	Expect(err).NotTo(HaveOccurred())
	return server
}

func failWith(code int32, message string) fault {
	return func(*http.Request, http.RoundTripper) (*http.Response, error) {
		body, err := json.Marshal(metav1.Status{
			TypeMeta: metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}, Status: metav1.StatusFailure, Code: code, Message: message,
		})
		return &http.Response{StatusCode: int(code), Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body))}, err
	}
}

func hangUp(*http.Request, http.RoundTripper) (*http.Response, error) { return nil, io.EOF }

func raceInCEL(request *http.Request, server http.RoundTripper) (*http.Response, error) {
	if request.Method == http.MethodDelete { // which runs no rule
		return server.RoundTrip(request)
	}
	return failWith(http.StatusUnprocessableEntity, "internal error: runtime error: index out of range [4] with length 4")(request, server)
}

// afterTheWork lets the server carry a request out, and loses its answer.
func afterTheWork(f fault) fault {
	return func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
		response, err := server.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		_ = response.Body.Close()
		return f(request, server)
	}
}

// atFirst fails the first request of each method to each path.
func atFirst(f fault) fault {
	var seen sync.Map
	return func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
		if _, again := seen.LoadOrStore(request.Method+request.URL.Path, true); again {
			return server.RoundTrip(request)
		}
		// client-go itself repeats a read whose connection broke, a second later.
		if request.Method == http.MethodGet {
			return failWith(http.StatusInternalServerError, brokenReply)(request, server)
		}
		return f(request, server)
	}
}

var _ = Describe("a server that is unwell", func() {
	DescribeTable("changes no verdict when each kind of request fails once",
		func(ctx context.Context, version string, f fault) {
			crds := widgetCRD("size: {type: integer, maximum: 5}")
			result, findings, err := faultyServer(ctx, version, atFirst(f)).Try(ctx, envtest.Trial{
				CRDs: crds, Upgrades: []envtest.Upgrade{{From: "old", CRDs: crds}}, SkipKubectl: true,
				Valid: widgets("spec: {size: 1}\nstatus: {ready: 1}", "spec: {size: 2}"), Invalid: widgets("spec: {size: 6}", "spec: {size: 3}"),
			})
			Expect(err).NotTo(HaveOccurred())
			Expect(findings).To(ConsistOf(anError("invalid-accepted", fields{"Line": Equal(6)})))
			Expect(result.Upgrades).To(ConsistOf(HaveField("Objects", BeNumerically(">=", 4))))
		},
		Entry("before etcd has it", "1.16", failWith(http.StatusInternalServerError, brokenReply)),
		Entry("after etcd has it", "1.16", afterTheWork(failWith(http.StatusInternalServerError, brokenReply))),
		Entry("with etcd timing out", "1.34", afterTheWork(failWith(http.StatusInternalServerError, "etcdserver: request timed out"))),
		Entry("as unavailable", "1.34", failWith(http.StatusServiceUnavailable, "not ready")),
		Entry("with a race in CEL", "1.25", raceInCEL),
		Entry("with the connection lost", "1.34", afterTheWork(hangUp)),
	)

	It("is not sent a second delete for one whose answer was lost", func(ctx context.Context) {
		deletes, lose := 0, afterTheWork(failWith(http.StatusInternalServerError, brokenReply))
		_, _, err := faultyServer(ctx, "1.16", func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if request.Method != http.MethodDelete {
				return server.RoundTrip(request)
			}
			deletes++
			return lose(request, server)
		}).Try(ctx, envtest.Trial{CRDs: widgetCRD(""), SkipKubectl: true})
		Expect(err).NotTo(HaveOccurred())
		Expect(deletes).To(Equal(1))
	})

	It("ends the trial, and blames no CRD, when it stays so", func(ctx context.Context) {
		result, findings, err := faultyServer(ctx, "1.34", failWith(http.StatusInternalServerError, brokenReply)).Try(ctx, envtest.Trial{CRDs: widgetCRD("")})
		Expect(err).To(MatchError(ContainSubstring(brokenReply)))
		Expect(findings).To(BeEmpty())
		Expect(result.Result).To(Equal(report.NotTried))
	})

	It("is not taken for kubectl's refusal", func(ctx context.Context) {
		server := serverOf(ctx, "1.34")
		script := writeFile("kubectl", `#!/bin/sh
if /bin/mkdir first || /bin/mkdir second; then
	echo 'Error from server: error when creating "widgets.example.com.yaml": `+brokenReply+`'
	exit 1
fi
exec '`+server.Kubectl+`' "$@"
`)
		Expect(os.Chmod(script, 0o700)).To(Succeed())
		_, findings, err := server.WithKubectl(script).Try(ctx, envtest.Trial{CRDs: widgetCRD("size: {type: integer}")})
		Expect(err).NotTo(HaveOccurred())
		Expect(findings).To(BeEmpty())
	})

	It("is told from a CRD that makes the request's handler panic", func(ctx context.Context) {
		result, findings := try(ctx, "1.25", envtest.Trial{CRDs: widgetCRD("price: {type: number, multipleOf: 0.01, default: 3}")})
		Expect(findings).To(ConsistOf(anError("crd-refused", fields{"Message": ContainSubstring("panicked")})))
		Expect(result.Result).To(Equal(report.FailedResult))
	})

	It("is told from a CRD that is too large for etcd", func(ctx context.Context) {
		_, findings := try(ctx, "1.34", envtest.Trial{CRDs: widgetCRD("size: {type: integer, description: " + strings.Repeat("x", 1700<<10) + "}")})
		Expect(findings).To(ConsistOf(anError("crd-refused", fields{"Message": ContainSubstring("too large")})))
	})
})

var _ = Describe("a second apply", func() {
	onPatch := func(f fault) fault {
		return func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if request.Method == http.MethodPatch && !request.URL.Query().Has("dryRun") {
				return f(request, server)
			}
			return server.RoundTrip(request)
		}
	}
	findingsUnder := func(ctx context.Context, f fault) []report.Finding {
		GinkgoHelper()
		_, findings, err := faultyServer(ctx, "1.34", onPatch(f)).Try(ctx, envtest.Trial{CRDs: widgetCRD("size: {type: integer}"), SkipKubectl: true})
		Expect(err).NotTo(HaveOccurred())
		return findings
	}
	patchingInstead := func(patch string) fault {
		return func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
			other, err := http.NewRequestWithContext(request.Context(), request.Method, request.URL.String(), strings.NewReader(patch))
			if err != nil {
				return nil, err
			}
			other.Header = request.Header
			return server.RoundTrip(other)
		}
	}

	It("fails when the server refuses it", func(ctx context.Context) {
		Expect(findingsUnder(ctx, patchingInstead(`{"spec": {"scope": "Cluster"}}`))).To(ConsistOf(
			anError("second-apply", fields{"Message": ContainSubstring("spec.scope")})))
	})

	It("fails when it changes the CRD", func(ctx context.Context) {
		Expect(findingsUnder(ctx, patchingInstead(`{"spec": {"names": {"shortNames": ["w"]}}}`))).To(ConsistOf(
			anError("second-apply", fields{"Message": HaveSuffix("changed spec.names.shortNames")})))
	})
})
