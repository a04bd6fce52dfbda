//go:build unix

package release

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers has the rows of docs/architecture.md, the top one first. A package may import those of
// later rows, and those in or above its own folder.
func layers(t *testing.T) (rowOf map[string]int) {
	t.Helper()
	_, table, _ := strings.Cut(read(t, repository(t), "docs", "architecture.md"), "| Package | Owns |")
	table, _, _ = strings.Cut(table, "\n\n")
	rowOf = map[string]int{}
	for row, line := range strings.Split(table, "\n|")[1:] {
		names, _, _ := strings.Cut(line, "|")
		for _, name := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(names, -1) {
			rowOf[name[1]] = row
		}
	}
	return rowOf
}

// imports returns what go list gives as a field, such as Deps, for each package of the module.
func imports(t *testing.T, field string) map[string][]string {
	t.Helper()
	lists := map[string][]string{}
	for line := range strings.Lines(run(t, repository(t), nil, "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...")) {
		paths := strings.Fields(line)
		lists[paths[0]] = paths[1:]
	}
	return lists
}

func TestEachPackageImportsOnlyFromTheLayersBelowIt(t *testing.T) {
	rowOf := layers(t)
	owner := func(importPath string) string {
		name := strings.TrimPrefix(strings.TrimPrefix(importPath, module+"/"), "internal/")
		if _, hasOwnRow := rowOf[name]; hasOwnRow {
			return name
		}
		first, _, _ := strings.Cut(strings.TrimPrefix(name, "github.com/crdpatch/"), "/")
		return first
	}
	for importer, imported := range imports(t, "Imports") {
		own, isListed := rowOf[owner(importer)]
		if !isListed {
			t.Errorf("docs/architecture.md has no row for %s", importer)
		}
		for _, other := range imported {
			if strings.HasPrefix(other, module) && owner(other) != owner(importer) && rowOf[owner(other)] <= own {
				t.Errorf("%s imports %s, which is not below it", importer, other)
			}
		}
	}
}

func TestOnlyTheFullCommandLinksAServer(t *testing.T) {
	server := regexp.MustCompile(`^go\.etcd\.io/etcd/server/|^k8s\.io/apiextensions-apiserver/pkg/cmd/`)
	heavy := regexp.MustCompile(`^go\.etcd\.io/|^k8s\.io/client-go/kubernetes|^sigs\.k8s\.io/controller-runtime`)
	deps := imports(t, "Deps")
	if !slices.ContainsFunc(deps[module+"/cmd/crdpatch"], server.MatchString) {
		t.Error("cmd/crdpatch links no server")
	}
	for importer, unwanted := range map[string]*regexp.Regexp{module + "/envtest": server, module: heavy, module + "/cmd/crdpatch-lite": heavy} {
		if at := slices.IndexFunc(deps[importer], unwanted.MatchString); at >= 0 {
			t.Errorf("%s links %s", importer, deps[importer][at])
		}
	}
}
