//go:build unix

package release

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/manifest"
)

// echoProgram stands where crdpatch would: it prints its arguments, one a line, and exits 1.
const echoProgram = "#!/bin/sh\nprintf '%s\\n' \"$@\"\nexit 1\n"

func publish(t *testing.T) (releases, archive string) {
	t.Helper()
	releases, content := t.TempDir(), t.TempDir()
	archive = filepath.Join(releases, "v1.2.3", "crdpatch_1.2.3_linux_amd64.tar.gz")
	write(t, filepath.Join(content, "crdpatch"), echoProgram)
	write(t, archive, "")
	run(t, content, nil, "tar", "-czf", archive, "crdpatch")
	sum := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, archive))), filepath.Base(archive))
	write(t, filepath.Join(releases, "v1.2.3", "checksums.txt"), sum)
	return releases, archive
}

func TestActionInstallsTheReleaseOfItsInputOrItsTag(t *testing.T) {
	releases, _ := publish(t)
	for _, env := range [][]string{{"ACTION_REF=v1.2.3"}, {"VERSION=v1.2.3", "ACTION_REF=v9.9.9"}} {
		folder, output, code := installWithAction(t, releases, env...)
		if code != 0 || read(t, folder, "crdpatch") != echoProgram {
			t.Errorf("with %v: exit %d\n%s", env, code, output)
		}
	}
}

func TestActionAtAMajorTagDownloadsTheNewestPublishedRelease(t *testing.T) {
	releases, _ := publish(t)
	origin, checkout := t.TempDir(), t.TempDir()
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "CRDPATCH_REPOSITORY=" + origin}
	git := func(args ...string) {
		run(t, checkout, env, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	}
	git("init", "--quiet", "--bare", origin)
	git("clone", "--quiet", origin, ".")
	// After v1.2.3 come a backport, a pre-release, another major, and one whose archives are still being built.
	for _, tag := range []string{"v1.2.2", "v1.2.3", "v1.1.9", "v1.3.0-rc.1", "v10.0.0", "v1.2.4"} {
		git("commit", "--quiet", "--allow-empty", "--message", tag)
		git("tag", "--message", tag, tag)
		git("push", "--quiet", "origin", tag)
		if tag != "v1.2.4" {
			run(t, checkout, env, "bash", filepath.Join(repository(t), ".github/action/move-tags.sh"), tag)
		}
	}
	for _, named := range []string{"ACTION_REF=v1", "ACTION_REF=v1.2", "VERSION=v1"} {
		folder, output, code := installWithAction(t, releases, append(env, named)...)
		if code != 0 || read(t, folder, "crdpatch") != echoProgram {
			t.Errorf("with %s: exit %d\n%s", named, code, output)
		}
	}
	if _, output, code := installWithAction(t, releases, append(env, "ACTION_REF=v1.3")...); code != 2 || !strings.Contains(output, "the release that v1.3 stands for") {
		t.Errorf("with no such tag: exit %d\n%s", code, output)
	}
}

func TestATagWithASuffixIsAPreRelease(t *testing.T) {
	config, err := manifest.ParseNode(".goreleaser.yaml", []byte(read(t, repository(t), ".goreleaser.yaml")))
	if err != nil || config.Get("release", "prerelease").Text() != "auto" {
		t.Errorf("release.prerelease is not auto: %v", err)
	}
}

func TestActionInstallsNothingThatItCannotTrust(t *testing.T) {
	releases, archive := publish(t)
	write(t, archive, read(t, archive)+"damage")
	for version, want := range map[string]string{
		"v1.2.3":    "does not match its checksum",
		"v1.2.4":    "cannot download",
		"../v1.2.3": "must name a release",
	} {
		folder, output, code := installWithAction(t, releases, "VERSION="+version)
		if code != 2 || folder != "" || !strings.Contains(output, want) {
			t.Errorf("%s: exit %d, PATH got %q, want %q in:\n%s", version, code, folder, want, output)
		}
	}
}

func TestActionPassesArgumentsAsTextAndKeepsTheExitCode(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "crdpatch"), echoProgram)
	env := []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "ARGS=check 'my crds' *\n--var a=$HOME;b"}
	output, code := try(t, dir, env, "bash", filepath.Join(repository(t), ".github/action/run.sh"))
	if want := "--format\ngithub\ncheck\nmy crds\n*\n--var\na=$HOME;b\n"; output != want || code != 1 {
		t.Errorf("exit %d with %q, want 1 with %q", code, output, want)
	}
}
