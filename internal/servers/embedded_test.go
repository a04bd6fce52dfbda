//go:build integration

package servers

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crdpatch/crdpatch/internal/embedded"
)

const widgets = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
 "metadata": {"name": "widgets.example.com"},
 "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
  "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {
   "size": {"type": "integer", "default": 3, "x-kubernetes-validations": [{"rule": "self < 10", "message": "too large"}]}}}}}]}}`

func TestTheEmbeddedServerDefaultsPrunesAndValidates(t *testing.T) {
	server := start(t, open(t, machineOptions()), "embedded")
	post := func(path, body string) (int, string) {
		status, answer, err := server.Request(t.Context(), http.MethodPost, path, body)
		must(t, err)
		return status, string(answer)
	}
	create := func(fields string) (int, string) {
		return post("/apis/example.com/v1/namespaces/any/widgets",
			`{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"generateName": "w"}, `+fields+`}`)
	}
	if status, answer := post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", widgets); status != http.StatusCreated {
		t.Fatal(answer)
	}
	status, answer := create(`"stray": 1`)
	for deadline := time.Now().Add(time.Minute); status == http.StatusNotFound && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		status, answer = create(`"stray": 1`)
	}
	if status != http.StatusCreated || !strings.Contains(answer, `"size":3`) || strings.Contains(answer, `"stray"`) {
		t.Errorf("got %d: %s", status, answer)
	}
	if status, answer := create(`"size": 10`); status != http.StatusUnprocessableEntity || !strings.Contains(answer, "too large") {
		t.Errorf("got %d: %s", status, answer)
	}

	for _, token := range []string{"", "another"} {
		server.Config.BearerToken = token
		if status, _ := create(`"size": 1`); status != http.StatusUnauthorized {
			t.Errorf("with the token %q: got %d", token, status)
		}
	}
}

func TestTheEmbeddedServerLeavesAFolderWithFilesAlone(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "thesis"), "the only copy")
	wantError[error](t, embedded.Serve(t.Context(), dir, strings.NewReader(""), io.Discard), "needs an empty folder")
	if names(dir) != "thesis" {
		t.Error("the folder was emptied")
	}
}
