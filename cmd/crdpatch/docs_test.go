package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/crdpatch/crdpatch/internal/cli"
	"github.com/crdpatch/crdpatch/internal/cli/servercmd"
	"github.com/crdpatch/crdpatch/report"
)

// document is a page of the manual, with its prose and its code apart.
type document struct {
	path, prose string
	// code holds each line of a code block, and each code span.
	code []string
}

var (
	codeBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	codeSpan  = regexp.MustCompile("`([^`\n]+)`")
)

func readDocument(t *testing.T, path string) document {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	d := document{path: path, prose: codeBlock.ReplaceAllString(string(data), "")}
	for _, block := range codeBlock.FindAllStringSubmatch(string(data), -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", "")) {
			// In a transcript, or a block with no language, only a prompt marks a command for sure.
			if isOutput := slices.Contains([]string{"console", "text", "json", "diff", "go"}, block[1]); !isOutput || strings.HasPrefix(line, "$ ") {
				d.code = append(d.code, strings.TrimSpace(line))
			}
		}
	}
	for _, span := range codeSpan.FindAllStringSubmatch(d.prose, -1) {
		d.code = append(d.code, span[1])
	}
	return d
}

func documents(t *testing.T) []document {
	t.Helper()
	var all []document
	for _, pattern := range []string{"*.md", "docs/*.md", "testdata/example/*.md"} {
		paths, err := filepath.Glob(filepath.Join(repository, pattern))
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			all = append(all, readDocument(t, path))
		}
	}
	return all
}

func wholeRoot() *cobra.Command {
	root := cli.NewRoot(&cli.Invocation{}, servercmd.Verify, servercmd.Servers)
	root.InitDefaultHelpCmd()
	return root
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			eachCommand(child, visit)
		}
	}
}

var (
	invocation = regexp.MustCompile(`(?:^|\$ |[|&;(] *|run: |go:generate |bin/|cmd/)(?:crdpatch(?:@\S+)?|\$\(CRDPATCH\)) +([a-z-][^|&;#>)\\]*)`)
	quoted     = regexp.MustCompile(`'[^']*'`)
	flagWord   = regexp.MustCompile(`^\[?(--?)([a-z][a-z-]*)`)
)

// checkCall reports a command or flag that does not exist.
func checkCall(words []string) error {
	cmd, rest, err := wholeRoot().Find(words)
	if err != nil {
		return err
	}
	if cmd.HasSubCommands() && len(rest) > 0 && regexp.MustCompile(`^[a-z]+$`).MatchString(rest[0]) {
		return fmt.Errorf("%s has no command %s", cmd.CommandPath(), rest[0])
	}
	cmd.InitDefaultHelpFlag()
	for _, word := range rest {
		match := flagWord.FindStringSubmatch(word)
		switch {
		case match == nil:
		case match[1] == "--" && cmd.Flags().Lookup(match[2]) == nil, match[1] == "-" && cmd.Flags().ShorthandLookup(match[2][:1]) == nil:
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), word)
		}
	}
	return nil
}

func TestACallWithAnUnknownWordIsCaught(t *testing.T) {
	for _, call := range []string{"bild", "version --nope", "version -z", "completion csh"} {
		if checkCall(strings.Fields(call)) == nil {
			t.Errorf("%q passed", call)
		}
	}
}

