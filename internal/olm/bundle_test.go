package olm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/report"
)

const csvHead = "apiVersion: operators.coreos.com/v1alpha1\nkind: ClusterServiceVersion\nmetadata:\n  name: x\n"

func readBundle(t *testing.T, files map[string]string) (*Bundle, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return Read(t.Context(), dir)
}

func TestTheTargetIsWhatBothClaimsAdmit(t *testing.T) {
	for _, c := range []struct{ minKube, openShift, api, want string }{
		{"", "v4.11", "v1", "1.24.. 0"},
		{"", "=v4.11", "v1", "1.24 0"},
		{"", `"v4.7-v4.17"`, "v1", "1.20..1.30 0"},
		{"", `'"4.7 - 4.17"'`, "v1", "1.20..1.30 0"},
		{"", "4.10", "v1", "1.23.. 0"},
		{"", "v4.6,v4.5", "v1", "1.18.. 0"},
		{"", "v4.18-v5.0", "v1", "1.31..1.36 0"},
		{"", "v4.18-v5.30", "v1", "1.31.." + compat.Newest.String() + " 1"},
		{"1.20", "", "v1", "1.20.. 0"},
		{"v1.25.0-0", "v4.7-v4.17", "v1", "1.25..1.30 0"},
		{"1.19.0", "v4.12", "v1", "1.25.. 0"},
		{"1.14.0", "", "v1", "1.16.. 1"},
		{"1.12.0", "v4.0", "v1", "1.16.. 2"},
		{"0.0.0", "v4.12", "v1", "1.25.. 1"},
		{"1.8.0", "v4.0-v4.8", "v1beta1", "1.11..1.21 2"},
		{"1.14.0", "", "v1beta1", "1.14.. 0"},
		{"", "v4.1-v4.2", "v1", "1.13..1.14 0"},
		{`""`, "", "v1", " 0"},
		{"1.25.0", "v4.7-v4.10", "v1", "annotations.yaml:2: com.redhat.openshift.versions v4.7-v4.10 ends at Kubernetes 1.23, and minKubeVersion 1.25.0 starts later"},
		{"", "=v4.0", "v1", "admits no release"},
		{"", "v4.9-v4.7", "v1", "ends before it starts"},
		{"", "latest", "v1", `annotations.yaml:2: com.redhat.openshift.versions "latest" names no known`},
		{"", "[v4.7]", "v1", "must be a string"},
		{"soon", "", "v1", `csv.yaml:6: minKubeVersion "soon" is not`},
	} {
		b, err := readBundle(t, map[string]string{
			"manifests/csv.yaml":        csvHead + "spec:\n  minKubeVersion: " + c.minKube,
			"manifests/crd.yaml":        "{apiVersion: apiextensions.k8s.io/" + c.api + ", kind: CustomResourceDefinition, metadata: {name: a}}",
			"metadata/annotations.yaml": "\ufeffannotations:\r\n  com.redhat.openshift.versions: " + c.openShift + "\r\n",
		})
		var target compat.Target
		var warnings []report.Finding
		if err == nil {
			target, warnings, err = b.Target()
		}
		if got := fmt.Sprintf("%s %d", target, len(warnings)); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
}

func TestExamplesKeepTheirLines(t *testing.T) {
	const one, two = `{"apiVersion": "a.io/v1", "kind": "A", "metadata": {"name": "one"}}`, `{"apiVersion": "a.io/v1", "kind": "A", "metadata": {"name": "two"}}`
	for text, want := range map[string]string{
		"|-\n      [\n      " + one + ",\n      " + two + "\n      ]": "one:8 two:9 <nil>",
		strconv.Quote("[\n" + one + ",\n" + two + "]"):                "one:6 two:6 <nil>",
		"'[]'":  "<nil>",
		"''":    "<nil>",
		"'[{]'": "csv.yaml:6: alm-examples is not JSON",
		"'[1]'": "csv.yaml:6: alm-examples must be a JSON list of objects",
	} {
		b, err := readBundle(t, map[string]string{"manifests/csv.yaml": csvHead + "  annotations:\n    alm-examples: " + text + "\nspec: {}\n"})
		if err != nil {
			t.Fatal(err)
		}
		objects, err := b.Examples()
		var got string
		for _, object := range objects {
			_, line := object.Root.Position()
			got += fmt.Sprintf("%s:%d ", object.Name(), line)
		}
		got += fmt.Sprint(err)
		if err == nil && got != want || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAdviceStaysInTheMajorReleaseThatTheBundleClaims(t *testing.T) {
	for _, c := range []struct{ claim, target, want string }{
		{"v4.16-v4.23", "1.31..1.36", "v4.18-v4.23"},
		{"v4.16-v4.23", "1.36", "=v4.23"},
		{"v4.16-v4.24", "1.37", "=v4.24"},
		{"v4.16", "1.36..", "v4.23"},
		{"v4.16", "1.37..", "v5.1"},
		{"v4.16-v5.0", "1.31..1.36", "v4.18-v5.0"},
		{"v4.16-v5.1", "1.36..1.37", "v4.23-v5.1"},
		{"v5.0", "1.36..", "v5.0"},
	} {
		bundle, err := readBundle(t, map[string]string{"manifests/csv.yaml": csvHead, "metadata/annotations.yaml": "annotations: {" + openShiftKey + ": '" + c.claim + "'}"})
		target, _, targetErr := compat.ParseTarget(c.target)
		if err := errors.Join(err, targetErr); err != nil {
			t.Fatal(err)
		}
		if got := bundle.ClaimsFor(target); !strings.HasSuffix(got, openShiftKey+": "+c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
