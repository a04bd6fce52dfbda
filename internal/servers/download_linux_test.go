package servers

import (
	"net/http"
	"testing"
)

func TestOldMinorsDownloadKubernetesOwnBinaries(t *testing.T) {
	for _, c := range []struct{ spec, version, sum string }{
		{"1.11", "1.11.10", ".sha1"}, {"1.19", "1.19.16", ".sha512"}, {"1.22.3", "1.22.3", ".sha256"},
	} {
		m := newMirror(t)
		m.publishKubernetes(t, c.version, c.sum)
		installed, err := open(t, m.options(t)).Install(t.Context(), spec(t, c.spec))
		must(t, err)
		wantServer(t, installed, c.version)
	}
}

func TestEachFileOfAnOldMinorIsChecked(t *testing.T) {
	for _, name := range []string{kubeAPIServer, kubectl, etcd} {
		m := newMirror(t)
		address := m.publishKubernetes(t, "1.19.16", ".sha256")[name]
		m.publish(address, []byte("something else"))
		store := open(t, m.options(t))
		_, err := store.Install(t.Context(), spec(t, "1.19"))
		wantError[*UnavailableError](t, err, address[len("https:/"):]+": the download is corrupt")
		if got := names(store.cache); got != "" {
			t.Errorf("the cache holds: %s", got)
		}
	}
}

func TestAFileWithNoChecksumIsNotDownloaded(t *testing.T) {
	m := newMirror(t)
	address := m.publishKubernetes(t, "1.19.16", ".sha256")[kubeAPIServer]
	m.handle(address+".sha256", http.NotFound)
	_, err := open(t, m.options(t)).Install(t.Context(), spec(t, "1.19"))
	wantError[*UnavailableError](t, err, "has no published checksum")
	if m.requests(address) > 0 {
		t.Error("it was downloaded")
	}
}
