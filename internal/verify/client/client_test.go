package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestOnlyAnAnswerAboutTheServerIsAskedAgain(t *testing.T) {
	for name, test := range map[string]struct {
		// codes are those of the answers, in turn. The last one repeats.
		codes    []int
		requests []string
		refusal  int32
		err      error
	}{
		"a verdict":                   {codes: []int{422}, requests: []string{"POST"}, refusal: 422},
		"a name that is taken":        {codes: []int{409}, requests: []string{"POST"}, refusal: 409},
		"a server that recovers":      {codes: []int{503, 201}, requests: []string{"POST", "POST"}},
		"a create whose answer fails": {codes: []int{503, 409, 200}, requests: []string{"POST", "POST", "GET"}},
		"a server that stays unwell":  {codes: []int{503}, requests: slices.Repeat([]string{"POST"}, 5), err: client.ErrUnwell},
	} {
		var requests []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			code := test.codes[min(len(requests), len(test.codes)-1)]
			requests = append(requests, r.Method)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			if code >= http.StatusBadRequest {
				_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d}`, code)
			}
		}))
		api, err := client.New(&rest.Config{Host: server.URL}, compat.Newest)
		if err != nil {
			t.Fatal(err)
		}
		reply, err := api.Create(t.Context(), "/widgets", manifest.NewMap())
		server.Close()
		if !errors.Is(err, test.err) || !slices.Equal(requests, test.requests) || reply.Refused(test.refusal) != (test.refusal != 0) {
			t.Errorf("%s: got %v and %v after %v", name, reply.Refusal, err, requests)
		}
	}
}
