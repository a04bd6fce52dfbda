package embedded

import (
	"errors"
	"net/url"
	"path/filepath"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
)

// startEtcd returns the URL of a lone member that keeps nothing safe.
func startEtcd(dir string) (string, error) {
	anyPort := []url.URL{{Scheme: "http", Host: anyLoopbackPort}}
	config := embed.NewConfig()
	config.Dir = filepath.Join(dir, "data")
	config.ListenClientUrls, config.AdvertiseClientUrls = anyPort, anyPort
	config.ListenPeerUrls, config.AdvertisePeerUrls = anyPort, anyPort
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.EnableGRPCGateway = false
	config.UnsafeNoFsync = true
	config.LogLevel = "error"
	// Even a lone member waits out an election.
	config.TickMs, config.ElectionMs = 5, 25

	member, err := embed.StartEtcd(config)
	if err != nil {
		return "", err
	}
	select {
	case <-member.Server.ReadyNotify():
		return "http://" + member.Clients[0].Addr().String(), nil
	case err := <-member.Err():
		return "", err
	case <-time.After(time.Minute):
		return "", errors.New("not ready after a minute")
	}
}
