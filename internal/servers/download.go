package servers

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/crdpatch/crdpatch/compat"
)

const (
	kubernetesReleases = "https://dl.k8s.io/release"
	etcdRelease        = "v3.5.21"
	etcdReleases       = "https://github.com/etcd-io/etcd/releases/download"
	// Kubernetes builds its server for no other system.
	hasOwnDownloads = runtime.GOOS == "linux"
)

var errNoChecksum = errors.New("has no published checksum")

// downloads fetches envtest's archives and, for the patches that have none, Kubernetes' and etcd's own releases.
type downloads struct {
	web *web
	// archives holds an archive for each Spec, once releases has read the index.
	archives sync.Map
}

type archive struct {
	SHA512 string `json:"hash"`
	URL    string `json:"selfLink"`
}

func newDownloads(mirror string, progress func(string)) (*downloads, error) {
	web, err := newWeb(mirror, progress)
	return &downloads{web: web}, err
}

func (d *downloads) releases(ctx context.Context) ([]Spec, error) {
	text, err := d.web.text(ctx, envtest.DefaultBinaryAssetsIndexURL)
	if err != nil {
		return nil, err
	}
	var index struct {
		Releases map[string]map[string]archive `json:"releases"`
	}
	if err := yaml.Unmarshal([]byte(text), &index); err != nil || index.Releases == nil {
		return nil, fmt.Errorf("%s is not an index of envtest releases", d.web.shown(envtest.DefaultBinaryAssetsIndexURL))
	}
	var releases []Spec
	for version, archives := range index.Releases {
		release, final := parseRelease(version)
		if archive, ok := archives["envtest-"+version+"-"+platform+".tar.gz"]; ok && final {
			d.archives.Store(release, archive)
			releases = append(releases, release)
		}
	}
	if hasOwnDownloads {
		for minor, last := range compat.LastPatches() {
			for patch := range last + 1 {
				releases = append(releases, release(minor, patch))
			}
		}
	}
	return releases, nil
}

// choose prefers a minor's last patch, since envtest's index stops at early ones that have known faults.
// An archive serves where Kubernetes' own downloads cannot be reached, or a mirror lacks them.
func (d *downloads) choose(ctx context.Context, spec Spec, listed []Spec) (Spec, bool) {
	archives := slices.DeleteFunc(slices.Clone(listed), func(release Spec) bool {
		_, isArchive := d.archives.Load(release)
		return !isArchive
	})
	archived, hasArchive := wholeList{}.choose(ctx, spec, archives)
	if !hasOwnDownloads || hasArchive && spec.Exact {
		return archived, hasArchive
	}
	own, isListed := wholeList{}.choose(ctx, spec, listed)
	if spec.Exact {
		own = spec
	} else if _, isOver := compat.LastPatches()[spec.Minor]; !isOver {
		text, _ := d.web.text(ctx, fmt.Sprintf("%s/stable-%s.txt", kubernetesReleases, spec.Minor))
		if stable, ok := parseRelease(strings.TrimSpace(text)); ok && spec.admits(stable) && stable.Patch >= own.Patch {
			own = stable
		}
	}
	if !own.Exact || own == archived || isListed && !hasArchive {
		return own, own.Exact
	}
	_, err := d.sumBeside(ctx, ownDownload(own, kubeAPIServer))
	if err == nil || !hasArchive && !errors.Is(err, errNoChecksum) { // the fetch will name that error
		return own, true
	}
	if hasArchive {
		d.web.progress(fmt.Sprintf("Taking server %s, since %s cannot be had: %v", archived, own, err))
	}
	return archived, hasArchive
}

func ownDownload(release Spec, name string) string {
	return fmt.Sprintf("%s/v%s/bin/%s/%s/%s", kubernetesReleases, release, runtime.GOOS, runtime.GOARCH, name)
}

func (d *downloads) fetch(ctx context.Context, release Spec, dir, scratch string) error {
	if listed, ok := d.archives.Load(release); ok {
		archive := listed.(archive)
		return d.fetchArchive(ctx, archive.URL, checksum{crypto.SHA512, archive.SHA512}, dir, scratch, kubeAPIServer, etcd, kubectl)
	}
	for _, name := range []string{kubeAPIServer, kubectl} {
		url := ownDownload(release, name)
		sum, err := d.sumBeside(ctx, url)
		if err != nil {
			return err
		}
		if err := d.web.save(ctx, url, sum, program(dir, name)); err != nil {
			return err
		}
	}
	return d.fetchEtcd(ctx, dir, scratch)
}

// sumBeside returns the strongest checksum published with a file. The oldest releases have only SHA-1.
func (d *downloads) sumBeside(ctx context.Context, url string) (checksum, error) {
	for _, kind := range []struct {
		suffix string
		hash   crypto.Hash
	}{{".sha512", crypto.SHA512}, {".sha256", crypto.SHA256}, {".sha1", crypto.SHA1}} {
		text, err := d.web.text(ctx, url+kind.suffix)
		if !errors.Is(err, errNotFound) {
			digest, _, _ := strings.Cut(strings.TrimSpace(text), " ")
			return checksum{kind.hash, digest}, err
		}
	}
	return checksum{}, fmt.Errorf("%s %w", d.web.shown(url), errNoChecksum)
}

func (d *downloads) fetchEtcd(ctx context.Context, dir, scratch string) error {
	base := etcdReleases + "/" + etcdRelease + "/"
	name := "etcd-" + etcdRelease + "-" + platform + ".tar.gz"
	sums, err := d.web.text(ctx, base+"SHA256SUMS")
	if err != nil {
		return err
	}
	for line := range strings.Lines(sums) {
		if fields := strings.Fields(line); len(fields) == 2 && strings.TrimPrefix(fields[1], "*") == name {
			return d.fetchArchive(ctx, base+name, checksum{crypto.SHA256, fields[0]}, dir, scratch, etcd)
		}
	}
	return fmt.Errorf("%s %w", d.web.shown(base+name), errNoChecksum)
}

func (d *downloads) fetchArchive(ctx context.Context, url string, sum checksum, dir, scratch string, programs ...string) error {
	file := filepath.Join(scratch, "archive.tar.gz")
	if err := d.web.save(ctx, url, sum, file); err != nil {
		return err
	}
	if err := unpack(file, dir, programs); err != nil {
		return fmt.Errorf("cannot unpack %s: %w", d.web.shown(url), err)
	}
	return nil
}
