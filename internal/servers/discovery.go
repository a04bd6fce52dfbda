package servers

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch/internal/certificate"
)

// serveDiscovery puts a proxy before a CRD server, and points ClientConfig at it. In a cluster, another part of
// kube-apiserver lists the API groups at /apis, and no controller-runtime client works without that list.
// The proxy answers that one path, and passes on all others.
func (s *Server) serveDiscovery() error {
	cert, key, err := certificate.ForLoopback()
	pair, pairErr := tls.X509KeyPair(cert, key)
	behind, urlErr := url.Parse(s.Config.Host)
	transport, transportErr := rest.TransportFor(s.Config)
	if err := cmp.Or(err, pairErr, urlErr, transportErr); err != nil {
		return err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12})
	if err != nil {
		return err
	}
	token, silent := rand.Text(), log.New(io.Discard, "", 0)
	proxy := &httputil.ReverseProxy{Transport: transport, ErrorLog: silent, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(behind)
		r.Out.Header.Del("Authorization")
	}}
	front := &http.Server{ErrorLog: silent, ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 0:
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
		case path.Clean(r.URL.Path) == "/apis":
			s.answerWithGroups(w, r)
		default:
			proxy.ServeHTTP(w, r)
		}
	})}
	go func() { _ = front.Serve(listener) }() // it ends with Close
	stopServer := s.stop
	s.stop = func() error {
		_ = front.Close() // a second Stop finds it closed
		return stopServer()
	}
	s.ClientConfig = &rest.Config{Host: "https://" + listener.Addr().String(), BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: cert}, QPS: -1}
	return nil
}

func (s *Server) answerWithGroups(w http.ResponseWriter, r *http.Request) {
	groups, err := s.groups(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}, Groups: groups})
}

// groups returns the server's own account of each group that it serves.
func (s *Server) groups(ctx context.Context) (groups []metav1.APIGroup, err error) {
	status, answer, err := s.Request(ctx, http.MethodGet, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", "")
	var crds struct {
		Items []struct{ Spec struct{ Group string } }
	}
	if err != nil || status != http.StatusOK || json.Unmarshal(answer, &crds) != nil {
		return nil, cmp.Or(err, fmt.Errorf("the server does not list its CRDs: %s", answer))
	}
	names := []string{apiextensionsv1.GroupName}
	for _, crd := range crds.Items {
		names = append(names, crd.Spec.Group)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		var group metav1.APIGroup
		status, answer, err := s.Request(ctx, http.MethodGet, "/apis/"+name, "")
		if err != nil {
			return nil, err
		}
		// A group is not found while none of its CRDs is Established and served.
		if status == http.StatusOK && json.Unmarshal(answer, &group) == nil {
			groups = append(groups, group)
		}
	}
	return groups, nil
}
