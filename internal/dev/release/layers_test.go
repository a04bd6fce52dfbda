//go:build unix

package release

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers numbers the rows of docs/architecture.md from the top. A package that has no row belongs
// to the nearest one above its folder that has. It may import from later rows, and from its own folder.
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

// shortName is how docs/architecture.md spells a package.
func shortName(importPath string) string {
	if importPath == module {
		return "crdpatch"
	}
	return strings.TrimPrefix(strings.TrimPrefix(importPath, module+"/"), "internal/")
}

func TestEachPackageImportsOnlyFromTheLayersBelowIt(t *testing.T) {
	rowOf := layers(t)
	owner := func(importPath string) string {
		name := shortName(importPath)
		for ; name != "."; name = path.Dir(name) {
			if _, isListed := rowOf[name]; isListed {
				break
			}
		}
		return name
	}
	unused := maps.Clone(rowOf)
	for importer, imported := range imports(t, "Imports") {
		own := owner(importer)
		delete(unused, own)
		if own == "." {
			t.Errorf("docs/architecture.md has no row for %s", importer)
			continue
		}
		for _, other := range imported {
			if strings.HasPrefix(other, module) && owner(other) != own && rowOf[owner(other)] <= rowOf[own] {
				t.Errorf("%s imports %s, which is not below it", importer, other)
			}
		}
	}
	for name := range unused {
		t.Errorf("docs/architecture.md names %s, which is no package", name)
	}
}

func TestNoPackageIsTooLargeAndEachLargeOneHasTests(t *testing.T) {
	const mostLines, mostLinesWithoutTests = 4000, 500
	for dir := range strings.Lines(run(t, repository(t), nil, "go", "list", "-f", "{{.Dir}}", "./...")) {
		dir = strings.TrimSpace(dir)
		names, _ := fs.Glob(os.DirFS(dir), "*.go")
		lines, hasTests := 0, false
		for _, name := range names {
			if strings.HasSuffix(name, "_test.go") {
				hasTests = true
			} else {
				lines += strings.Count(read(t, dir, name), "\n")
			}
		}
		if lines > mostLines {
			t.Errorf("%s has %d lines of source, over the limit of %d: split it", dir, lines, mostLines)
		}
		if lines > mostLinesWithoutTests && !hasTests {
			t.Errorf("%s has %d lines of source, and no tests of its own", dir, lines)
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
