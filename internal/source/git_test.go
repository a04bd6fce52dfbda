package source

import (
	"os"
	"path/filepath"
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

func TestARevisionIsReadUnderTheVariablesOfAHook(t *testing.T) {
	inFolder(t, map[string]string{"operator/crds/widgets.yaml": widgets})
	release(t)
	linked := filepath.Join(t.TempDir(), "linked")
	run(t, "git", "worktree", "add", "--quiet", "--detach", linked, "v1")
	t.Chdir(linked)
	gitDir := strings.TrimSpace(string(run(t, "git", "rev-parse", "--absolute-git-dir")))
	for _, variables := range [][2]string{{gitDir, ""}, {".git", "."}} {
		t.Run(variables[1], func(t *testing.T) {
			t.Setenv("GIT_DIR", variables[0])
			if variables[1] != "" {
				t.Setenv("GIT_WORK_TREE", variables[1])
			}
			wantText(t, mustRead(t, Options{Dir: "operator"}, "git:v1:crds"), widgets)
		})
	}
	// Outside any checkout, the variable is all that names the repository.
	t.Chdir(t.TempDir())
	t.Setenv("GIT_DIR", gitDir)
	wantText(t, mustRead(t, Options{}, "git:v1:operator/crds"), widgets)
}

func TestACloneWithoutTheBranchOrItsFilesHasThemFromItsRemote(t *testing.T) {
	inFolder(t, map[string]string{"widgets.yaml": widgets})
	release(t)
	run(t, "git", "branch", "base")
	run(t, "git", "config", "uploadpack.allowFilter", "true")
	origin, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	run(t, "git", "clone", "--quiet", "--no-checkout", "--filter=blob:none", "file://"+filepath.ToSlash(origin), ".")
	if !strings.Contains(string(run(t, "git", "rev-list", "--objects", "--missing=print", "v1")), "?") {
		t.Fatal("the clone is not partial")
	}
	wantText(t, mustRead(t, Options{}, "git:base:widgets.yaml"), widgets)
	wantText(t, mustRead(t, Options{}, "git:base~0:widgets.yaml"), widgets)
}

func TestAnLFSPointerIsCalledOne(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
	files := map[string]string{"crds/a.yaml": pointer, "built/kustomization.yaml": "resources: [a.yaml]\n", "built/a.yaml": pointer}
	inFolder(t, files)
	release(t)
	writeFiles(t, files)
	for _, input := range []string{"crds", "built", "git:v1:crds", "git:v1:built"} {
		wantError(t, Options{}, input, input+"/a.yaml:1: this is a Git LFS pointer")
		wantError(t, Options{Samples: true}, input, input+"/a.yaml:1: this is a Git LFS pointer")
	}
	wantHint(t, "crds", "git lfs pull")
	wantHint(t, "git:v1:crds", "git worktree add")
}
