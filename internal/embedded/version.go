package embedded

import (
	"runtime/debug"
	"strings"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/component-base/compatibility"
)

// linkedVersion makes /version name the linked release. Only Kubernetes' own build stamps it.
type linkedVersion struct{ compatibility.EffectiveVersion }

func (v linkedVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion = "v" + info.Major + "." + info.Minor + ".0-unknown"
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return info
	}
	for _, module := range build.Deps {
		if rest, ok := strings.CutPrefix(module.Version, "v0."); ok && module.Path == "k8s.io/apiextensions-apiserver" {
			info.GitVersion = "v1." + rest
		}
	}
	return info
}
