//go:build integration

package helm_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/dev/projecttest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/report"
)

const (
	helmFileLimit    = 5 << 20
	helmReleaseLimit = 1 << 20
)

// wordyCRD has fields with descriptions that compress badly: some 800 bytes each, at depth 2.
func wordyCRD(fields int) string {
	var text strings.Builder
	text.WriteString(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kilns.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Kiln, plural: kilns}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            description: What to fire.
            type: object
            properties:
`)
	random := rand.New(rand.NewPCG(1, 2))
	for field := range fields {
		fmt.Fprintf(&text, "              f%d:\n                type: string\n                description: A", field)
		for range 60 {
			text.WriteString(" " + strconv.FormatUint(random.Uint64(), 36))
		}
		text.WriteString("\n")
	}
	return text.String()
}

// buildChart builds, writes what may be written, and returns the helm-size findings.
func buildChart(t *testing.T, options crdpatch.Options) (*crdpatch.Result, []report.Finding) {
	t.Helper()
	result, err := crdpatch.Build(t.Context(), options)
	if err == nil {
		_, err = result.Write(t.Context(), io.Discard)
	}
	if err != nil {
		t.Fatal(err)
	}
	return result, slices.DeleteFunc(slices.Clone(result.Findings), func(f report.Finding) bool { return f.Rule != "helm-size" })
}

func storedRelease(t *testing.T, server *servers.Server, name string) int {
	t.Helper()
	data, err := base64.StdEncoding.DecodeString(string(projecttest.Kubectl(t, server, "get", "secret", "sh.helm.release.v1."+name+".v1", "-o", "jsonpath={.data.release}")))
	if err != nil {
		t.Fatal(err)
	}
	return len(data)
}

func TestHelmLoadsAFileExactlyWhereBuildWritesIt(t *testing.T) {
	project := func(padding int) crdpatch.Options {
		return crdpatch.Options{Inputs: []string{"in.yaml"}, Helm: true, Output: "chart/templates/crds.yaml", NoConfig: true, Dir: projecttest.New(t, map[string]string{
			"chart/Chart.yaml": chartFile, "in.yaml": "# " + strings.Repeat("x", padding) + "\n" + wordyCRD(1),
		})}
	}
	render := func(result *crdpatch.Result) crdpatch.File {
		files, err := result.Files()
		if err != nil {
			t.Fatal(err)
		}
		return files[0]
	}
	small, _ := buildChart(t, project(1))
	room := helmFileLimit - len(render(small).Data) + 1

	full := project(room)
	if _, findings := buildChart(t, full); len(findings) > 0 {
		t.Errorf("at the limit: %v", findings)
	}
	runHelm(t, "show", "chart", filepath.Join(full.Dir, "chart"))

	over := project(room + 1)
	result, findings := buildChart(t, over)
	file := render(result)
	if _, err := os.Stat(file.Path); err == nil || len(findings) != 1 || findings[0].Severity != report.SeverityError || findings[0].File != file.Path {
		t.Fatalf("over the limit: %v; the file: %v", findings, err)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(file.Path), 0o777), os.WriteFile(file.Path, file.Data, 0o666)); err != nil {
		t.Fatal(err)
	}
	if _, err := projecttest.Try(t, helmProgram, "show", "chart", filepath.Join(over.Dir, "chart")); err == nil || !strings.Contains(err.Error(), "maximum file size") {
		t.Errorf("Helm on the file over the limit: %v", err)
	}
}

func TestHelmStoresAReleaseWhereBuildSaysThatItFits(t *testing.T) {
	server := emptyServer(t)
	const template = "path: chart/templates/crds.yaml, helm: {keep: false}"
	for _, c := range []struct {
		name, output string
		fields       int
		// readme is the fields of a file in the chart that the build does not write.
		readme   int
		says     string
		isStored bool
	}{
		{"under", template, 520, 0, "", true},
		{"near", template, 600, 0, "values may not fit", true},
		{"over", template, 640, 0, "will fail", false},
		{"other-files", template, 520, 250, "will fail", false},
		{"subchart", "path: chart/charts/sub/templates/crds.yaml, helm: {keep: false}", 900, 0, "", true},
		{"shrunk", template + ", size: {max: helm, shrink: true}", 640, 0, "", true},
		{"crds-folder", "path: chart/crds/crds.yaml", 1200, 0, "will fail", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := projecttest.New(t, map[string]string{
				"crdpatch.yaml": "inputs: [in.yaml]\noutputs: {chart: {" + c.output + "}}", "in.yaml": wordyCRD(c.fields),
				"chart/Chart.yaml": chartFile, "chart/charts/sub/Chart.yaml": strings.Replace(chartFile, "demo", "sub", 1),
				"chart/README.md": wordyCRD(c.readme), "chart/.helmignore": "*.bak", "chart/ignored.bak": wordyCRD(500),
			})
			_, findings := buildChart(t, crdpatch.Options{Dir: dir})
			if (len(findings) > 0) != (c.says != "") || c.says != "" && (findings[0].Severity != report.SeverityWarning || !strings.Contains(findings[0].Message, c.says)) {
				t.Errorf("got %v, want a warning only if one says %q", findings, c.says)
			}
			_, err := projecttest.Try(t, helmProgram, "install", c.name, filepath.Join(dir, "chart"), "--kubeconfig", server.Kubeconfig)
			if (err == nil) != c.isStored || err != nil && !strings.Contains(err.Error(), "1048576 bytes") {
				t.Fatalf("helm install: %v", err)
			}
			if err != nil {
				return
			}
			stored, said := storedRelease(t, server, c.name), 0
			if len(findings) > 0 {
				_, _ = fmt.Sscanf(findings[0].Message, "a release of the chart takes about %d bytes", &said)
			}
			t.Logf("stored %d, said %d", stored, said)
			if stored > helmReleaseLimit*9/10 != (said > 0) || said > 0 && max(stored-said, said-stored) > stored/100 {
				t.Errorf("Helm stored %d bytes, and build said %d", stored, said)
			}
			runHelm(t, "uninstall", c.name, "--wait", "--kubeconfig", server.Kubeconfig)
		})
	}
}

func TestTheHelmBudgetFailsOrShrinksNoMoreThanItMust(t *testing.T) {
	project := func(size string, fields int) crdpatch.Options {
		// Standard output is measured as a chart of its own.
		return crdpatch.Options{Dir: projecttest.New(t, map[string]string{"crdpatch.yaml": "inputs: [in.yaml]\nhelm: {}\nsize: " + size, "in.yaml": wordyCRD(fields)})}
	}
	if _, findings := buildChart(t, project("{max: helm}", 640)); len(findings) != 1 || findings[0].Severity != report.SeverityError || !strings.Contains(findings[0].Hint, "shrink: true") {
		t.Errorf("without shrink: %v", findings)
	}
	for fields, want := range map[int]int{10: 11, 640: 1} {
		result, findings := buildChart(t, project("{max: helm, shrink: true}", fields))
		files, err := result.Files()
		if err != nil || len(findings) > 0 {
			t.Fatal(err, findings)
		}
		inObject := bytes.Count(result.Outputs[0].Variants[0].Objects[0].Root.JSON(), []byte(`"description"`))
		if inFile := bytes.Count(files[0].Data, []byte("description:")); inFile != want || inObject != want {
			t.Errorf("%d fields: the file has %d descriptions and the object %d, want %d", fields, inFile, inObject, want)
		}
	}
}
