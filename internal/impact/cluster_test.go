package impact_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/report"
)

// definition spells a CRD as JSON. Each version has a spec with the size.
func definition(plural, kind, size, more string, versions ...string) string {
	var entries []string
	for _, version := range versions {
		name, isStored := strings.CutSuffix(version, "*")
		entries = append(entries, fmt.Sprintf(`{"name": %q, "served": true, "storage": %t, "schema": {"openAPIV3Schema":
			{"type": "object", "properties": {"spec": {"type": "object", "properties": {"size": {"type": "integer"%s}}}}}}}`, name, isStored, size))
	}
	return fmt.Sprintf(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%s.example.com"},
		"spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": %q, "plural": %[1]q}, "versions": [%[3]s]}%s}`, plural, kind, strings.Join(entries, ","), more)
}

const atMost10 = `, "maximum": 10`

// against returns the options for an upgrade from the cluster that a loopback server plays.
func against(t *testing.T, serve http.HandlerFunc, next string) crdpatch.Options {
	t.Helper()
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "config")
	text := fmt.Sprintf("{current-context: a, contexts: [{name: a, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL)
	if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return crdpatch.Options{Inputs: []string{"cluster:", "-"}, Stdin: strings.NewReader(next), NoConfig: true, Kubeconfig: kubeconfig}
}

// fakeCluster runs 1.29, has the CRDs, and leaves their objects to list.
func fakeCluster(crds []string, list http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/version":
			_, _ = fmt.Fprint(w, `{"gitVersion": "v1.29.4-eks-1a2b"}`)
		case "/apis/apiextensions.k8s.io/v1/customresourcedefinitions":
			_, _ = fmt.Fprintf(w, `{"kind": "CustomResourceDefinitionList", "apiVersion": "apiextensions.k8s.io/v1", "items": [%s]}`, strings.Join(crds, ","))
		default:
			list(w, r)
		}
	}
}

func page(w http.ResponseWriter, next string, sizes ...int) {
	var items []string
	for _, size := range sizes {
		items = append(items, fmt.Sprintf(`{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w%d", "namespace": "n"}, "spec": {"size": %[1]d}}`, size))
	}
	_, _ = fmt.Fprintf(w, `{"apiVersion": "example.com/v1", "items": [%s], "kind": "WidgetList", "metadata": {"continue": %q}}`, strings.Join(items, ","), next)
}

// verdicts spells the findings that are no notes.
func verdicts(r *report.Report) string {
	var texts []string
	for _, f := range r.Findings {
		if f.Object != nil {
			texts = append(texts, f.Rule+" "+f.Object.Name)
		} else if f.Severity != report.SeverityInfo {
			texts = append(texts, f.Rule)
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, "; ")
}

func TestEachObjectCountsOnceThoughATokenExpiresAndTheServerIsBusy(t *testing.T) {
	refusals := []int{http.StatusTooManyRequests, http.StatusGone}
	other := strings.ReplaceAll(definition("widgets", "Widget", "", "", "v1*"), "example.com", "other.example.com")
	options := against(t, fakeCluster([]string{other, definition("widgets", "Widget", "", "", "v1*")}, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/apis/example.com/v1/widgets":
			t.Errorf("asked for %s", r.URL)
		case !r.URL.Query().Has("continue"):
			page(w, "more", 1, 20)
		case len(refusals) > 0:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(refusals[0])
			refusals = refusals[1:]
		default:
			page(w, "", 30)
		}
	}), definition("widgets", "Widget", atMost10, "", "v1*"))
	var progress []int
	r, err := crdpatch.Impact(t.Context(), options, crdpatch.ImpactOptions{Progress: func(_ string, objects int, _ bool) { progress = append(progress, objects) }})
	if err != nil {
		t.Fatal(err)
	}
	if verdicts(r) != "object-stuck w20; object-stuck w30" || *r.Objects != (report.ObjectCounts{Judged: 3, Unaffected: 1}) || r.Target != "1.29" {
		t.Errorf("got %s, and %+v on %s", verdicts(r), r.Objects, r.Target)
	}
	if len(progress) < 3 || progress[len(progress)-1] != 3 {
		t.Errorf("the progress was %v", progress)
	}
}

func TestAKindThatCannotBeListedIsNamedAndTheRestAreJudged(t *testing.T) {
	crds := []string{definition("gadgets", "Gadget", "", "", "v1*"), definition("hooks", "Hook", "", "", "v1*"), definition("widgets", "Widget", "", "", "v1*")}
	for _, showValues := range []bool{false, true} {
		options := against(t, fakeCluster(crds, func(w http.ResponseWriter, r *http.Request) {
			switch filepath.Base(r.URL.Path) {
			case "gadgets":
				w.WriteHeader(http.StatusForbidden)
			case "hooks":
				http.Error(w, `{"message": "conversion webhook for Hook failed: bad password hunter2"}`, http.StatusInternalServerError)
			default:
				page(w, "", 20)
			}
		}), crds[0]+crds[1]+definition("widgets", "Widget", atMost10, "", "v1*"))
		r, err := crdpatch.Impact(t.Context(), options, crdpatch.ImpactOptions{ShowValues: showValues})
		if r == nil || err == nil || verdicts(r) != "object-stuck w20" || !r.IsPartial {
			t.Fatalf("got %+v and %v", r, err)
		}
		for part, isWanted := range map[string]bool{"gadgets.example.com: it answered 403": true, "hooks.example.com: its conversion webhook fails": true, "hunter2": showValues} {
			if strings.Contains(err.Error(), part) != isWanted {
				t.Errorf("with values shown %t, the error is: %v", showValues, err)
			}
		}
	}
}

func TestAClusterWithNoObjectsPassesAndSaysSo(t *testing.T) {
	widgets := definition("widgets", "Widget", "", "", "v1*")
	for _, installed := range [][]string{nil, {widgets}} {
		options := against(t, fakeCluster(installed, func(w http.ResponseWriter, _ *http.Request) { page(w, "") }), widgets)
		r, err := crdpatch.Impact(t.Context(), options, crdpatch.ImpactOptions{})
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		if err := r.Write(&text, report.Text, report.Style{}); err != nil || verdicts(r) != "" || !strings.Contains(text.String(), "No object of these CRDs was found") {
			t.Errorf("got %v after:\n%s", err, &text)
		}
	}
}

func TestDiffFindsStaleCRDsButNotWhatTheClusterAdded(t *testing.T) {
	installed := strings.Replace(definition("widgets", "Widget", "", `, "status": {"storedVersions": ["v1"]}`, "v1*"),
		`"metadata": {`, `"metadata": {"uid": "1", "annotations": {"meta.helm.sh/release-name": "a"}, `, 1)
	for size, want := range map[string]string{"": "", atMost10: "maximum"} {
		options := against(t, fakeCluster([]string{installed}, http.NotFound), definition("widgets", "Widget", size, "", "v1*"))
		r, err := crdpatch.Diff(t.Context(), options, crdpatch.FailOnAny)
		if err != nil {
			t.Fatal(err)
		} else if verdicts(r) != want {
			t.Errorf("got %+v, want %q", r.Findings, want)
		}
	}
}
