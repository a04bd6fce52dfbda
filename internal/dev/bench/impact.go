//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

const (
	routes       = 100_000
	schemaFolder = "schemas"
	routeCRD     = "gateway.networking.k8s.io_httproutes.yaml"
)

// impactRows judge HTTPRoutes from Gateway API v1.4.0 to v1.6.1. kubeconform validates them against the latter's OpenAPI alone.
func impactRows(at places) []row {
	gateway := filepath.Join(at.corpus, "gateway-api")
	// A few routes have no rules, which v1.6.1 refuses.
	command := func(program string, args ...string) process {
		return process{dir: at.scratch, args: append([]string{filepath.Join(at.bin, program)}, args...), output: filepath.Join(at.scratch, outputFolder), exit: 1}
	}
	impact := func(dump string) process {
		return command("crdpatch", "impact", filepath.Join(gateway, "previous"), filepath.Join(gateway, "crds"), "--no-config", "--fail-on", "warning", "--objects", dump)
	}
	var all []row
	for _, form := range []string{"list", "documents"} {
		many, fewer := form+".yaml", form+"-tenth.yaml"
		prepare := func() error {
			return errors.Join(
				writeRouteSchema(filepath.Join(gateway, "crds", routeCRD), filepath.Join(at.scratch, schemaFolder)),
				writeRoutes(filepath.Join(at.scratch, many), routes, form == "list"),
				writeRoutes(filepath.Join(at.scratch, fewer), routes/scale, form == "list"))
		}
		all = append(all, row{
			name: "impact/" + form, beside: "kubeconform", maxTime: 1, mostBytes: 512 << 20, isCold: true, prepare: prepare,
			own: impact(many), peer: command("kubeconform", "-schema-location", schemaFolder+"/{{.ResourceKind}}.json", many),
		}, row{
			name: "impact/" + form + "-growth", beside: "a tenth of them", maxTime: 11, isCold: true, prepare: prepare,
			own: impact(many), peer: impact(fewer),
		})
	}
	return all
}

func writeRouteSchema(file, folder string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	objects, err := manifest.Parse(file, data)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(folder, 0o777), os.WriteFile(filepath.Join(folder, "httproute.json"), crd.Of(objects[0]).Schema("v1").JSON(), 0o666))
}

func writeRoutes(name string, count int, asList bool) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 0))
	head, first, rest, tail := "", "---\n", "", ""
	if asList {
		head, first, rest, tail = "apiVersion: v1\nitems:\n", "- ", "  ", "kind: List\n"
	}
	fmt.Fprint(out, head)
	for n := range count {
		fmt.Fprintln(out, first+strings.ReplaceAll(route(random, n), "\n", "\n"+rest))
	}
	fmt.Fprint(out, tail)
	return errors.Join(out.Flush(), file.Close())
}

// route returns a route with names, paths and ports of its own. Every other one has a status, as in a dump.
func route(random *rand.Rand, n int) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, "\n"+format, args...) }
	text.WriteString("apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute")
	line("metadata:\n  name: route-%d\n  namespace: team-%d\n  labels:\n    app: app-%d", n, random.IntN(500), n)
	line("spec:\n  hostnames:\n  - app-%d.example.com\n  parentRefs:", n)
	gateway := random.IntN(5000)
	for parent := range 1 + random.IntN(2) {
		line("  - name: gateway-%d\n    sectionName: listener-%d", gateway, parent)
	}
	if n%1000 == 0 {
		line("  rules: []")
		return text.String()
	}
	line("  rules:")
	for range 1 + random.IntN(3) {
		line("  - matches:\n    - path:\n        type: %s\n        value: /api/%x", []string{"PathPrefix", "Exact"}[random.IntN(2)], random.Uint32())
		if random.IntN(3) == 0 {
			line("      method: GET\n      headers:\n      - name: x-version\n        value: v%d", random.IntN(1000))
		}
		switch random.IntN(6) {
		case 0:
			line("    filters:\n    - type: RequestHeaderModifier\n      requestHeaderModifier:\n        set:\n        - name: x-route\n          value: r%d", n)
		case 1:
			line("    filters:\n    - type: URLRewrite\n      urlRewrite:\n        path:\n          type: ReplaceFullPath\n          replaceFullPath: /v%d", n)
		case 2:
			line("    timeouts:\n      request: %ds", 1+random.IntN(600))
		}
		line("    backendRefs:")
		for range 1 + random.IntN(2) {
			line("    - name: service-%x\n      port: %d\n      weight: %d", random.Uint32(), 1024+random.IntN(9000), random.IntN(100))
		}
	}
	if n%2 == 1 {
		line("status:\n  parents:\n  - controllerName: example.com/gateway\n    parentRef:\n      name: gateway-%d\n    conditions:", gateway)
		line("    - type: Accepted\n      status: \"True\"\n      reason: Accepted\n      message: The route is accepted\n      lastTransitionTime: \"2025-01-%02dT10:%02d:00Z\"", 1+random.IntN(28), random.IntN(60))
	}
	return text.String()
}
