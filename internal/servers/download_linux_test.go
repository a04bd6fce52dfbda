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

func TestAMinorDownloadsItsLastPatchAndAnyPublishedOneCanBeNamed(t *testing.T) {
	m := newMirror(t)
	for _, version := range []string{"1.25.0", "1.26.1", "1.34.1", "1.35.2", "1.36.3"} {
		m.publishEnvtest(version, envtestArchive(t, version))
	}
	for _, version := range []string{"1.25.7", "1.25.16", "1.34.5", "1.34.9", "1.36.2", "1.40.1"} {
		m.publishKubernetes(t, version, ".sha512")
	}
	for minor, stable := range map[string]string{"1.34": "v1.34.9\n", "1.35": "<html>", "1.36": "v1.36.2", "1.40": "v1.40.1"} {
		m.publish(kubernetesReleases+"/stable-"+minor+".txt", []byte(stable))
	}
	for named, want := range map[string]string{
		"1.25": "1.25.16", "1.25.0": "1.25.0", "1.25.7": "1.25.7", "1.34": "1.34.9", "1.34.5": "1.34.5", "1.40": "1.40.1",
		"1.26": "1.26.1", "1.35": "1.35.2", "1.36": "1.36.3",
	} {
		installed, err := open(t, m.options(t)).Install(t.Context(), spec(t, named))
		must(t, err)
		wantServer(t, installed, want)
	}
	for _, named := range []string{"1.25.17", "1.34.10", "1.41"} {
		_, err := open(t, m.options(t)).Install(t.Context(), spec(t, named))
		wantError[*UnavailableError](t, err, "download: has no "+named)
	}
}