func TestEachCallInTheDocsAndTheHelpExists(t *testing.T) {
	pages := documents(t)
	eachCommand(wholeRoot(), func(cmd *cobra.Command) {
		help := document{path: cmd.CommandPath() + " --help"}
		for line := range strings.Lines(cmd.Example) {
			help.code = append(help.code, strings.TrimSpace(line))
		}
		pages = append(pages, help)
	})
	hooks, err := os.ReadFile(filepath.Join(repository, ".pre-commit-hooks.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	pages = append(pages, document{path: "the pre-commit hooks", code: regexp.MustCompile(`crdpatch [a-z].*`).FindAllString(string(hooks), -1)})
	calls := 0
	for _, d := range pages {
		for _, code := range d.code {
			for _, match := range invocation.FindAllStringSubmatch(code, -1) {
				calls++
				if err := checkCall(strings.Fields(quoted.ReplaceAllString(match[1], "TEXT"))); err != nil {
					t.Errorf("%s: %s: %v", d.path, code, err)
				}
			}
		}
	}
	if calls < 20 {
		t.Errorf("found only %d calls", calls)
	}
}

func TestTheCommandReferenceIsWholeAndHasNoOtherFlag(t *testing.T) {
	reference := readDocument(t, filepath.Join(repository, "docs", "cli.md"))
	code := strings.Join(reference.code, " \n") + " "
	known := map[string]bool{"help": true, "version": true}
	eachCommand(wholeRoot(), func(cmd *cobra.Command) {
		if strings.HasPrefix(cmd.CommandPath(), "crdpatch completion ") || cmd.Name() == "help" {
			return
		}
		if !strings.Contains(code, cmd.CommandPath()+" ") {
			t.Errorf("docs/cli.md lacks %s", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			known[flag.Name] = true
			if !flag.Hidden && !regexp.MustCompile(`--`+flag.Name+`[^a-z-]`).MatchString(code) {
				t.Errorf("docs/cli.md lacks --%s of %s", flag.Name, cmd.CommandPath())
			}
		})
	})
	for _, match := range regexp.MustCompile(`--([a-z][a-z-]*)`).FindAllStringSubmatch(code, -1) {
		if !known[match[1]] {
			t.Errorf("docs/cli.md has %s, and no command does", match[0])
		}
	}
}

func TestEachMakeTargetInTheDocsExists(t *testing.T) {
	var rules string
	for _, path := range []string{"Makefile", "testdata/example/Makefile"} {
		data, err := os.ReadFile(filepath.Join(repository, path))
		if err != nil {
			t.Fatal(err)
		}
		rules += string(data)
	}
	for _, d := range documents(t) {
		for _, code := range d.code {
			match := regexp.MustCompile(`^(?:\$ )?make ([a-z][a-z-]*)(?: |$)`).FindStringSubmatch(code)
			// Those pages speak of the reader's own Makefile.
			if match != nil && filepath.Base(d.path) != "kubebuilder.md" && !strings.Contains(rules, "\n"+match[1]+":") {
				t.Errorf("%s: there is no `make %s`", d.path, match[1])
			}
		}
	}
}

func TestEachLinkInTheDocsResolves(t *testing.T) {
	for _, d := range documents(t) {
		prose := codeSpan.ReplaceAllString(d.prose, "code")
		for _, match := range regexp.MustCompile(`\]\(([^)\s:]+)\)`).FindAllStringSubmatch(prose, -1) {
			name, anchor, _ := strings.Cut(match[1], "#")
			path := d.path
			if name != "" {
				path = filepath.Join(filepath.Dir(d.path), name)
			}
			if !exists(path) || anchor != "" && !slices.Contains(readDocument(t, path).anchors(), anchor) {
				t.Errorf("%s: %s leads nowhere", d.path, match[1])
			}
		}
	}
}

// anchors spells each heading as GitHub does.
func (d document) anchors() []string {
	var anchors []string
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(d.prose, -1) {
		words := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestTheReferenceHasEachFieldOfAJSONReport(t *testing.T) {
	reference := readDocument(t, filepath.Join(repository, "docs", "cli.md"))
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		switch of.Kind() {
		case reflect.Slice, reflect.Pointer:
			visit(of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" && field.IsExported() {
					if !slices.Contains(reference.code, name) && !slices.Contains(reference.anchors(), name) {
						t.Errorf("docs/cli.md lacks the field %s of %s", name, of.Name())
					}
					visit(field.Type)
				}
			}
		default:
		}
	}
	visit(reflect.TypeFor[report.Report]())
}
