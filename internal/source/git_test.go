package source

import (
	"os"
	"strings"
	"testing"
)

// release commits the working directory under the tag v1, and then empties it.
func release(t *testing.T) {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	run(t, "git", "init", "--quiet")
	run(t, "git", "add", ".")
	run(t, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Release")
	run(t, "git", "tag", "v1")
	run(t, "git", "rm", "--quiet", "-r", ".")
}

func TestARevisionIsReadLikeAnyInput(t *testing.T) {
	inFolder(t, map[string]string{
		".gitattributes": "config export-ignore\n", "config/my crds/widgets.yaml": widgets, "top.yaml": configMap("top"),
		"config/overlay/kustomization.yaml": "resources: [../base]\nnamePrefix: x-\n",
		"config/base/kustomization.yaml":    "resources: [a.yaml]\n", "config/base/a.yaml": configMap("a"),
		"linked/b.yaml": "-> ../top.yaml", "shortcut": "-> config", "bad.yaml": widgets + "            patern: a\n",
	})
	release(t)
	writeFiles(t, map[string]string{"config/keep": ""})

	objects := mustRead(t, Options{}, "git:v1:config/my crds")
	wantText(t, objects, widgets)
	if file, _ := objects[0].Root.Position(); file != "git:v1:config/my crds/widgets.yaml" || objects[0].File() != "" {
		t.Errorf("the position is in %q, and the file is %q", file, objects[0].File())
	}
	wantNames(t, mustRead(t, Options{}, "git:HEAD~0:top.yaml", "git:v1:config/overlay", "git:v1:linked", "git:v1:shortcut/my crds"),
		"top@top.yaml x-a@a.yaml top@b.yaml widgets.example.com@widgets.yaml")
	wantNames(t, mustRead(t, Options{Dir: "config"}, "git:v1:base/a.yaml", "git:v1:../top.yaml", "git:v1:config/base/a.yaml"),
		"a@a.yaml top@top.yaml a@a.yaml")
	wantError(t, Options{}, "git:v1:bad.yaml,git:v2:config,git:v1:gone,git:v1,git:v1:../up", "git:v1:bad.yaml:22: unknown schema keyword",
		`git:v2:config: the repository has no ref "v2"`, "v1 has no file or folder gone", "the form git:REF:PATH", "outside the repository")
}

func TestARefIsNeverAnOption(t *testing.T) {
	inFolder(t, map[string]string{"a.yaml": widgets})
	release(t)
	wantError(t, Options{}, "git:--output=written:a.yaml", `"--output=written" is not a git ref`)
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}
}

func TestARevisionNeedsARepository(t *testing.T) {
	inFolder(t, nil)
	t.Setenv("LC_ALL", "C")
	if _, err := Read(t.Context(), []string{"git:v1:crds"}, Options{}); err == nil || !strings.Contains(err.Error(), "not a git repository") {
		t.Errorf("the error is %v", err)
	}
}
