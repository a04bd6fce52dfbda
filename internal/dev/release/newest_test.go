//go:build unix

package release

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
)

func TestTheScheduledCheckFailsOnceANewMinorIsFinal(t *testing.T) {
	for suffix, want := range map[string]int{"-rc.1": 0, "": 1} {
		proxy := t.TempDir()
		versions := []string{"v0.26.9", fmt.Sprintf("v0.%d.3", compat.Newest), fmt.Sprintf("v0.%d.0%s", compat.Newest+1, suffix)}
		folder := filepath.Join(proxy, "k8s.io/apiextensions-apiserver/@v")
		write(t, filepath.Join(folder, "list"), strings.Join(versions, "\n"))
		for _, version := range versions {
			write(t, filepath.Join(folder, version+".info"), fmt.Sprintf(`{"Version": %q}`, version))
			write(t, filepath.Join(folder, version+".mod"), "module k8s.io/apiextensions-apiserver\n")
		}
		env := []string{"GOPROXY=file://" + proxy, "GOSUMDB=off", "GOFLAGS=", "GOMODCACHE=" + t.TempDir()}
		output, code := try(t, repository(t), env, "bash", ".ci/newest-release")
		if code != want || strings.Contains(output, "make next-release RELEASE="+(compat.Newest+1).String()) != (want == 1) {
			t.Errorf("with %q: exit %d\n%s", versions, code, output)
		}
	}
}
