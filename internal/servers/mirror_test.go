package servers

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// mirror publishes files on loopback, in the layout of the official hosts.
type mirror struct {
	*httptest.Server
	mu       sync.Mutex
	handlers map[string]http.HandlerFunc
	asked    map[string]int
	index    string
}

func newMirror(t *testing.T) *mirror {
	m := &mirror{handlers: map[string]http.HandlerFunc{}, asked: map[string]int{}}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		address := "https:/" + r.URL.Path
		m.mu.Lock()
		m.asked[address]++
		handler, ok := m.handlers[address]
		m.mu.Unlock()
		if !ok {
			handler = http.NotFound
		}
		handler(w, r)
	}))
	t.Cleanup(m.Close)
	m.publish(envtest.DefaultBinaryAssetsIndexURL, []byte("releases: {}"))
	return m
}

// options are those of an empty machine that downloads from the mirror, and then tries others.
func (m *mirror) options(t *testing.T, others ...string) Options {
	options := emptyMachine(t, append([]string{SourceDownload}, others...)...)
	options.Mirror = m.URL
	return options
}

func (m *mirror) handle(address string, handler http.HandlerFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.handlers[address] = handler
}

func (m *mirror) publish(address string, content []byte) {
	m.handle(address, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
}

func (m *mirror) requests(address string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.asked[address]
}

// publishEnvtest adds an archive to the index, and returns its address.
func (m *mirror) publishEnvtest(version string, archive []byte) string {
	name := "envtest-v" + version + "-" + platform + ".tar.gz"
	address := "https://releases.example/envtest-v" + version + "/" + name
	m.index += fmt.Sprintf("  v%s:\n    %s:\n      hash: %x\n      selfLink: %s\n", version, name, sha512.Sum512(archive), address)
	m.publish(envtest.DefaultBinaryAssetsIndexURL, []byte("releases:\n"+m.index))
	m.publish(address, archive)
	return address
}

// publishKubernetes lays out an old release with one kind of checksum, and etcd.
// It returns the address of each program's download.
func (m *mirror) publishKubernetes(t *testing.T, version, sum string) map[string]string {
	addresses := map[string]string{}
	for _, name := range []string{kubeAPIServer, kubectl} {
		address := kubernetesReleases + "/v" + version + "/bin/" + strings.Replace(platform, "-", "/", 1) + "/" + name
		content := []byte(name + " " + version)
		sums := map[string]any{".sha1": sha1.Sum(content), ".sha256": sha256.Sum256(content), ".sha512": sha512.Sum512(content)}
		m.publish(address, content)
		m.publish(address+sum, fmt.Appendf(nil, "%x\n", sums[sum]))
		addresses[name] = address
	}
	folder := "etcd-" + etcdRelease + "-" + platform
	archive := tarball(t, map[string]string{folder + "/etcd": "etcd", folder + "/etcdctl": "etcdctl"})
	base := etcdReleases + "/" + etcdRelease + "/"
	addresses[etcd] = base + folder + ".tar.gz"
	m.publish(addresses[etcd], archive)
	m.publish(base+"SHA256SUMS", fmt.Appendf(nil, "%064d  another.zip\n%x  %s.tar.gz\n", 0, sha256.Sum256(archive), folder))
	return addresses
}

func envtestArchive(t *testing.T, version string) []byte {
	files := map[string]string{"../../stray": "not a program"}
	for _, name := range []string{kubeAPIServer, kubectl, etcd} {
		files["controller-tools/envtest/"+name] = name + " " + version
	}
	return tarball(t, files)
}

func tarball(t *testing.T, files map[string]string) []byte {
	t.Helper()
	var data bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&data, gzip.NoCompression)
	must(t, err)
	archive := tar.NewWriter(zipped)
	for name, content := range files {
		must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		_, err := archive.Write([]byte(content))
		must(t, err)
	}
	must(t, archive.Close())
	must(t, zipped.Close())
	return data.Bytes()
}
