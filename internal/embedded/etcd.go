package embedded

import (
	"errors"
	"net/url"
	"path/filepath"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"k8s.io/apiserver/pkg/storage/storagebackend"

	"github.com/crdpatch/crdpatch/internal/certificate"
)

// startEtcd runs a lone member that keeps nothing safe, and returns how to reach it.
// Its one port asks for a certificate whose key lies in dir, which keeps the machine's other users out.
func startEtcd(dir string) (storagebackend.TransportConfig, error) {
	files, err := certificate.Write(dir, "etcd")
	transport := storagebackend.TransportConfig{CertFile: files.Cert, KeyFile: files.Key, TrustedCAFile: files.Cert}
	if err != nil {
		return transport, err
	}
	anyPort := []url.URL{{Scheme: "https", Host: anyLoopbackPort}}
	config := embed.NewConfig()
	config.Dir = filepath.Join(dir, "data")
	config.ListenClientUrls, config.AdvertiseClientUrls = anyPort, anyPort
	config.ClientTLSInfo.CertFile, config.ClientTLSInfo.KeyFile = files.Cert, files.Key
	config.ClientTLSInfo.ClientCertAuth, config.ClientTLSInfo.TrustedCAFile = true, files.Cert
	config.ListenPeerUrls = nil
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.EnableGRPCGateway = false
	config.UnsafeNoFsync = true
	config.LogLevel = "error"
	// Even a lone member waits out an election.
	config.TickMs, config.ElectionMs = 5, 25

	member, err := embed.StartEtcd(config)
	if err != nil {
		return transport, err
	}
	select {
	case <-member.Server.ReadyNotify():
		transport.ServerList = []string{"https://" + member.Clients[0].Addr().String()}
		return transport, nil
	case err := <-member.Err():
		return transport, err
	case <-time.After(time.Minute):
		return transport, errors.New("not ready after a minute")
	}
}
